import { findIndices, type SparseMatrix } from '../../../core/matrix.ts';
import { computeGoldenRatioPoint } from '../../../core/random.ts';
import type { CooperativeScheduler } from '../../../core/scheduler.ts';
import type { Column, Table } from '../../../core/table-types.ts';
import type { NgramRange } from '../../text/scanner.ts';
import { isBlank } from '../cells.ts';
import type { CategoryMerging } from '../categories.ts';
import type { Feature } from '../encoding.ts';

/** The training options that decide how cells are read. */
export interface CellOptions {
  readonly missingValues?: readonly string[];
  readonly mergeCategories?: CategoryMerging;
}

export interface TextOptions {
  readonly wordNgrams?: NgramRange | 'none';
  readonly characterNgrams?: NgramRange | 'none';
  readonly maxVocabularySize?: number;
}

export interface FitContext extends CellOptions, TextOptions {
  /** The rows that have weight. */
  readonly table: Table;
  /** The cells that `missingValues` lists are already empty. */
  readonly column: Column;
  readonly weights?: ArrayLike<number>;
  /** Whether the column must be used even if it looks like an identifier or a timestamp. */
  readonly keep: boolean;
  readonly isNoveltyDetection: boolean;
  /** The column's feature on all rows, if these are the rows of one fold. */
  readonly pinned?: Feature;
}

export interface FittedColumn {
  /** Absent if the column is left out. */
  readonly feature?: Feature;
  /** The rows that have weight, if fitting has encoded them anyway. */
  readonly encodedRows?: SparseMatrix;
  readonly imputedCount?: number;
  readonly notices: readonly string[];
}

/** The training half of a `ColumnEncoder`. */
export type ColumnFitter = (context: FitContext) => FittedColumn;

/** The fitter of a block, which takes long enough to need the scheduler. */
export type BlockFitter = (context: FitContext, scheduler: CooperativeScheduler) => Promise<FittedColumn>;

const SAMPLE_SIZE = 200;

/** Evenly spread rows among those whose cell is a string or a list. */
export function sampleRows({ codes = new Int32Array(), words }: Column): number[] {
  const rows = findIndices(codes.length, (row) => codes[row] !== 0);
  const getSampleRow = (_: unknown, index: number): number =>
    rows[rows.length <= SAMPLE_SIZE ? index : Math.floor(computeGoldenRatioPoint(index) * rows.length)];
  return Array.from({ length: Math.min(rows.length, SAMPLE_SIZE) }, getSampleRow).filter(
    (row) => !isBlank(words[codes[row] - 1]),
  );
}

export function countMissing(values: Float64Array): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) count++;
  return count;
}
