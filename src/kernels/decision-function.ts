// Prediction: sums of kernel values against fixed vectors.
import { copyRange, type Matrix, selectRows } from '../core/matrix.ts';
import { listEncodings, type RowEncoding } from './backends/wasm/encoding.ts';
import { createOverflowError, RowPacker, StagedEncoding } from './backends/wasm/packing.ts';
import { type Machines, ResidentFunction } from './backends/wasm/resident-function.ts';
import { getResident, getSyncArena } from '../runtime/sync-arena.ts';
import type { Kernel, Precision } from './kernel.ts';

/** Its machines are sums over the kernel values of `vectors`. */
export interface DecisionFunction extends Machines {
  readonly kernel: Kernel;
  readonly vectors: Matrix;
  readonly precision: Precision;
}

interface EncodingList {
  /** Those tried so far, and the more robust ones that follow. */
  readonly encodings: RowEncoding[];
  readonly nextEncodings: Iterator<RowEncoding, void>;
}

/** By encoding; null where the vectors do not fit it. */
type Residents = (ResidentFunction | null)[];

const encodingLists = new WeakMap<DecisionFunction, EncodingList>();

function getEncoding(decisionFunction: DecisionFunction, index: number): RowEncoding {
  const { kernel, vectors, precision } = decisionFunction;
  let list = encodingLists.get(decisionFunction);
  if (!list) {
    list = { encodings: [], nextEncodings: listEncodings(kernel, vectors, precision) };
    encodingLists.set(decisionFunction, list);
  }
  const encoding = list.encodings[index] ?? list.nextEncodings.next().value;
  if (!encoding) throw createOverflowError();
  return (list.encodings[index] = encoding);
}

/** Null if the vectors do not fit the encoding. The result is evicted together with the residents. */
export function layOutFunction(
  machines: Machines,
  vectors: Matrix,
  encoding: RowEncoding,
): ResidentFunction | null {
  const arena = getSyncArena();
  const { top } = arena;
  const staged = new StagedEncoding(arena, encoding);
  const packer = new RowPacker(staged, vectors);
  while (packer.rejectedCount === 0 && packer.packNext());
  if (packer.rejectedCount === 0) return new ResidentFunction(staged, machines, packer);
  arena.freeFrom(top);
  return null;
}

export function getResidentFunction(
  decisionFunction: DecisionFunction,
  encodingIndex: number,
): ResidentFunction | null {
  const residents = getResident<DecisionFunction, Residents>(getSyncArena(), decisionFunction, () => []);
  if (residents[encodingIndex] !== undefined) return residents[encodingIndex];
  const encoding = getEncoding(decisionFunction, encodingIndex);
  return (residents[encodingIndex] = layOutFunction(decisionFunction, decisionFunction.vectors, encoding));
}

function writeDecisions(
  decisionFunction: DecisionFunction,
  rows: Matrix,
  threads: number,
  decisions: Float64Array,
  encodingIndex: number,
): Float64Array {
  const rejectedRows = getResidentFunction(decisionFunction, encodingIndex)?.evaluate(
    rows,
    decisions,
    threads,
  );
  if (!rejectedRows || rejectedRows.length === rows.rows)
    return writeDecisions(decisionFunction, rows, threads, decisions, encodingIndex + 1);
  if (rejectedRows.length === 0) return decisions;
  const machineCount = decisionFunction.intercepts.length;
  const others = new Float64Array(rejectedRows.length * machineCount);
  writeDecisions(decisionFunction, selectRows(rows, rejectedRows), threads, others, encodingIndex + 1);
  rejectedRows.forEach((row, i) =>
    copyRange(others, i * machineCount, (i + 1) * machineCount, decisions, row * machineCount),
  );
  return decisions;
}

/**
 * Rows × machines. Each row takes the fastest encoding that it fits, so its result does not depend on the
 * other rows. The packed vectors are kept for the next call with the same `decisionFunction` object.
 */
export function evaluateDecisionFunction(
  decisionFunction: DecisionFunction,
  rows: Matrix,
  threads: number,
  decisions: Float64Array = new Float64Array(rows.rows * decisionFunction.intercepts.length),
): Float64Array {
  return rows.rows === 0 ? decisions : writeDecisions(decisionFunction, rows, threads, decisions, 0);
}

/** Decisions that need only give the same labels as the exact ones, or undefined. `toLabels` must be monotonic. */
export type LabelEvaluator = (
  decisionFunction: DecisionFunction,
  rows: Matrix,
  threads: number,
  toLabels: (decisions: Float64Array) => unknown[],
) => Float64Array | undefined;

/** `enableWideSimd` sets it, since only x64 multiplies 16-bit integers faster than floats. */
export let evaluateForLabels: LabelEvaluator | undefined;

export function setLabelEvaluator(evaluator: LabelEvaluator): void {
  evaluateForLabels = evaluator;
}
