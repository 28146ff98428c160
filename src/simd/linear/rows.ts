import { addAt, loadAt, storeAt } from '../lanes';
import { addScaled, addSparse, addToListed, dot, dotSparse, sumListed } from './vectors';

/** Compressed sparse rows, or row-major ones without `indices` and `offsets`. A packed `width` is a multiple of 4. */
@unmanaged
export class LinearRowsStruct {
  /** 0 for sparse packed rows whose entries are all 1. */
  values: usize;
  indices: usize;
  offsets: usize;
  width: i32;
  isSparse: bool;
}

/** The index of a row's first entry. */
export function getRowStart(rows: LinearRowsStruct, row: i32): i32 {
  return rows.isSparse ? loadAt<i32>(rows.offsets, row) : row * rows.width;
}

export function getDenseRow(rows: LinearRowsStruct, row: i32): usize {
  return rows.values + <usize>row * <usize>rows.width * 8;
}

export function getEntryValue(values: usize, entry: i32): f64 {
  return values ? loadAt<f64>(values, entry) : 1;
}

export function dotRow(rows: LinearRowsStruct, row: i32, vector: usize): f64 {
  if (!rows.isSparse) return dot(getDenseRow(rows, row), vector, rows.width);
  const start = loadAt<i32>(rows.offsets, row);
  const end = loadAt<i32>(rows.offsets, row + 1);
  return rows.values
    ? dotSparse(rows.indices, rows.values, start, end, vector)
    : sumListed(rows.indices, start, end, vector);
}

/** vector += scale·(the entries `start` to `end` of sparse rows) */
export function addEntries(vector: usize, scale: f64, rows: LinearRowsStruct, start: i32, end: i32): void {
  if (rows.values) addSparse(vector, scale, rows.indices, rows.values, start, end);
  else addToListed(vector, scale, rows.indices, start, end);
}

export function addRow(vector: usize, scale: f64, rows: LinearRowsStruct, row: i32): void {
  if (!rows.isSparse) return addScaled(vector, scale, getDenseRow(rows, row), rows.width);
  addEntries(vector, scale, rows, loadAt<i32>(rows.offsets, row), loadAt<i32>(rows.offsets, row + 1));
}

/** products[k] = (row list[k])·vector */
export function multiply(
  from: i32,
  to: i32,
  _scratch: usize,
  rowsAddress: usize,
  list: usize,
  vector: usize,
  products: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  for (let k = from; k < to; k++) storeAt<f64>(products, k, dotRow(rows, loadAt<i32>(list, k), vector));
}

/** sum += Σ scales[k]·(row list[k]) */
export function accumulate(
  from: i32,
  to: i32,
  rowsAddress: usize,
  list: usize,
  scales: usize,
  sum: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  for (let k = from; k < to; k++) {
    const scale = loadAt<f64>(scales, k);
    if (scale != 0) addRow(sum, scale, rows, loadAt<i32>(list, k));
  }
}

/** sum += Σ weights[row]·(the row's squared entries), over the listed rows. */
export function accumulateSquares(
  from: i32,
  to: i32,
  rowsAddress: usize,
  list: usize,
  weights: usize,
  sum: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const weight = loadAt<f64>(weights, row);
    const start = getRowStart(rows, row);
    const end = getRowStart(rows, row + 1);
    for (let entry = start; entry < end; entry++) {
      const value = getEntryValue(rows.values, entry);
      addAt(sum, rows.isSparse ? loadAt<i32>(rows.indices, entry) : entry - start, weight * value * value);
    }
  }
}

/** The vectors that `multiplyInterleaved` takes at a time. One column of them fills a cache line. */
const LANES = 8;

/** Copies `count` vectors, whose addresses are in `vectors`, into the lanes of a width × LANES matrix. */
export function interleave(target: usize, vectors: usize, count: i32, width: i32): void {
  for (let column = 0; column < width; column++) {
    for (let lane = 0; lane < LANES; lane++) {
      const value = lane < count ? loadAt<f64>(loadAt<usize>(vectors, lane), column) : 0;
      storeAt<f64>(target, column * LANES + lane, value);
    }
  }
}

/** sum + value·(two lanes), unfused as in `dotRow`. */
function addProduct(sum: v128, value: v128, lanes: usize): v128 {
  return f64x2.add(sum, f64x2.mul(value, v128.load(lanes)));
}

function storeLanes(products: usize, count: i32, lane: i32, row: i32, values: v128): void {
  if (lane < count) storeAt<f64>(loadAt<usize>(products, lane), row, f64x2.extract_lane(values, 0));
  if (lane + 1 < count) storeAt<f64>(loadAt<usize>(products, lane + 1), row, f64x2.extract_lane(values, 1));
}

/**
 * products[m][row] = row·vectors[m] for `count` vectors, in one pass over the rows and with the bits of `dotRow`.
 * Sparse rows read the vectors from `interleaved`.
 */
export function multiplyInterleaved(
  from: i32,
  to: i32,
  _scratch: usize,
  rowsAddress: usize,
  vectors: usize,
  interleaved: usize,
  products: usize,
  count: i32,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const indices = rows.indices;
  const values = rows.values;
  for (let row = from; row < to; row++) {
    if (!rows.isSparse) {
      for (let m = 0; m < count; m++)
        storeAt<f64>(loadAt<usize>(products, m), row, dotRow(rows, row, loadAt<usize>(vectors, m)));
      continue;
    }
    let even0 = f64x2.splat(0);
    let even1 = even0,
      even2 = even0,
      even3 = even0,
      odd0 = even0,
      odd1 = even0,
      odd2 = even0,
      odd3 = even0;
    for (
      let entry = loadAt<i32>(rows.offsets, row), end = loadAt<i32>(rows.offsets, row + 1);
      entry < end;
      entry++
    ) {
      let value = f64x2.splat(getEntryValue(values, entry));
      let lanes = interleaved + <usize>loadAt<i32>(indices, entry) * LANES * 8;
      even0 = addProduct(even0, value, lanes);
      even1 = addProduct(even1, value, lanes + 16);
      even2 = addProduct(even2, value, lanes + 32);
      even3 = addProduct(even3, value, lanes + 48);
      if (++entry == end) break;
      value = f64x2.splat(getEntryValue(values, entry));
      lanes = interleaved + <usize>loadAt<i32>(indices, entry) * LANES * 8;
      odd0 = addProduct(odd0, value, lanes);
      odd1 = addProduct(odd1, value, lanes + 16);
      odd2 = addProduct(odd2, value, lanes + 32);
      odd3 = addProduct(odd3, value, lanes + 48);
    }
    storeLanes(products, count, 0, row, f64x2.add(even0, odd0));
    storeLanes(products, count, 2, row, f64x2.add(even1, odd1));
    storeLanes(products, count, 4, row, f64x2.add(even2, odd2));
    storeLanes(products, count, 6, row, f64x2.add(even3, odd3));
  }
}

/** Adds a range of sparse rows to each column's entry count. */
export function countColumnEntries(from: i32, to: i32, rowsAddress: usize, counts: usize): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  for (let entry = getRowStart(rows, from), end = getRowStart(rows, to); entry < end; entry++) {
    const column = loadAt<i32>(rows.indices, entry);
    storeAt<i32>(counts, column, loadAt<i32>(counts, column) + 1);
  }
}

/** Appends a range of sparse rows to their transpose, whose offset j + 1 is the next entry of column j. */
export function scatterRows(from: i32, to: i32, rowsAddress: usize, columnsAddress: usize): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const columns = changetype<LinearRowsStruct>(columnsAddress);
  for (let row = from; row < to; row++) {
    for (let entry = getRowStart(rows, row), end = getRowStart(rows, row + 1); entry < end; entry++) {
      const cursor = loadAt<i32>(rows.indices, entry) + 1;
      const next = loadAt<i32>(columns.offsets, cursor);
      storeAt<i32>(columns.offsets, cursor, next + 1);
      storeAt<i32>(columns.indices, next, row);
      storeAt<f64>(columns.values, next, getEntryValue(rows.values, entry));
    }
  }
}
