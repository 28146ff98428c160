// The compact form in which a file stores quantized weights. docs/model-format.md gives the layout.
import { InputError } from '../core/errors.ts';
import { checkLimit } from '../core/limits.ts';
import { type DenseMatrix, findIndices, gatherValues } from '../core/matrix.ts';
import { createIdentityScaler, type Scaler } from '../preprocessing/scaling/scaler.ts';
import { getEncodedWidth, isValidEncoding } from '../preprocessing/table/encoding.ts';
import type { ModelDescription } from './description.ts';

/** A code has at most this many binary digits. */
const MAX_CODE_DIGITS = 30;

/** `weightCodes` replaces `normals`, and the scaler holds only `scaledColumns`, the columns that it changes. */
type CompactDescription = ModelDescription & {
  readonly weightCodes?: Uint8Array;
  readonly scaledColumns?: Int32Array;
};

function createError(): InputError {
  return new InputError('its compact weights are not valid', { code: 'invalid-model' });
}

/**
 * Elias gamma: for a code of n binary digits, n − 1 zeros and then the digits. Writes it from the bit `start` on, into
 * bytes that are 0 there, and returns the next bit.
 */
function writeCode(bytes: Uint8Array, start: number, code: number): number {
  const end = start + 63 - 2 * Math.clz32(code);
  let byte = Math.floor((end - 1) / 8);
  bytes[byte] |= code << (-end & 7);
  for (code >>= 8 - (-end & 7); code > 0; code >>= 8) bytes[--byte] |= code;
  return end;
}

/** Codes each weight that is not 0 by its gap and its multiple. Undefined if one is not a multiple of its step. */
export function encodeWeights({ values, columns }: DenseMatrix, steps: Float64Array): Uint8Array | undefined {
  // Two codes take at most 16 bytes. Only the pages that are written become resident.
  let bytes = new Uint8Array(16 * columns + 16);
  let [bit, previous] = [0, -1];
  const writeMachine = (step: number, machine: number): boolean => {
    if (bit / 8 + 16 * columns + 16 > bytes.length) {
      const larger = new Uint8Array(2 * bytes.length);
      larger.set(bytes.subarray(0, bit / 8 + 1));
      bytes = larger;
    }
    for (let index = machine * columns; index < (machine + 1) * columns; index++) {
      const multiple = Math.round(values[index] / step);
      if (multiple * step !== values[index] || Math.abs(multiple) > 2 ** (MAX_CODE_DIGITS - 2)) return false;
      if (multiple === 0) continue;
      bit = writeCode(
        bytes,
        writeCode(bytes, bit, index - previous),
        2 * Math.abs(multiple) - +(multiple > 0),
      );
      previous = index;
    }
    return true;
  };
  return steps.every(writeMachine)
    ? bytes.slice(0, Math.ceil(writeCode(bytes, bit, values.length - previous) / 8))
    : undefined;
}

function decodeWeights(bytes: Uint8Array, steps: Float64Array, columns: number): DenseMatrix {
  checkLimit('derivedValues', steps.length * columns, "The model's weights have");
  const values = new Float64Array(steps.length * columns);
  let bit = 0;
  const peek = (): number => {
    const byte = Math.floor(bit / 8);
    const word = (bytes[byte] << 24) | (bytes[byte + 1] << 16) | (bytes[byte + 2] << 8) | bytes[byte + 3];
    return (word << (bit & 7)) | (bytes[byte + 4] >> (8 - (bit & 7)));
  };
  const readCode = (): number => {
    const zeroCount = Math.clz32(peek());
    if (zeroCount >= MAX_CODE_DIGITS) throw createError();
    bit += zeroCount;
    const code = peek() >>> (31 - zeroCount);
    bit += zeroCount + 1;
    return code;
  };
  for (let index = readCode() - 1; index < values.length; index += readCode()) {
    const code = readCode();
    values[index] = (code & 1 ? (code + 1) / 2 : -code / 2) * steps[Math.floor(index / columns)];
  }
  return { values, rows: steps.length, columns };
}

/** Without loss. A description whose weights are not multiples of `weightSteps` stays as it is. */
export function compactWeights(description: ModelDescription): CompactDescription {
  const { normals, weightSteps, scaler, columns } = description;
  const weightCodes = normals && weightSteps && encodeWeights(normals, weightSteps);
  if (!weightCodes) return description;
  const compact = { ...description, normals: undefined, weightCodes };
  if (!scaler) return compact;
  const { centres, spreads } = scaler;
  const scaledColumns = findIndices(columns, (column) => centres[column] !== 0 || spreads[column] !== 1);
  return {
    ...compact,
    scaledColumns,
    scaler: {
      ...scaler,
      centres: gatherValues(centres, scaledColumns),
      spreads: gatherValues(spreads, scaledColumns),
    },
  };
}

function expandScaler(scaler: Scaler, scaledColumns: Int32Array, columnCount: number): Scaler {
  const { centres, spreads } = createIdentityScaler(columnCount);
  scaledColumns.forEach((column, index) => {
    centres[column] = scaler.centres?.[index];
    spreads[column] = scaler.spreads?.[index];
  });
  return { ...scaler, centres, spreads };
}

/** The inverse of `compactWeights`, for a description from a file, which `checkDescription` has yet to check. */
export function expandWeights(stored: unknown): unknown {
  const { weightCodes, scaledColumns, ...description } = (stored ?? {}) as CompactDescription;
  if (weightCodes === undefined) return stored;
  const { weightSteps, scaler, encoding, columns } = description;
  const isValid =
    weightCodes instanceof Uint8Array &&
    weightSteps instanceof Float64Array &&
    (!scaler || scaledColumns instanceof Int32Array) &&
    encoding &&
    isValidEncoding(encoding) &&
    getEncodedWidth(encoding) === columns;
  if (!isValid) throw createError();
  return {
    ...description,
    normals: decodeWeights(weightCodes, weightSteps, columns),
    scaler: scaler && expandScaler(scaler, scaledColumns as Int32Array, columns),
  };
}

/** With many machines, the dual coefficients would outweigh the compact weights, which alone predict. */
export function dropDualCoefficients(description: ModelDescription): ModelDescription {
  const { weightSteps, coefficients } = description;
  if (!weightSteps || coefficients.rows === 1) return description;
  const offsets = new Int32Array(coefficients.rows + 1);
  return {
    ...description,
    coefficients: { ...coefficients, values: new Float64Array(0), indices: new Int32Array(0), offsets },
  };
}
