import { checkLimit } from '../core/limits.ts';
import type { Matrix } from '../core/matrix.ts';

const MAX_GROWTH = 16;
const HEADROOM = 1.2;

/** Writes a dense or a sparse matrix row by row, with each row's columns in ascending order. */
export class MatrixBuilder {
  #values: Float64Array;
  #indices: Int32Array;
  /** The values that are written. In a dense matrix, those of the completed rows. */
  #size = 0;
  readonly #rows: number;
  readonly #columns: number;
  readonly #offsets?: Int32Array;
  readonly #fixedEntryCount: number;
  #row = 0;

  /** A sparse matrix has room for `sparseEntryCount` entries in each row. */
  constructor(rows: number, columns: number, sparseEntryCount?: number) {
    const isSparse = sparseEntryCount !== undefined;
    const capacity = rows * (sparseEntryCount ?? columns);
    checkLimit('values', capacity, 'The encoded rows have');
    this.#values = new Float64Array(capacity);
    this.#indices = new Int32Array(isSparse ? capacity : 0);
    this.#rows = rows;
    this.#columns = columns;
    this.#offsets = isSparse ? new Int32Array(rows + 1) : undefined;
    this.#fixedEntryCount = sparseEntryCount ?? 0;
  }

  append(column: number, value: number): void {
    if (!this.#offsets) this.#values[this.#size + column] = value;
    else {
      this.#indices[this.#size] = column;
      this.#values[this.#size++] = value;
    }
  }

  /** Appends entries that the constructor made no room for, to the current row of a sparse matrix. */
  appendEntries(indices: Int32Array, values: Float64Array): void {
    this.#reserve(indices.length);
    this.#indices.set(indices, this.#size);
    this.#values.set(values, this.#size);
    this.#size += indices.length;
  }

  #reserve(entryCount: number): void {
    const required = this.#size + entryCount + this.#fixedEntryCount * (this.#rows - this.#row);
    if (required <= this.#values.length) return;
    checkLimit('values', required, 'The encoded rows have at least');
    // Extrapolating from the rows so far avoids a late copy, which would double the peak memory.
    const growth = Math.min(MAX_GROWTH, (HEADROOM * this.#rows) / (this.#row + 1));
    const capacity = required + Math.ceil((growth - 1) * (this.#size + entryCount));
    const [values, indices] = [new Float64Array(capacity), new Int32Array(capacity)];
    values.set(this.#values.subarray(0, this.#size));
    indices.set(this.#indices.subarray(0, this.#size));
    [this.#values, this.#indices] = [values, indices];
  }

  endRow(): void {
    this.#row++;
    if (this.#offsets) this.#offsets[this.#row] = this.#size;
    else this.#size += this.#columns;
  }

  finish(): Matrix {
    const size = this.#size;
    const dense = { values: this.#values.subarray(0, size), rows: this.#rows, columns: this.#columns };
    const offsets = this.#offsets;
    return offsets ? { ...dense, indices: this.#indices.subarray(0, size), offsets } : dense;
  }
}
