import { InputError, message, option } from '../../core/errors.ts';
import type { WasmArena } from '../../runtime/wasm-arena.ts';
import { allocateZeros, type LinearSolverContext } from './context.ts';
import { forEachSpan, type RowBlock } from './staging.ts';
import { MAX_FACTORED_COLUMNS, MIN_DENSE_SHARE } from './tuning.ts';

/**
 * Rows as the linear solvers read them. Empty columns are dropped, zeros pad the width to a multiple of 4, and the
 * last column is all 1, for the intercept. The layout depends only on the values. The arrays are in the arena.
 */
export interface LinearRows {
  readonly count: number;
  /** The column count before packing, and after. */
  readonly columns: number;
  readonly width: number;
  /** The address of the `Rows` in src/simd/linear/rows.ts. */
  readonly address: number;
  readonly isDense: boolean;
  readonly entryCount: number;
  /** [count]: ‖x‖², without the last column. */
  readonly squaredNorms: Float64Array;
  /** For each packed column, the matrix's column. */
  readonly sourceColumns: Int32Array;
  /** [width]: what was subtracted from each column. The intercept is free, so this changes only the rounding. */
  readonly centers: Float64Array;
}

export interface PackingOptions {
  /** For each of the matrix's columns, 0 to leave it out. */
  readonly isSelected?: Uint8Array;
  /**
   * An arena array that begins with the values of the first block, all rows of a dense matrix in order. Packing may
   * overwrite it.
   */
  readonly reusableBuffer?: Float64Array;
}

export const padLength = (count: number): number => 4 * Math.ceil(count / 4);

/** Stores the addresses of arrays side by side, as the fields of a structure, and returns its address. */
export function storeAddresses(arena: WasmArena, fields: readonly (ArrayBufferView | number)[]): number {
  const addresses = fields.map((field) => (typeof field === 'number' ? field : field.byteOffset));
  return arena.copy(Uint32Array, addresses).byteOffset;
}

/** Packs the blocks' rows, one block after another. */
export async function packRows(
  context: LinearSolverContext,
  blocks: readonly RowBlock[],
  { isSelected, reusableBuffer }: PackingOptions = {},
): Promise<LinearRows> {
  const { arena, loops } = context;
  const { columns } = blocks[0].matrix;
  // Each column's non-zero count and sum.
  const statistics = allocateZeros(context, 2 * columns);
  let count = 0;
  let isBinary = true;
  for (const block of blocks) {
    await forEachSpan(context, block, (...span) => {
      if (!loops.addColumnStatistics(...span, statistics.byteOffset)) isBinary = false;
    });
    count += block.rows.length;
  }
  const selection = isSelected ? arena.copy(Uint8Array, isSelected).byteOffset : 0;
  // Two totals, and room for the 34 integers that `listUsedColumns` uses after them.
  const totals = arena.allocate(Float64Array, 2 + 17);
  let sourceColumns = arena.allocate(Int32Array, columns);
  const packedColumns = arena.allocate(Int32Array, columns);
  const lists = [statistics.byteOffset, sourceColumns.byteOffset, packedColumns.byteOffset] as const;
  loops.listUsedColumns(columns, ...lists, selection, MAX_FACTORED_COLUMNS, totals.byteOffset);
  const [usedCount, nonZeroCount] = totals;
  sourceColumns = sourceColumns.subarray(0, usedCount);

  const width = padLength(usedCount + 1);
  const isDense = nonZeroCount >= MIN_DENSE_SHARE * count * usedCount;
  const centers = allocateZeros(context, width);
  loops.mapColumns(columns, ...lists, usedCount, width, count, isDense, centers.byteOffset);

  const entryCount = isDense ? count * width : nonZeroCount + count;
  // In place, a row never overwrites a later one.
  const isInPlace = reusableBuffer && isDense && width <= columns && entryCount <= reusableBuffer.length;
  // One-hot rows need only their indices, which are a third of the bytes.
  const hasValues = isDense || !isBinary || centers.includes(1);
  const values = isInPlace ? reusableBuffer : hasValues ? arena.allocate(Float64Array, entryCount) : 0;
  const structure = isDense
    ? [0, 0]
    : [arena.allocate(Int32Array, entryCount), arena.allocate(Int32Array, count + 1).fill(0, 0, 1)];
  const squaredNorms = arena.allocate(Float64Array, count);
  const address = storeAddresses(arena, [values, ...structure, width, +!isDense]);
  const packing = storeAddresses(arena, [address, packedColumns, centers, squaredNorms]);
  const pack = isDense ? loops.packDense : loops.packSparse;
  let [firstRow, squaredNormSum] = [0, 0];
  for (const block of blocks) {
    await forEachSpan(context, block, (...span) => (squaredNormSum += pack(...span, packing, firstRow)));
    firstRow += block.rows.length;
  }
  if (!Number.isFinite(squaredNormSum)) {
    throw new InputError(
      message`The rows' squared norms overflow float64. Divide the values by a constant,
        or use ${option('scale', 'auto')}.`,
      { code: 'numeric-overflow' },
    );
  }
  return { count, columns, width, address, isDense, entryCount, squaredNorms, sourceColumns, centers };
}
