// The float32 Gram matrix XXᵀ of packed rows, without the intercept's column.
import { GRAM_BAND_ROWS } from '../codes';
import { loadAt, multiplyAdd, storeAt } from '../lanes';
import { getDenseRow, getEntryValue, getRowStart, LinearRowsStruct } from './rows';
import { dot } from './vectors';

const BAND_BYTES: usize = 4 * GRAM_BAND_ROWS;

function clearBand(address: usize): void {
  v128.store(address, f32x4.splat(0));
  v128.store(address, f32x4.splat(0), 16);
}

/** Writes the rows `first` to `end` as lanes[column][row − first]. Columns that none of them has are left as they are. */
function scatterBand(rows: LinearRowsStruct, first: i32, end: i32, lanes: usize): void {
  for (let entry = getRowStart(rows, first); entry < getRowStart(rows, end); entry++)
    clearBand(lanes + BAND_BYTES * loadAt<u32>(rows.indices, entry));
  for (let row = first; row < end; row++) {
    // A row's last entry is the intercept's.
    for (let entry = getRowStart(rows, row); entry < getRowStart(rows, row + 1) - 1; entry++) {
      const column = lanes + BAND_BYTES * loadAt<u32>(rows.indices, entry);
      storeAt<f32>(column, row - first, <f32>getEntryValue(rows.values, entry));
    }
  }
}

/** Replaces each float64 value of the transpose by the offset of its row's sums and a float32, which load together. */
export function compactColumns(columns: LinearRowsStruct, entryCount: i32): void {
  for (let entry = 0; entry < entryCount; entry++) {
    const address = columns.values + 8 * <usize>entry;
    store<f32>(address, <f32>load<f64>(address), 4);
    store<u32>(address, BAND_BYTES * loadAt<u32>(columns.indices, entry));
  }
}

/** sums[row] += X[row][column]·(low, high), for the rows before `end`. */
function addColumn(
  sums: usize,
  columns: LinearRowsStruct,
  column: i32,
  end: i32,
  low: v128,
  high: v128,
): void {
  const last = columns.values + 8 * <usize>getRowStart(columns, column + 1);
  const endOffset: u32 = BAND_BYTES * end;
  for (let entry = columns.values + 8 * <usize>getRowStart(columns, column); entry < last; entry += 8) {
    const offset = load<u32>(entry);
    if (offset >= endOffset) return;
    const value = v128.load32_splat(entry, 4);
    const sum = sums + offset;
    v128.store(sum, multiplyAdd<f32>(value, low, v128.load(sum)));
    v128.store(sum, multiplyAdd<f32>(value, high, v128.load(sum, 16)), 16);
  }
}

/** sums[row][lane] += (row)·(row first + lane), for the rows before `end`. */
function addSparseBand(
  rows: LinearRowsStruct,
  columns: LinearRowsStruct,
  first: i32,
  end: i32,
  sums: usize,
  lanes: usize,
): void {
  scatterBand(rows, first, end, lanes);
  for (let entry = getRowStart(rows, first); entry < getRowStart(rows, end); entry++) {
    const column = loadAt<i32>(rows.indices, entry);
    const address = lanes + BAND_BYTES * <usize>column;
    const low = v128.load(address);
    const high = v128.load(address, 16);
    if (v128.any_true(v128.or(low, high))) addColumn(sums, columns, column, end, low, high);
    clearBand(address);
  }
}

function writeDenseBand(rows: LinearRowsStruct, first: i32, end: i32, sums: usize): void {
  const tail = rows.width - 4;
  for (let row = 0; row < end; row++) {
    for (let other = first; other < end; other++) {
      const a = getDenseRow(rows, row);
      const b = getDenseRow(rows, other);
      let product = dot(a, b, tail);
      for (let column = tail; column < rows.width - 1; column++)
        product += loadAt<f64>(a, column) * loadAt<f64>(b, column);
      storeAt<f32>(sums, GRAM_BAND_ROWS * row + other - first, <f32>product);
    }
  }
}

/**
 * Writes each band's rows and columns up to its diagonal block. The matrix has `size` rows and columns, a multiple of
 * GRAM_BAND_ROWS, with zeros past `count`. Only sparse rows need their transpose, `columns`, after `compactColumns`.
 * The scratch takes BAND_BYTES × (size + width).
 */
export function computeGramBands(
  from: i32,
  to: i32,
  scratch: usize,
  rows: LinearRowsStruct,
  columns: LinearRowsStruct,
  count: i32,
  size: i32,
  gram: usize,
): void {
  const sums = scratch;
  const lanes = scratch + BAND_BYTES * <usize>size;
  for (let first = GRAM_BAND_ROWS * from; first < GRAM_BAND_ROWS * to; first += GRAM_BAND_ROWS) {
    const end = min(count, first + GRAM_BAND_ROWS);
    memory.fill(sums, 0, BAND_BYTES * <usize>(first + GRAM_BAND_ROWS));
    if (rows.isSparse) addSparseBand(rows, columns, first, end, sums, lanes);
    else writeDenseBand(rows, first, end, sums);
    for (let row = 0; row < first + GRAM_BAND_ROWS; row++) {
      const sum = sums + BAND_BYTES * <usize>row;
      const target = gram + 4 * <usize>(row * size + first);
      v128.store(target, v128.load(sum));
      v128.store(target, v128.load(sum, 16), 16);
    }
    for (let lane = 0; lane < GRAM_BAND_ROWS; lane++) {
      const target = gram + 4 * <usize>((first + lane) * size);
      for (let row = 0; row < first; row++)
        storeAt<f32>(target, row, loadAt<f32>(sums, GRAM_BAND_ROWS * row + lane));
    }
  }
}

/** The expected calls of `addColumn`'s body for the whole matrix, if the rows are in random order. */
export function estimateGramSteps(columns: LinearRowsStruct, columnCount: i32): f64 {
  const rowCount = <f64>columns.width;
  let steps: f64 = 0;
  for (let column = 0; column < columnCount; column++) {
    const entryCount = <f64>(getRowStart(columns, column + 1) - getRowStart(columns, column));
    // The probability that a band lacks the column.
    let absence = 1 - entryCount / rowCount;
    for (let power = 1; power < GRAM_BAND_ROWS; power *= 2) absence *= absence;
    steps += ((entryCount / 2) * (1 - absence) * rowCount) / GRAM_BAND_ROWS;
  }
  return steps;
}
