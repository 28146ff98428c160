import { gatherIndices } from '../../../core/arrays.ts';
import type { CooperativeScheduler } from '../../../core/scheduler.ts';
import { binary } from '../../../simd/generated/tiles.ts';
import { GROUP, PANEL } from '../../../simd/codes.ts';
import {
  getFloatArrayType,
  type KernelColumns,
  type KernelMatrixProvider,
  type RowBatch,
} from '../../provider.ts';
import type { WasmArena } from '../../../runtime/wasm-arena.ts';

export interface KernelLookup extends Pick<KernelMatrixProvider, 'valueBytes' | 'valueNs'> {
  /** The most values to ask for between two reads of the clock. */
  readonly valuesPerSlice: number;
  /** Sets values[j] = K(id, columns[j]), for j from `from` to `to`. Both arrays lie in the arena, and are padded with 0. */
  fill(values: Float32Array | Float64Array, id: number, columns: Int32Array, from: number, to: number): void;
}

/** Kernel values that JavaScript supplies: from a stored matrix, or the caller's function. */
export class LookupKernelProvider implements KernelMatrixProvider {
  readonly arena: WasmArena;
  readonly valueBytes: 4 | 8;
  readonly valueNs: number;
  evaluations = 0;
  readonly #lookup: KernelLookup;
  readonly #ids: Int32Array;
  readonly #scheduler: CooperativeScheduler;

  /** `ids` are the rows of the lookup that this provider covers. */
  constructor(arena: WasmArena, lookup: KernelLookup, ids: Int32Array, scheduler: CooperativeScheduler) {
    this.arena = arena;
    this.valueBytes = lookup.valueBytes;
    this.valueNs = lookup.valueNs;
    this.#lookup = lookup;
    this.#ids = ids;
    this.#scheduler = scheduler;
  }

  async prepareColumns(ids: Int32Array): Promise<KernelColumns> {
    const padded = this.arena.allocate(Int32Array, ids.length + PANEL).fill(0, ids.length);
    padded.set(gatherIndices(this.#ids, ids));
    const columns = padded.subarray(0, ids.length);
    return { computeKernelRows: (batch, totals) => this.#computeRows(columns, batch, totals) };
  }

  close(): void {}

  async #computeRows(
    columns: Int32Array,
    { ids, weights, targets, ready }: RowBatch,
    totals?: Float64Array,
  ): Promise<void> {
    const { arena, valueBytes } = this;
    const { fill, valuesPerSlice } = this.#lookup;
    using _scope = arena.openScope();
    const panels = Math.ceil(columns.length / PANEL);
    const rowBytes = panels * PANEL * valueBytes;
    const scratchRows = arena.reserve(GROUP * rowBytes);
    const addresses = arena.allocate(Uint32Array, GROUP);
    const factors = arena.allocate(getFloatArrayType(valueBytes), GROUP);
    const { buffer } = arena.memory;
    let uncheckedCount = 0;
    for (let first = 0; first < ids.length; first += GROUP) {
      const count = Math.min(GROUP, ids.length - first);
      for (let p = first; p < first + count; p++) {
        const address = (addresses[p - first] = targets?.[p] || scratchRows + (p - first) * rowBytes);
        factors[p - first] = weights ? weights[p] : 0;
        if (ready?.[p]) continue;
        const values = new (getFloatArrayType(valueBytes))(buffer, address, panels * PANEL).fill(
          0,
          columns.length,
        );
        for (let from = 0; from < columns.length; from += valuesPerSlice) {
          const to = Math.min(columns.length, from + valuesPerSlice);
          fill(values, this.#ids[ids[p]], columns, from, to);
          if ((uncheckedCount += to - from) < valuesPerSlice) continue;
          uncheckedCount = 0;
          if (this.#scheduler.isYieldDue) await this.#scheduler.yieldIfDue();
        }
        this.evaluations += columns.length;
      }
      if (!totals) continue;
      const sums = [count, factors.byteOffset, totals.byteOffset] as const;
      arena.getLoops(binary).addStoredRows(0, panels, 0, valueBytes, addresses.byteOffset, ...sums);
    }
  }
}
