// Reads `y` when it has a list for each row: the row's labels, or the values of its regression targets.
import { formatCountOf, formatValue, InputError } from './errors.ts';
import { isArrayLike, type Label } from './input-types.ts';
import { compareLabels, isLabel } from './labels.ts';
import { checkLimit } from './limits.ts';
import { type DenseMatrix, selectRows, type SparseMatrix } from './matrix.ts';

/** The values of several regression targets in one row. `null` is a missing value. */
export type TargetList = ArrayLike<number | null>;
/** A row's true value in any task. */
export type TargetValue = Label | ArrayLike<Label> | ReadonlySet<Label> | TargetList;

export interface LabelSets {
  /** Every label that occurs, sorted. */
  readonly classes: readonly Label[];
  /** Rows × classes, with a 1 for each label of a row. */
  readonly indicators: SparseMatrix;
}

function createDataError(text: string): InputError {
  return new InputError(text, { code: 'invalid-data' });
}

function readList(lists: ArrayLike<unknown>, row: number, noun: string): unknown[] {
  const list = lists[row];
  if (Array.isArray(list)) return list;
  if (isArrayLike(list) || list instanceof Set) return Array.from(list);
  throw createDataError(`The ${noun}s of row ${row} are ${formatValue(list)}. Give an array for each row.`);
}

/** Rows such as [0, 1, 0] would otherwise be read as the labels 0 and 1. */
function rejectIndicatorRows(lists: readonly unknown[][], classes: readonly Label[]): void {
  const [{ length }] = lists;
  const areBits = classes.every((label) => typeof label !== 'string' && (+label === 0 || +label === 1));
  if (!areBits || lists.some((list) => list.length !== length)) return;
  if (lists.every((list) => new Set(list).size === length)) return;
  throw createDataError(
    `Every row has ${length} labels that are 0 or 1, as in an indicator matrix. List the labels that apply instead: ` +
      '[1, 2] for [0, 1, 1].',
  );
}

/** A label that a row repeats counts once. */
export function readLabelSets(y: ArrayLike<unknown>): LabelSets {
  const lists = Array.from(y, (_, row) => readList(y, row, 'label'));
  const distinct = new Set<Label>();
  let firstLabel: Label | undefined;
  let labelCount = 0;
  lists.forEach((list, row) => {
    for (let index = 0; index < list.length; index++) {
      const label = list[index];
      if (distinct.has(label as Label)) continue;
      if (!isLabel(label) || typeof label !== typeof (firstLabel ??= label)) {
        const expected = firstLabel === undefined ? '' : `, all of the type of ${formatValue(firstLabel)}`;
        throw createDataError(
          `A label of row ${row} is ${formatValue(label)}. Give strings, finite numbers or booleans${expected}.`,
        );
      }
      checkLimit('classes', distinct.add(label).size, 'The labels name at least');
    }
    labelCount += list.length;
  });
  const classes = [...distinct].sort(compareLabels);
  rejectIndicatorRows(lists, classes);
  const classIndices = new Map<unknown, number>(classes.map((label, index) => [label, index]));
  const offsets = new Int32Array(lists.length + 1);
  const entries = new Int32Array(labelCount);
  const lastRows = new Int32Array(classes.length).fill(-1);
  lists.forEach((list, row) => {
    let end = offsets[row];
    for (let index = 0; index < list.length; index++) {
      const label = classIndices.get(list[index]) as number;
      if (lastRows[label] !== row) entries[end++] = label;
      lastRows[label] = row;
    }
    entries.subarray(offsets[row], (offsets[row + 1] = end)).sort();
  });
  const indices = entries.subarray(0, offsets[lists.length]);
  const values = new Float64Array(indices.length).fill(1);
  return { classes, indicators: { values, indices, offsets, rows: lists.length, columns: classes.length } };
}

/** The ascending class indices of one row's labels. */
export function getLabelIndices({ indices, offsets }: SparseMatrix, row: number): Int32Array {
  return indices.subarray(offsets[row], offsets[row + 1]);
}

export function selectIndicators(indicators: SparseMatrix, rows: Int32Array): SparseMatrix {
  return selectRows(indicators, rows) as SparseMatrix;
}

/** The number of rows that have each label. */
export function countLabels({ indices, columns }: SparseMatrix): Int32Array {
  const counts = new Int32Array(columns);
  indices.forEach((label) => counts[label]++);
  return counts;
}

/** One stratum for each row: the index of its rarest label, or the number of labels if it has none. */
export function findRarestLabels(indicators: SparseMatrix): Float64Array {
  const counts = countLabels(indicators);
  const { indices, offsets, rows, columns } = indicators;
  return new Float64Array(rows).map((_, row) => {
    let rarest = columns;
    for (let entry = offsets[row]; entry < offsets[row + 1]; entry++)
      if (rarest === columns || counts[indices[entry]] < counts[rarest]) rarest = indices[entry];
    return rarest;
  });
}

/** Rows × targets, with NaN for a missing value. Every row must have `columns` values (default: as many as row 0). */
export function readTargetMatrix(
  y: ArrayLike<unknown>,
  columns = readList(y, 0, 'target').length,
): DenseMatrix {
  if (columns === 0) throw createDataError('Row 0 has no targets. Give at least one for each row.');
  checkLimit('derivedValues', y.length * columns, 'The targets have');
  const values = new Float64Array(y.length * columns);
  for (let row = 0; row < y.length; row++) {
    const list = readList(y, row, 'target');
    if (list.length !== columns)
      throw createDataError(`Row ${row} has ${formatCountOf(list.length, 'target')}; expected ${columns}.`);
    for (let column = 0; column < columns; column++) {
      const value = list[column];
      if (value !== null && !Number.isFinite(value)) {
        throw createDataError(
          `Target ${column} of row ${row} is ${formatValue(value)}. Give a finite number, or null if it is missing.`,
        );
      }
      values[row * columns + column] = (value as number | null) ?? NaN;
    }
  }
  return { values, rows: y.length, columns };
}

/** One target's values, and the row weights with 0 where it is missing. A missing value becomes 0. */
export function extractTarget(
  { values, columns }: DenseMatrix,
  target: number,
  rowWeights: Float64Array,
): { targets: Float64Array; weights: Float64Array } {
  return {
    targets: rowWeights.map((_, row) => values[row * columns + target] || 0),
    weights: rowWeights.map((weight, row) => (Number.isNaN(values[row * columns + target]) ? 0 : weight)),
  };
}
