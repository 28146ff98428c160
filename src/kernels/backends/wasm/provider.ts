import type { CooperativeScheduler } from '../../../core/scheduler.ts';
import type { RowEncoding } from './encoding.ts';
import { binary, type Loops } from '../../../simd/generated/tiles.ts';
import { type KernelCosts, PackedKernel, STRUCTURE_BYTES } from './packed-kernel.ts';
import type { PackedRows } from './packing.ts';
import type { RowSelection } from './select-rows.ts';
import { MAX_BATCH_ROWS, PANEL } from '../../../simd/codes.ts';
import { ParallelFor } from '../../../runtime/parallel-for.ts';
import type { Resources } from '../../../runtime/jobs.ts';
import {
  getFloatArrayType,
  type KernelColumns,
  type KernelMatrixProvider,
  type RowBatch,
} from '../../provider.ts';
import { STORED_VALUE_NS } from '../../tuning.ts';
import type { WasmArena } from '../../../runtime/wasm-arena.ts';

/** Supplies packed rows in the provider's arena. */
export interface RowStager {
  /** They last at least until the arena's current scope ends. */
  stage(ids: Int32Array): RowSelection | Promise<RowSelection>;
  /** If staging takes memory: how many rows to stage at a time, in whole panels. */
  readonly chunkSize?: number;
}

function countRareEntries({ offsets }: PackedRows, row: number): number {
  return offsets[2 * row + 2] - offsets[2 * row + 1];
}

/** A built-in kernel on packed rows. */
export class WasmKernelProvider implements KernelMatrixProvider {
  readonly arena: WasmArena;
  readonly valueBytes: 4 | 8;
  readonly valueNs: number;
  #evaluations = 0;
  readonly #kernel: PackedKernel;
  readonly #costs: KernelCosts;
  readonly #stager: RowStager;
  readonly #parallelFor: ParallelFor<Loops>;
  readonly #scheduler: CooperativeScheduler;
  /** The batch that the loops read: its descriptor, and [MAX_BATCH_ROWS] arrays in the arena. */
  readonly #staged: { address: number; weights: Float32Array | Float64Array } & Omit<
    Required<RowBatch>,
    'weights' | 'columnCount'
  >;

  constructor(
    arena: WasmArena,
    encoding: RowEncoding,
    stager: RowStager,
    costs: KernelCosts,
    resources: Resources,
  ) {
    const kernel = (this.#kernel = new PackedKernel(arena, encoding, costs.hasRare));
    this.arena = arena;
    this.valueBytes = kernel.valueBytes;
    this.valueNs = costs.valueNs;
    this.#costs = costs;
    this.#stager = stager;
    const scratchBytes = kernel.loops.getStripScratchBytes(kernel.address, MAX_BATCH_ROWS);
    this.#parallelFor = new ParallelFor(arena, binary, resources.threads, scratchBytes);
    this.#scheduler = resources.scheduler;
    this.#staged = {
      address: arena.reserve(STRUCTURE_BYTES),
      ids: arena.allocate(Int32Array, MAX_BATCH_ROWS),
      weights: arena.allocate(getFloatArrayType(kernel.valueBytes), MAX_BATCH_ROWS),
      targets: arena.allocate(Uint32Array, MAX_BATCH_ROWS),
      ready: arena.allocate(Uint8Array, MAX_BATCH_ROWS),
    };
  }

  get evaluations(): number {
    return this.#evaluations;
  }

  /** The ids of later batches are those of `batchStager`. */
  async prepareColumns(ids: Int32Array, batchStager = this.#stager): Promise<KernelColumns> {
    const address = await this.#fillPanels(ids);
    return {
      computeKernelRows: async (batch, totals) => {
        for (let first = 0; first < batch.ids.length; first += MAX_BATCH_ROWS) {
          await this.#computeRows(
            address,
            batch.columnCount ?? ids.length,
            batch,
            batchStager,
            first,
            totals,
          );
        }
      },
    };
  }

  close(): void {
    this.#parallelFor.releaseWorkers();
  }

  /** Returns the address of the columns' descriptor. */
  async #fillPanels(ids: Int32Array): Promise<number> {
    const kernel = this.#kernel;
    const panels = kernel.reservePanels(ids.length);
    const fillRange = async (from: number, to: number): Promise<number> => {
      const { packed, packedRows } = await this.#stager.stage(ids.subarray(from, to));
      const { address, fill } = kernel.describeColumns(kernel.describeRows(packed), packedRows, panels, from);
      await this.#parallelFor.run(fill, this.#scheduler);
      return address;
    };
    const { chunkSize } = this.#stager;
    // The loops read rare entries from the rows, which must then stay.
    if (!chunkSize || this.#costs.hasRare) return fillRange(0, ids.length);
    for (let from = 0; from < ids.length; from += chunkSize) {
      using _scope = this.arena.openScope();
      await fillRange(from, from + chunkSize);
    }
    return kernel.describeColumns(0, ids, panels).address;
  }

  /** Returns how many of the rows are not ready. */
  #stageBatch(batch: RowBatch, first: number, count: number): number {
    const { weights, targets, ready } = this.#staged;
    let missingCount = 0;
    for (let p = 0; p < count; p++) {
      weights[p] = batch.weights ? batch.weights[first + p] : 0;
      targets[p] = batch.targets ? batch.targets[first + p] : 0;
      ready[p] = batch.ready ? batch.ready[first + p] : 0;
      missingCount += 1 - ready[p];
    }
    return missingCount;
  }

  async #computeRows(
    columns: number,
    width: number,
    batch: RowBatch,
    stager: RowStager,
    first: number,
    totals?: Float64Array,
  ): Promise<void> {
    const { arena } = this;
    const { loops, address: kernel } = this.#kernel;
    const { address, ids, weights, targets, ready } = this.#staged;
    const count = Math.min(MAX_BATCH_ROWS, batch.ids.length - first);
    const missingCount = this.#stageBatch(batch, first, count);
    this.#evaluations += missingCount * width;
    const sums = [totals ? weights.byteOffset : 0, totals?.byteOffset ?? 0] as const;
    const items = Math.ceil(width / PANEL);
    const storedNs = PANEL * count * STORED_VALUE_NS;
    if (missingCount === 0) {
      if (!totals) return;
      const stored = [this.valueBytes, targets.byteOffset, count] as const;
      return this.#parallelFor.run(
        { loop: 'addStoredRows', arguments: [...stored, ...sums], items, itemNs: storedNs },
        this.#scheduler,
      );
    }
    using _scope = arena.openScope();
    const { packed, packedRows } = await stager.stage(batch.ids.subarray(first, first + count));
    ids.set(packedRows);
    const rows = this.#kernel.describeRows(packed);
    loops.describeRowBatch(address, rows, ids.byteOffset, count, targets.byteOffset, ready.byteOffset);
    if (this.#costs.hasRare) {
      const rareCount = packedRows.reduce((total, row) => total + countRareEntries(packed, row), 0);
      loops.indexRareEntries(kernel, address, arena.reserve(loops.getIndexBytes(rareCount)));
    }
    const itemNs = storedNs + PANEL * (missingCount * this.valueNs + this.#costs.lookupNs);
    await this.#parallelFor.run(
      { loop: 'computeKernelRows', arguments: [kernel, columns, address, ...sums], items, itemNs },
      this.#scheduler,
    );
  }
}
