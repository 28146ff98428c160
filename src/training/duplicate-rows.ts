// Finds copies of a row. A split that separates copies scores a model on rows that it was trained on. Discrete
// rows also repeat by chance; those are independent observations, and are not copies.
import { formatCountOf, formatOption, option } from '../core/errors.ts';
import { isArrayLike } from '../core/input-types.ts';
import { forEachEntry, gatherValues, getRowStart, isSparse, type Matrix, range } from '../core/matrix.ts';
import { computeGoldenRatioPoint } from '../core/random.ts';
import type { TrainingSettings } from './check-options.ts';
import type { PreprocessedDataset } from './prepare.ts';
import { hashRowBlocks, type Steps } from './row-hashes.ts';

/** Fewer distinct rows are a lookup table, such as XOR, and cannot fill the folds. */
const MIN_DISTINCT_ROWS = 10;
/** Copies agree on the target. Repeats are by chance if a larger fraction of the repeated rows disagrees. */
const MAX_CONFLICT_FRACTION = 0.25;
/** Dependent columns make chance repeats more frequent than independent ones do, by up to about this factor. */
const DEPENDENCE_FACTOR = 4;
/** Even among copies, a row this frequent that has a neighbor is a common case, such as the row of zeros. */
const MIN_COMMON_COUNT = 50;
/** Bounds the stored values that the statistics of a sample visit. */
const MAX_SAMPLED_VALUES = 200_000;
/** This many expected pairs of equal rows rule out chance, even for one observed pair. */
const NEGLIGIBLE_PAIRS = 0.01;
/** The columns that are counted first. On wide rows, they often suffice to rule out chance. */
const FIRST_COLUMN_COUNT = 256;

function areRowsEqual(matrix: Matrix, rowA: number, rowB: number): boolean {
  const { values } = matrix;
  const indices = isSparse(matrix) ? matrix.indices : undefined;
  const [endA, endB] = [getRowStart(matrix, rowA + 1), getRowStart(matrix, rowB + 1)];
  for (let a = getRowStart(matrix, rowA), b = getRowStart(matrix, rowB); ; a++, b++) {
    while (indices && a < endA && values[a] === 0) a++;
    while (indices && b < endB && values[b] === 0) b++;
    if (a === endA || b === endB) return a === endA && b === endB;
    if (values[a] !== values[b] || indices?.[a] !== indices?.[b]) return false;
  }
}

/** Evenly spread entries of `rows`, as many as MAX_SAMPLED_VALUES allows. */
function sampleWithinBudget(matrix: Matrix, rows: Int32Array): Int32Array {
  let nonZeroCount = 1;
  const probes = range(16).map((i) => rows[Math.floor(computeGoldenRatioPoint(i) * rows.length)]);
  for (const row of probes) forEachEntry(matrix, row, (_, value) => (nonZeroCount += +(value !== 0)));
  const stride = (rows.length * nonZeroCount) / probes.length / MAX_SAMPLED_VALUES;
  return rows.filter((_, index) => computeGoldenRatioPoint(index) * stride < 1);
}

/**
 * The probability that two rows are equal, if the columns are independent with their observed frequencies. Each column
 * can only lower it, so the product stops once it is below `negligible`.
 */
function estimateCollisionProbability(matrix: Matrix, rows: Int32Array, negligible: number): number {
  const sample = sampleWithinBudget(matrix, rows);
  let probability = 1;
  for (
    let from = 0, to = FIRST_COLUMN_COUNT;
    from < matrix.columns && probability > negligible;
    from = to, to *= 16
  ) {
    const columns = new Map<number, Map<number, number>>();
    const countValue = (column: number, value: number): void => {
      if (value === 0 || column < from || column >= to) return;
      const counts = columns.get(column) ?? new Map<number, number>();
      columns.set(column, counts.set(value, (counts.get(value) ?? 0) + 1));
    };
    for (const row of sample) forEachEntry(matrix, row, countValue);
    for (const counts of columns.values()) {
      const zeroCount = counts.values().reduce((remaining, count) => remaining - count, sample.length);
      probability *= counts.values().reduce((total, count) => total + count ** 2, zeroCount ** 2);
      probability /= sample.length ** 2;
    }
  }
  return probability;
}

/**
 * Those of `queryRows` that have a neighbor: a different row that is equal after at most one non-zero value is
 * removed from each. That is a change of one value, or of one one-hot category. Where rows repeat by chance, they
 * also nearly repeat, however dependent the columns are.
 */
function* findRowsWithNeighbor(
  matrix: Matrix,
  distinctRows: Int32Array,
  queryRows: Int32Array,
): Steps<Set<number>> {
  const visitKeys = (rows: Int32Array, visit: (key: number, row: number) => void): Steps<void> =>
    hashRowBlocks(matrix, rows, ({ block, first, entryHashes, rowHashes }) => {
      for (let index = 0, entry = 0; index < block.rows; index++) {
        const [hash, row] = [rowHashes[index], rows[first + index]];
        visit(hash, row);
        for (const end = getRowStart(block, index + 1); entry < end; entry++)
          if (entryHashes[entry] !== 0) visit((hash - entryHashes[entry]) | 0, row);
      }
    });
  const keyCounts = new Map<number, number>();
  yield* visitKeys(queryRows, (key) => keyCounts.set(key, 0));
  yield* visitKeys(distinctRows, (key) => {
    const count = keyCounts.get(key);
    if (count !== undefined) keyCounts.set(key, count + 1);
  });
  const withNeighbor = new Set<number>();
  yield* visitKeys(queryRows, (key, row) => keyCounts.get(key) !== 1 && withNeighbor.add(row));
  return withNeighbor;
}

/**
 * For each of `rows`, the index in `rows` of its first copy; undefined if there are no copies. `targets` has an
 * entry for each of `rows`, which ascend. Texts repeat by chance only if they are common, since one word changes every
 * value of a row, which leaves the tests for discrete columns nothing to find.
 */
export function* findCopies(
  matrix: Matrix,
  rows: Int32Array,
  targets: ArrayLike<number>,
  isText = false,
): Steps<Int32Array | undefined> {
  const [originals, hashes, counts] = [0, 1, 2].map(() => new Int32Array(rows.length));
  const hasConflict = new Uint8Array(rows.length);
  // Open addressing; a slot holds an index plus 1.
  const slots = new Int32Array(4 << (31 - Math.clz32(rows.length + 1)));
  let pairCount = 0;
  const addRow = (index: number, hash: number): void => {
    hashes[index] = hash;
    let original;
    for (let slot = hash; ; slot++) {
      original = (slots[slot & (slots.length - 1)] ||= index + 1) - 1;
      if (original === index) break;
      if (hashes[original] === hash && areRowsEqual(matrix, rows[index], rows[original])) break;
    }
    originals[index] = original;
    pairCount += counts[original]++;
    if (targets[index] !== targets[original]) hasConflict[original] = 1;
  };
  yield* hashRowBlocks(matrix, rows, ({ first, rowHashes }) => {
    for (let index = 0; index < rowHashes.length; index++) addRow(first + index, rowHashes[index]);
  });
  if (pairCount === 0) return undefined;

  const distinctRows = rows.filter((_, index) => counts[index] > 0);
  const repeatedRows = rows.filter((_, index) => counts[index] > 1);
  const conflictCount = hasConflict.reduce((total, flag) => total + flag, 0);
  if (distinctRows.length < MIN_DISTINCT_ROWS) return undefined;
  if (conflictCount > MAX_CONFLICT_FRACTION * repeatedRows.length) return undefined;
  const allPairs = rows.length ** 2 / 2;
  const expectedPairs = isText
    ? 0
    : allPairs * estimateCollisionProbability(matrix, rows, NEGLIGIBLE_PAIRS / allPairs);
  if (pairCount <= DEPENDENCE_FACTOR * expectedPairs + 5 * Math.sqrt(expectedPairs)) return undefined;
  // Random sampling does not give most rows the same count above 1, as concatenating a file with itself does.
  const rowsByCount = new Int32Array(rows.length + 1);
  const isUniform = counts.some((count) => count > 1 && 2 * ++rowsByCount[count] > distinctRows.length);
  if (isUniform) return originals;
  const isFrequent = (index: number): boolean => counts[index] >= MIN_COMMON_COUNT;
  const separate = (isCommon: (index: number) => boolean): Int32Array =>
    originals.map((original, index) => (isCommon(original) ? index : original));
  if (isText) return separate(isFrequent);

  const sample = sampleWithinBudget(matrix, repeatedRows);
  const frequentRows = rows.filter((_, index) => isFrequent(index));
  const queryRows = Int32Array.from(new Set([...sample, ...frequentRows])).sort();
  const withNeighbor = yield* findRowsWithNeighbor(matrix, distinctRows, queryRows);
  if (2 * sample.filter((row) => withNeighbor.has(row)).length > sample.length) return undefined;
  return separate((index) => isFrequent(index) && withNeighbor.has(rows[index]));
}

/** Strings and lists of primitives as rows of character codes. Any other item differs from all the rest. */
export function encodeItems(items: readonly unknown[]): Matrix {
  const offsets = new Int32Array(items.length + 1);
  const texts = items.map((item, row) => {
    const parts = isArrayLike(item) ? Array.from(item) : [item];
    const text = parts.every((part) => typeof part !== 'object') ? parts.join('\u0001') : `\u0002${row}`;
    offsets[row + 1] = offsets[row] + text.length;
    return text;
  });
  const values = new Float64Array(offsets[items.length]);
  const indices = new Int32Array(values.length);
  texts.forEach((text, row) => {
    for (let index = 0; index < text.length; index++) {
      indices[offsets[row] + index] = index;
      values[offsets[row] + index] = text.charCodeAt(index);
    }
  });
  return { values, indices, offsets, rows: items.length, columns: values.length };
}

/** `findCopies` among `rows`, in the columns that the model uses, unless the option `duplicates` is 'split'. */
export async function findDatasetCopies(
  { dataset: { inputs, targets }, features }: PreprocessedDataset,
  rows: Int32Array,
  { duplicates, scheduler }: TrainingSettings,
): Promise<Int32Array | undefined> {
  if (duplicates === 'split') return undefined;
  const matrix =
    features?.unscaled ??
    (inputs.kind === 'items' ? encodeItems(inputs.items) : (inputs as { matrix: Matrix }).matrix);
  const steps = findCopies(matrix, rows, gatherValues(targets, rows), features?.isOnlyText);
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    await scheduler.yieldIfDue();
  }
}

export function describeCopies(originals: Int32Array | undefined): string[] {
  if (!originals) return [];
  const copyCount = originals.filter((original, index) => original !== index).length;
  return [
    `Found ${formatCountOf(copyCount, 'duplicate row')}. All copies of a row stay on one side of each split; ` +
      `${formatOption(option('duplicates', 'split'))} splits them independently.`,
  ];
}
