// The interface between the kernel solver and the backends.
import type { ArrayType, WasmArena } from '../runtime/wasm-arena.ts';
import type { ShardedRows } from './sharded-rows.ts';

/** Rows of the kernel matrix to compute, or to reuse. */
export interface RowBatch {
  readonly ids: Int32Array;
  /** If given, Σ weights[p]·K(p, j) is added to totals[j]. */
  readonly weights?: Float64Array;
  /** For each row, the address of its row of values, or 0 if the row is not kept. */
  readonly targets?: Uint32Array;
  /** For each row, whether its target already holds the values. */
  readonly ready?: Uint8Array;
  /** If given, only this many of the first columns are needed. */
  readonly columnCount?: number;
}

export interface KernelColumns {
  /** `totals` and the targets lie in the arena, and have room for whole panels. */
  computeKernelRows(batch: RowBatch, totals?: Float64Array): Promise<void>;
}

/** Kernel values among the rows of one batch. A value has the same bits however it is asked for. */
export interface KernelMatrixProvider {
  readonly arena: WasmArena;
  readonly valueBytes: 4 | 8;
  /** The estimated time for one value. */
  readonly valueNs: number;
  /** Where large active sets keep their sums, instead of `arena`. */
  readonly shards?: ShardedRows;
  /** Values computed so far. */
  readonly evaluations: number;
  /** Prepares some rows as columns of the kernel matrix. They last until the arena's current scope ends. */
  prepareColumns(ids: Int32Array): Promise<KernelColumns>;
  close(): void;
}

/** The array for a provider's `valueBytes`. */
export function getFloatArrayType(valueBytes: number): ArrayType<Float32Array | Float64Array> {
  return valueBytes === 8 ? Float64Array : Float32Array;
}
