import { allocateZeros, type LinearSolverContext } from './context.ts';
import { type LinearRows, type PackingOptions, packRows, padLength, storeAddresses } from './pack.ts';
import type { RowBlock } from './staging.ts';
import { type PackedColumns, transpose } from './transpose.ts';
import { ROW_NS } from './tuning.ts';

/** The most vectors for `multiplyAll`: `LANES` in src/simd/linear/rows.ts. */
export const MAX_SHARED_VECTORS = 8;

/** Runs a loop on a vector whose intercept is 0 meanwhile. */
function reduceWeights(vector: Float64Array, loop: (address: number, width: number) => number): number {
  const last = vector.length - 1;
  const intercept = vector[last];
  vector[last] = 0;
  const result = loop(vector.byteOffset, vector.length);
  vector[last] = intercept;
  return result;
}

/** The design matrix X: packed rows, and products with any list of them. */
export class DesignMatrix {
  readonly context: LinearSolverContext;
  readonly rows: LinearRows;
  /** The indices 0 to count − 1. */
  readonly allRows: Int32Array;
  /** The estimated time to read one row. */
  readonly rowNs: number;
  /** Present after `prepareTranspose`. */
  transpose: PackedColumns | undefined;
  readonly #blocks: readonly RowBlock[];

  static async create(
    context: LinearSolverContext,
    blocks: readonly RowBlock[],
    options?: PackingOptions,
  ): Promise<DesignMatrix> {
    return new DesignMatrix(context, blocks, await packRows(context, blocks, options));
  }

  private constructor(context: LinearSolverContext, blocks: readonly RowBlock[], rows: LinearRows) {
    this.#blocks = blocks;
    this.context = context;
    this.rows = rows;
    this.allRows = context.arena.allocate(Int32Array, rows.count);
    context.loops.fillRange(this.allRows.byteOffset, rows.count);
    this.rowNs =
      ROW_NS.base + ((rows.isDense ? ROW_NS.denseEntry : ROW_NS.sparseEntry) * rows.entryCount) / rows.count;
  }

  /** For sparse rows. Call it in the arena scope in which the matrix was created. */
  async prepareTranspose(): Promise<void> {
    this.transpose ??= await transpose(this.context, this.rows);
  }

  /** The same rows on some of the matrix's columns. */
  selectColumns(isSelected: Uint8Array): Promise<DesignMatrix> {
    return DesignMatrix.create(this.context, this.#blocks, { isSelected });
  }

  /** Zeros, one for each packed column. */
  allocatePerColumn(): Float64Array {
    return allocateZeros(this.context, this.rows.width);
  }

  /** Zeros, one for each row and some of padding, so that loops can take several rows at a time. */
  allocatePerRow(): Float64Array {
    return allocateZeros(this.context, padLength(this.rows.count + 1));
  }

  /** An uninitialized list of row indices. */
  allocateIndices(): Int32Array {
    return this.context.arena.allocate(Int32Array, this.rows.count + 1);
  }

  /** Sets the weights of a packed vector from those of the matrix's columns. */
  packNormal(normal: Float64Array, vector: Float64Array): void {
    const { arena, loops } = this.context;
    const { byteOffset, length } = this.rows.sourceColumns;
    using _scope = arena.openScope();
    loops.gatherValues(vector.byteOffset, arena.copy(Float64Array, normal).byteOffset, byteOffset, length);
  }

  /** The weights of a packed vector, for each of the matrix's columns, in `target`. */
  unpackNormal(
    vector: Float64Array,
    target: Float64Array = new Float64Array(this.rows.columns),
  ): Float64Array {
    const { context, rows } = this;
    const { byteOffset, length } = rows.sourceColumns;
    using _scope = context.arena.openScope();
    const normal = allocateZeros(context, rows.columns);
    context.loops.scatterValues(normal.byteOffset, vector.byteOffset, byteOffset, length);
    target.set(normal);
    return target;
  }

  dot(a: Float64Array, b: Float64Array): number {
    return this.context.loops.dot(a.byteOffset, b.byteOffset, this.rows.width);
  }

  /** ‖w‖², ‖w‖₁ and ‖w‖∞, where w is the vector without its last element, the intercept. */
  computeSquaredNorm(vector: Float64Array): number {
    return reduceWeights(vector, (address, width) => this.context.loops.dot(address, address, width));
  }

  sumMagnitudes(vector: Float64Array): number {
    return reduceWeights(vector, this.context.loops.sumMagnitudes);
  }

  findMaxMagnitude(vector: Float64Array): number {
    return reduceWeights(vector, this.context.loops.findMaxMagnitude);
  }

  /** For arena arrays of an even length. `set` on shared memory is several times slower. */
  copy(target: Float64Array, source: Float64Array): void {
    this.context.loops.scaleAndShift(target.byteOffset, 1, source.byteOffset, 0, source.length);
  }

  /** target += scale·source */
  addScaled(target: Float64Array, scale: number, source: Float64Array): void {
    this.context.loops.addScaled(target.byteOffset, scale, source.byteOffset, this.rows.width);
  }

  /** products[k] = (row list[k])·vector */
  multiply(list: Int32Array, vector: Float64Array, products: Float64Array): Promise<void> {
    return this.context.parallelFor.run(
      {
        loop: 'multiply',
        arguments: [this.rows.address, list.byteOffset, vector.byteOffset, products.byteOffset],
        items: list.length,
        itemNs: this.rowNs,
      },
      this.context.scheduler,
    );
  }

  /** products[m] = X·vectors[m], with the bits of `multiply`. One pass over the rows serves all vectors. */
  async multiplyAll(vectors: readonly Float64Array[], products: readonly Float64Array[]): Promise<void> {
    const { context, rows } = this;
    const { arena, loops, parallelFor, scheduler } = context;
    const count = vectors.length;
    if (count === 1) await this.multiply(this.allRows, vectors[0], products[0]);
    if (count <= 1) return;
    using _scope = arena.openScope();
    const [vectorList, productList] = [storeAddresses(arena, vectors), storeAddresses(arena, products)];
    const interleaved = arena.reserve(8 * MAX_SHARED_VECTORS * rows.width);
    if (!rows.isDense) loops.interleave(interleaved, vectorList, count, rows.width);
    await parallelFor.run(
      {
        loop: 'multiplyInterleaved',
        arguments: [rows.address, vectorList, interleaved, productList, count],
        items: rows.count,
        itemNs: this.rowNs * (rows.isDense ? count : 3),
      },
      scheduler,
    );
  }

  /** sum += Σ scales[k]·(row list[k]) */
  accumulate(list: Int32Array, scales: Float64Array, sum: Float64Array): Promise<void> {
    return this.forEachRange(list.length, (from, to) =>
      this.context.loops.accumulate(
        from,
        to,
        this.rows.address,
        list.byteOffset,
        scales.byteOffset,
        sum.byteOffset,
      ),
    );
  }

  /** sum += Σ weights[row]·(the row's squared entries), over the listed rows. */
  accumulateSquares(list: Int32Array, weights: Float64Array, sum: Float64Array): Promise<void> {
    return this.forEachRange(list.length, (from, to) =>
      this.context.loops.accumulateSquares(
        from,
        to,
        this.rows.address,
        list.byteOffset,
        weights.byteOffset,
        sum.byteOffset,
      ),
    );
  }

  /** Visits `count` rows in order, on this thread. */
  forEachRange(count: number, visit: (from: number, to: number) => void): Promise<void> {
    return this.context.scheduler.forEachRange(count, this.rowNs, visit);
  }
}
