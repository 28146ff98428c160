// Gram matrices and their Cholesky factors. A square matrix is row-major, its order is a multiple of 4, and only
// its lower triangle has meaning. A factor holds the reciprocals of its diagonal.
import { addAt, loadAt, multiplyAdd, storeAt } from '../lanes';
import { addEntries, getDenseRow, getEntryValue, LinearRowsStruct } from './rows';
import { addScaled, dot, scaleAndShift } from './vectors';

function addSums(target: usize, scale: v128, first: v128, second: v128): void {
  const sums = f64x2.add(v128.shuffle<f64>(first, second, 0, 2), v128.shuffle<f64>(first, second, 1, 3));
  v128.store(target, multiplyAdd<f64>(sums, scale, v128.load(target)));
}

/** Adds sign·(4 rows at a)·(2 rows at b)ᵀ to a 4 × 2 tile. Strides are in bytes, and the length is even. */
function addTile(
  tile: usize,
  tileStride: usize,
  sign: f64,
  a: usize,
  b: usize,
  stride: usize,
  length: i32,
): void {
  let s00 = f64x2.splat(0);
  let s01 = s00,
    s10 = s00,
    s11 = s00,
    s20 = s00,
    s21 = s00,
    s30 = s00,
    s31 = s00;
  const stride2 = 2 * stride;
  const stride3 = 3 * stride;
  if (length == 0) return;
  const end = a + <usize>length * 8;
  do {
    const b0 = v128.load(b);
    const b1 = v128.load(b + stride);
    let row = v128.load(a);
    s00 = multiplyAdd<f64>(row, b0, s00);
    s01 = multiplyAdd<f64>(row, b1, s01);
    row = v128.load(a + stride);
    s10 = multiplyAdd<f64>(row, b0, s10);
    s11 = multiplyAdd<f64>(row, b1, s11);
    // Never taken. Without it V8 does all six loads first, and runs out of registers.
    if (!b) break;
    row = v128.load(a + stride2);
    s20 = multiplyAdd<f64>(row, b0, s20);
    s21 = multiplyAdd<f64>(row, b1, s21);
    row = v128.load(a + stride3);
    s30 = multiplyAdd<f64>(row, b0, s30);
    s31 = multiplyAdd<f64>(row, b1, s31);
    b += 16;
  } while ((a += 16) < end);
  const scale = f64x2.splat(sign);
  addSums(tile, scale, s00, s01);
  addSums(tile + tileStride, scale, s10, s11);
  addSums(tile + 2 * tileStride, scale, s20, s21);
  addSums(tile + 3 * tileStride, scale, s30, s31);
}

/** Column k of `panel` becomes √weight times the dense row list[k]. An odd count gets a column of zeros. */
export function transposeRows(
  count: i32,
  rowsAddress: usize,
  list: usize,
  weights: usize,
  panel: usize,
  stride: i32,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const width = rows.width;
  for (let k = 0; k < count; k += 2) {
    const first = loadAt<i32>(list, k);
    const second = loadAt<i32>(list, min(k + 1, count - 1));
    const scales = f64x2.sqrt(
      f64x2(loadAt<f64>(weights, first), k + 1 < count ? loadAt<f64>(weights, second) : 0),
    );
    let a = getDenseRow(rows, first);
    let b = getDenseRow(rows, second);
    let target = panel + <usize>k * 8;
    for (let column = 0; column < width; column++, a += 8, b += 8, target += <usize>stride * 8) {
      v128.store(target, f64x2.mul(scales, v128.load64_lane(b, v128.load64_zero(a), 1)));
    }
  }
}

/** gram += sign·panel·panelᵀ. An item is a band of 4 rows, counted from the longest. */
export function addGram(
  from: i32,
  to: i32,
  _scratch: usize,
  gram: usize,
  order: i32,
  sign: f64,
  panel: usize,
  stride: i32,
  length: i32,
): void {
  const panelRow = <usize>stride * 8;
  const gramRow = <usize>order * 8;
  for (let band = from; band < to; band++) {
    const i = <usize>(order - 4 - 4 * band);
    for (let j: usize = 0; j < i + 4; j += 2) {
      addTile(
        gram + i * gramRow + j * 8,
        gramRow,
        sign,
        panel + i * panelRow,
        panel + j * panelRow,
        panelRow,
        length,
      );
    }
  }
}

/** gram += sign·Σ weight·x·xᵀ, over the listed sparse rows. */
export function addSparseGram(
  from: i32,
  to: i32,
  rowsAddress: usize,
  list: usize,
  weights: usize,
  sign: f64,
  gram: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const indices = rows.indices;
  const values = rows.values;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    const weight = sign * loadAt<f64>(weights, row);
    const start = loadAt<i32>(rows.offsets, row);
    const end = loadAt<i32>(rows.offsets, row + 1);
    for (let i = start; i < end; i++) {
      const target = gram + <usize>loadAt<i32>(indices, i) * <usize>rows.width * 8;
      addEntries(target, weight * getEntryValue(values, i), rows, start, i + 1);
    }
  }
}

/** Forward substitution for 4 rows, in the columns from `first` to `last`. The earlier ones are done. */
function substituteBand(band: usize, factor: usize, order: i32, first: i32, last: i32): void {
  const stride = <usize>order * 8;
  for (let j = first; j < last; j += 2) {
    const pivots = factor + <usize>j * stride;
    let cell = band + <usize>j * 8;
    addTile(cell, stride, -1, band, pivots, stride, j);
    const upper = loadAt<f64>(pivots, j);
    const between = loadAt<f64>(pivots + stride, j);
    const lower = loadAt<f64>(pivots + stride, j + 1);
    for (let row = 0; row < 4; row++, cell += stride) {
      const value = load<f64>(cell) * upper;
      store<f64>(cell, value);
      store<f64>(cell, (load<f64>(cell, 8) - value * between) * lower, 8);
    }
  }
}

/** Replaces rows x by L⁻¹x, in the columns from `first` to `last`. An item is a band of 4 rows. */
export function substitute(
  from: i32,
  to: i32,
  _scratch: usize,
  rows: usize,
  factor: usize,
  order: i32,
  first: i32,
  last: i32,
): void {
  for (let band = from; band < to; band++) {
    substituteBand(rows + <usize>band * <usize>order * 32, factor, order, first, last);
  }
}

/**
 * Factors the diagonal block from `first` to `last`, whose rows are already substituted in the earlier columns.
 * Each pivot is kept above its floor, which rounding could otherwise take it below.
 */
export function factorBlock(matrix: usize, order: i32, first: i32, last: i32, minPivots: usize): void {
  const stride = <usize>order * 8;
  for (let top = first; top < last; top += 4) {
    substituteBand(matrix + <usize>top * stride, matrix, order, first, top);
    for (let i = top; i < top + 4; i++) {
      const row = matrix + <usize>i * stride;
      for (let j = top; j <= i; j++) {
        const other = matrix + <usize>j * stride;
        let rest = loadAt<f64>(row, j) - dot(row, other, top);
        for (let k = top; k < j; k++) rest -= loadAt<f64>(row, k) * loadAt<f64>(other, k);
        storeAt<f64>(
          row,
          j,
          j < i ? rest * loadAt<f64>(other, j) : 1 / sqrt(max(rest, loadAt<f64>(minPivots, i))),
        );
      }
    }
  }
}

/** Replaces x by L⁻¹x if `forward`, and then by L⁻ᵀx. */
export function solveFactored(factor: usize, order: i32, vector: usize, forward: bool): void {
  const stride = <usize>order * 8;
  for (let i = 0; forward && i < order; i++) {
    const row = factor + <usize>i * stride;
    let rest = loadAt<f64>(vector, i) - dot(row, vector, i & ~3);
    for (let j = i & ~3; j < i; j++) rest -= loadAt<f64>(row, j) * loadAt<f64>(vector, j);
    storeAt<f64>(vector, i, rest * loadAt<f64>(row, i));
  }
  for (let i = order - 1; i >= 0; i--) {
    const row = factor + <usize>i * stride;
    const value = loadAt<f64>(vector, i) * loadAt<f64>(row, i);
    storeAt<f64>(vector, i, value);
    addScaled(vector, -value, row, i & ~3);
    for (let j = i & ~3; j < i; j++) addAt(vector, j, -value * loadAt<f64>(row, j));
  }
}

/** Writes the elements of the ascending list `a` that are not in the ascending list `b`, and returns their count. */
export function subtractLists(a: usize, aCount: i32, b: usize, bCount: i32, difference: usize): i32 {
  let count = 0;
  for (let i = 0, j = 0; i < aCount;) {
    const row = loadAt<i32>(a, i);
    const other = j < bCount ? loadAt<i32>(b, j) : i32.MAX_VALUE;
    storeAt<i32>(difference, count, row);
    count += i32(row < other);
    i += i32(row <= other);
    j += i32(row >= other);
  }
  return count;
}

/** hessian = diag(ridge) + scale·gram. A pivot's minimum is its ridge, or `minShare` of its diagonal entry. */
export function formHessian(
  hessian: usize,
  order: i32,
  scale: f64,
  gram: usize,
  ridge: usize,
  minPivots: usize,
  minShare: f64,
): void {
  for (let i = 0; i < order; i++) {
    const offset = <usize>i * <usize>order * 8;
    scaleAndShift(hessian + offset, scale, gram + offset, 0, i + 1);
    addAt(hessian + offset, i, loadAt<f64>(ridge, i));
    storeAt<f64>(minPivots, i, max(loadAt<f64>(ridge, i), minShare * loadAt<f64>(hessian + offset, i)));
  }
}
