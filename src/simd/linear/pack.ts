// Loops over the caller's rows, which solvers/linear/staging.ts copies into the arena one span at a time. Their
// `LinearRowsStruct` may have any width. Sums run in column order, so dense and sparse storage give the same bits.
import { addAt, loadAt, storeAt } from '../lanes';
import { getRowStart, LinearRowsStruct } from './rows';
import { accumulateCounts } from './vectors';

/** Where packed rows go. It is described by `PackedRowsStruct` in solvers/linear/pack.ts. */
@unmanaged
class Packing {
  rows: LinearRowsStruct;
  /** For each source column, its packed column. An empty column has that of the intercept. */
  packedColumns: usize;
  centers: usize;
  squaredNorms: usize;
}

/** The end of the longest ascending run of `list` that starts at `from`, within limits on its gaps and its extent. */
export function findSpanEnd(from: i32, count: i32, list: usize, maxGap: u32, maxExtent: i32): i32 {
  const first = loadAt<i32>(list, from);
  let to = from + 1;
  for (let previous = first; to < count; to++) {
    const row = loadAt<i32>(list, to);
    if (<u32>(row - previous) > maxGap || row - first >= maxExtent) break;
    previous = row;
  }
  return to;
}

function getColumn(isSparse: bool, indices: usize, entry: i32, start: i32): i32 {
  return isSparse ? loadAt<i32>(indices, entry) : entry - start;
}

/**
 * Adds the listed rows to `statistics`, which holds each column's non-zero count and sum side by side. Returns whether
 * all values are 0 or 1.
 */
export function addColumnStatistics(
  from: i32,
  to: i32,
  sourceAddress: usize,
  list: usize,
  statistics: usize,
): bool {
  const source = changetype<LinearRowsStruct>(sourceAddress);
  const values = source.values;
  const indices = source.indices;
  const isSparse = source.isSparse;
  let isNonBinary = i64x2.splat(0);
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const start = getRowStart(source, row);
    for (let entry = start, end = getRowStart(source, row + 1); entry < end; entry++) {
      const value = v128.load64_splat(values + <usize>entry * 8);
      const count = v128.and(f64x2.ne(value, f64x2.splat(0)), f64x2.splat(1));
      const target = statistics + <usize>getColumn(isSparse, indices, entry, start) * 16;
      v128.store(target, f64x2.add(v128.load(target), v128.shuffle<f64>(count, value, 0, 2)));
      isNonBinary = v128.or(isNonBinary, f64x2.ne(value, count));
    }
  }
  return !v128.any_true(isNonBinary);
}

/** The address of the bucket for a column with `entryCount` non-zeros. Unless `isSorted`, there is only one. */
function getBucket(buckets: usize, entryCount: f64, isSorted: bool): usize {
  return buckets + (isSorted ? 4 * <usize>clz(<u32>entryCount) : 0);
}

/**
 * Lists the non-empty columns, without those that have a 0 in `isSelected`, if that is given. From `minSortedCount` on,
 * they are sorted by ⌊log₂ non-zero count⌋, descending, so that the weights of the most frequent ones share cache lines.
 * Writes two totals, the columns and their non-zeros, and uses 34 integers after them, and `scratch`.
 */
export function listUsedColumns(
  columnCount: i32,
  statistics: usize,
  sourceColumns: usize,
  scratch: usize,
  isSelected: usize,
  minSortedCount: i32,
  totals: usize,
): void {
  let usedCount = 0;
  let nonZeroCount: f64 = 0;
  for (let column = 0; column < columnCount; column++) {
    const entryCount = loadAt<f64>(statistics, 2 * column);
    if (entryCount == 0 || (isSelected && !loadAt<u8>(isSelected, column))) continue;
    storeAt<i32>(scratch, usedCount++, column);
    nonZeroCount += entryCount;
  }
  store<f64>(totals, usedCount);
  store<f64>(totals, nonZeroCount, 8);
  // A counting sort. Each bucket is counted one entry later, so that the prefix sum gives its start.
  const buckets = totals + 16;
  const isSorted = usedCount >= minSortedCount;
  memory.fill(buckets, 0, 4 * 34);
  for (let index = 0; index < usedCount; index++) {
    const bucket = getBucket(buckets, loadAt<f64>(statistics, 2 * loadAt<i32>(scratch, index)), isSorted);
    store<i32>(bucket, load<i32>(bucket, 4) + 1, 4);
  }
  accumulateCounts(buckets, 34);
  for (let index = 0; index < usedCount; index++) {
    const column = loadAt<i32>(scratch, index);
    const bucket = getBucket(buckets, loadAt<f64>(statistics, 2 * column), isSorted);
    storeAt<i32>(sourceColumns, load<i32>(bucket), column);
    store<i32>(bucket, load<i32>(bucket) + 1);
  }
}

/** Writes `packedColumns` and `centers` of a `Packing` for `rowCount` rows. */
export function mapColumns(
  columnCount: i32,
  statistics: usize,
  sourceColumns: usize,
  packedColumns: usize,
  usedCount: i32,
  width: i32,
  rowCount: f64,
  isDense: bool,
  centers: usize,
): void {
  for (let column = 0; column < columnCount; column++) storeAt<i32>(packedColumns, column, width - 1);
  for (let index = 0; index < usedCount; index++) {
    const column = loadAt<i32>(sourceColumns, index);
    storeAt<i32>(packedColumns, column, index);
    // Centering would fill a sparse column, and only a full one can lie far from 0.
    if (isDense || loadAt<f64>(statistics, 2 * column) == rowCount)
      storeAt<f64>(centers, index, loadAt<f64>(statistics, 2 * column + 1) / rowCount);
  }
}

/** Writes list[k] as the dense packed row first + k. Returns the sum of the squared norms. */
export function packDense(
  from: i32,
  to: i32,
  sourceAddress: usize,
  list: usize,
  packingAddress: usize,
  first: i32,
): f64 {
  const source = changetype<LinearRowsStruct>(sourceAddress);
  const packing = changetype<Packing>(packingAddress);
  const values = source.values;
  const indices = source.indices;
  const isSparse = source.isSparse;
  const packedColumns = packing.packedColumns;
  const centers = packing.centers;
  const width = packing.rows.width;
  let total: f64 = 0;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const start = getRowStart(source, row);
    const target = packing.rows.values + <usize>(first + k) * <usize>width * 8;
    if (isSparse) memory.fill(target, 0, <usize>width * 8);
    else
      for (let column = width - 4; column < width; column += 2)
        v128.store(target + column * 8, f64x2.splat(0));
    for (let entry = start, end = getRowStart(source, row + 1); entry < end; entry++) {
      const column = loadAt<i32>(packedColumns, getColumn(isSparse, indices, entry, start));
      storeAt<f64>(target, column, loadAt<f64>(values, entry));
    }
    storeAt<f64>(target, width - 1, 0);
    let squares = f64x2.splat(0);
    for (let offset: usize = 0; offset < <usize>width * 8; offset += 16) {
      const centered = f64x2.sub(v128.load(target + offset), v128.load(centers + offset));
      v128.store(target + offset, centered);
      squares = f64x2.add(squares, f64x2.mul(centered, centered));
    }
    storeAt<f64>(target, width - 1, 1);
    const squaredNorm = f64x2.extract_lane(squares, 0) + f64x2.extract_lane(squares, 1);
    storeAt<f64>(packing.squaredNorms, first + k, squaredNorm);
    total += squaredNorm;
  }
  return total;
}

/** `packDense` for sparse packed rows, which must be written in order. */
export function packSparse(
  from: i32,
  to: i32,
  sourceAddress: usize,
  list: usize,
  packingAddress: usize,
  first: i32,
): f64 {
  const source = changetype<LinearRowsStruct>(sourceAddress);
  const packing = changetype<Packing>(packingAddress);
  const values = source.values;
  const indices = source.indices;
  const isSparse = source.isSparse;
  const packedColumns = packing.packedColumns;
  const centers = packing.centers;
  const targetValues = packing.rows.values;
  const targetIndices = packing.rows.indices;
  const interceptColumn = packing.rows.width - 1;
  let next = loadAt<i32>(packing.rows.offsets, first + from);
  let total: f64 = 0;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const start = getRowStart(source, row);
    let squaredNorm: f64 = 0;
    for (let entry = start, end = getRowStart(source, row + 1); entry < end; entry++) {
      const value = loadAt<f64>(values, entry);
      const column = loadAt<i32>(packedColumns, getColumn(isSparse, indices, entry, start));
      const centered = value - loadAt<f64>(centers, column);
      // The entry is overwritten unless it is kept. A branch would be mispredicted on one-hot columns.
      const isKept = i32(value != 0) & i32(column != interceptColumn);
      storeAt<i32>(targetIndices, next, column);
      if (targetValues) storeAt<f64>(targetValues, next, centered);
      next += isKept;
      squaredNorm += reinterpret<f64>(reinterpret<i64>(centered * centered) & -(<i64>isKept));
    }
    storeAt<i32>(targetIndices, next, interceptColumn);
    if (targetValues) storeAt<f64>(targetValues, next, 1);
    storeAt<i32>(packing.rows.offsets, first + k + 1, ++next);
    storeAt<f64>(packing.squaredNorms, first + k, squaredNorm);
    total += squaredNorm;
  }
  return total;
}

/** decisions[k] = normal·(row list[k]) + intercept */
export function computeSourceDecisions(
  from: i32,
  to: i32,
  sourceAddress: usize,
  list: usize,
  normal: usize,
  intercept: f64,
  decisions: usize,
): void {
  const source = changetype<LinearRowsStruct>(sourceAddress);
  const values = source.values;
  const indices = source.indices;
  const isSparse = source.isSparse;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const start = getRowStart(source, row);
    let decision = intercept;
    for (let entry = start, end = getRowStart(source, row + 1); entry < end; entry++) {
      decision +=
        loadAt<f64>(normal, getColumn(isSparse, indices, entry, start)) * loadAt<f64>(values, entry);
    }
    storeAt<f64>(decisions, k, decision);
  }
}

/** sum += Σ scales[k]·(row list[k]) */
export function addSourceRows(
  from: i32,
  to: i32,
  sourceAddress: usize,
  list: usize,
  scales: usize,
  sum: usize,
): void {
  const source = changetype<LinearRowsStruct>(sourceAddress);
  const values = source.values;
  const indices = source.indices;
  const isSparse = source.isSparse;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const start = getRowStart(source, row);
    const scale = loadAt<f64>(scales, k);
    for (let entry = start, end = getRowStart(source, row + 1); entry < end; entry++) {
      addAt(sum, getColumn(isSparse, indices, entry, start), scale * loadAt<f64>(values, entry));
    }
  }
}
