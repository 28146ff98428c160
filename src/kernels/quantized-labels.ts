// Two-class labels under the RBF kernel, from rows rounded to 16-bit integers, whose products are 1.5 times as fast.
//
// Rounding moves a row by at most ε, which the packer checks, so for rows of length L or less it moves x·v by at most
// 2εL. Every kernel value is then right to within one ratio η, and the decision to within η·Σ |coefficient|·K, which a
// second machine sums. A row whose label differs at the two ends of that interval is computed again in float32.
import { type Matrix, selectRows, sliceRows } from '../core/matrix.ts';
import { FLOAT32, MAX_ROUNDING_VARIANCE, PRODUCT, QUANTIZED } from '../simd/codes.ts';
import type { Machines, ResidentFunction } from './backends/wasm/resident-function.ts';
import {
  type DecisionFunction,
  evaluateDecisionFunction,
  getResidentFunction,
  layOutFunction,
} from './decision-function.ts';
import { QUANTIZED_LABELS } from './tuning.ts';

/** The product of two rows of this length is below 2³¹. */
const MAX_LENGTH = 46_340;
/** How many times longer than the longest support vector a row may be. */
const LENGTH_HEADROOM = 1.05;

interface QuantizedFunction {
  readonly resident: ResidentFunction;
  /** η, which also covers float32's own errors, so that the labels are exactly those of float32. */
  readonly errorRatio: number;
}

/** By float32 resident, with which they are evicted. Null where the integers do not apply or did not pay. */
const quantizedFunctions = new WeakMap<ResidentFunction, QuantizedFunction | null>();

function addAbsoluteMachine({ coefficients: { values, indices, columns }, intercepts }: Machines): Machines {
  const count = values.length;
  const coefficients = {
    values: new Float64Array(2 * count),
    indices: new Int32Array(2 * count),
    offsets: Int32Array.of(0, count, 2 * count),
    rows: 2,
    columns,
  };
  for (let i = 0; i < count; i++) {
    coefficients.values[count + i] = Math.abs((coefficients.values[i] = values[i]));
    coefficients.indices[count + i] = coefficients.indices[i] = indices[i];
  }
  return { coefficients, intercepts: Float64Array.of(intercepts[0], 0) };
}

function quantize(
  decisionFunction: DecisionFunction,
  { encoding, norms }: ResidentFunction,
): QuantizedFunction | null {
  if (encoding.arithmetic !== FLOAT32 || encoding.term !== PRODUCT || !encoding.keepsZeros) return null;
  const columnCount = encoding.shifts.length;
  const length = MAX_LENGTH - Math.sqrt(columnCount);
  // The stored norms are half the squared lengths.
  const factor = length / (LENGTH_HEADROOM * Math.sqrt(2 * norms.toSorted()[norms.length - 1]));
  const scale = encoding.scale / factor ** 2;
  const resident = layOutFunction(addAbsoluteMachine(decisionFunction), decisionFunction.vectors, {
    ...encoding,
    arithmetic: QUANTIZED,
    unit: encoding.unit * factor,
    maxNorm: length ** 2,
    maxCancellingNorm: Infinity,
    scale,
  });
  // The factor 1.01 covers the rounding of the packer's check.
  const roundingError = 2 * MAX_LENGTH * 1.01 * Math.sqrt(MAX_ROUNDING_VARIANCE * columnCount);
  const float32Error = (columnCount + 32) * 2 ** -24 * MAX_LENGTH ** 2;
  // The last term is for the exponential and the sums over the vectors.
  return (
    resident && {
      resident,
      errorRatio: 2 ** (Math.abs(scale) * (roundingError + float32Error)) - 1 + 2 ** -15,
    }
  );
}

/**
 * Decisions that give the same labels as those of `evaluateDecisionFunction`, or undefined where that is faster.
 * `toLabels` must be monotonic in the decision.
 */
export function evaluateQuantized(
  decisionFunction: DecisionFunction,
  rows: Matrix,
  threads: number,
  toLabels: (decisions: Float64Array) => unknown[],
): Float64Array | undefined {
  const { minRows, minColumns, probeRows, maxUndecidedShare } = QUANTIZED_LABELS;
  const { kernel, vectors, intercepts } = decisionFunction;
  const isEligible =
    rows.rows >= minRows && vectors.columns >= minColumns && kernel.name === 'rbf' && intercepts.length === 1;
  const floats = isEligible && getResidentFunction(decisionFunction, 0);
  if (!floats) return undefined;
  if (!quantizedFunctions.has(floats)) quantizedFunctions.set(floats, quantize(decisionFunction, floats));
  const quantized = quantizedFunctions.get(floats);
  if (!quantized) return undefined;

  const decisions = new Float64Array(rows.rows);
  const undecidedRows: number[] = [];
  const evaluateRange = (from: number, to: number): void => {
    const sums = new Float64Array(2 * (to - from));
    const rejectedRows = new Set(quantized.resident.evaluate(sliceRows(rows, from, to), sums, threads));
    const [lower, upper] = [new Float64Array(to - from), new Float64Array(to - from)];
    for (let i = 0; i < to - from; i++) {
      const bound = quantized.errorRatio * sums[2 * i + 1];
      lower[i] = (decisions[from + i] = sums[2 * i]) - bound;
      upper[i] = sums[2 * i] + bound;
    }
    const [lowerLabels, upperLabels] = [toLabels(lower), toLabels(upper)];
    for (let i = 0; i < to - from; i++)
      if (lowerLabels[i] !== upperLabels[i] || rejectedRows.has(i)) undecidedRows.push(from + i);
  };
  evaluateRange(0, probeRows);
  if (undecidedRows.length > maxUndecidedShare * probeRows) return void quantizedFunctions.set(floats, null);
  evaluateRange(probeRows, rows.rows);
  const exact = evaluateDecisionFunction(decisionFunction, selectRows(rows, undecidedRows), threads);
  undecidedRows.forEach((row, i) => (decisions[row] = exact[i]));
  return decisions;
}
