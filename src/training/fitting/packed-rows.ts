// The training rows, packed once for all the batches of a fit.
import { gatherIndices } from '../../core/arrays.ts';
import { type Matrix } from '../../core/matrix.ts';
import type { CooperativeScheduler } from '../../core/scheduler.ts';
import { listEncodings, type RowEncoding } from '../../kernels/backends/wasm/encoding.ts';
import { estimateKernelCosts, type KernelCosts } from '../../kernels/backends/wasm/packed-kernel.ts';
import {
  createOverflowError,
  type PackedRows,
  RowPacker,
  StagedEncoding,
} from '../../kernels/backends/wasm/packing.ts';
import { type RowStager, WasmKernelProvider } from '../../kernels/backends/wasm/provider.ts';
import { copyPackedRows, selectPackedRows } from '../../kernels/backends/wasm/select-rows.ts';
import type { Kernel, Precision } from '../../kernels/kernel.ts';
import { withArena } from '../../runtime/arena-pool.ts';
import { createSharedArray } from '../../runtime/share-arrays.ts';
import type { KernelFitSettings, KernelRows } from './kernel-batch.ts';

export interface PackedTrainingRows {
  readonly encoding: RowEncoding;
  readonly rows: PackedRows;
  readonly originals: Int32Array;
  readonly costs: KernelCosts;
  readonly roundoffs: Float64Array;
}

/** Packs the rows in the first encoding that they all fit. The solver reuses the arena, so no page is touched in vain. */
export function packInFirstEncoding(
  encodings: Iterable<RowEncoding>,
  matrix: Matrix,
  scheduler: CooperativeScheduler,
): Promise<PackedTrainingRows | undefined> {
  return withArena(async (arena) => {
    const roundoffs = arena.allocate(Float64Array, matrix.rows);
    for (const encoding of encodings) {
      using _scope = arena.openScope();
      const packer = new RowPacker(new StagedEncoding(arena, encoding), matrix, roundoffs);
      while (packer.rejectedCount === 0 && packer.packNext())
        if (scheduler.isYieldDue) await scheduler.yieldIfDue();
      if (packer.rejectedCount > 0) continue;
      return {
        encoding,
        rows: await copyPackedRows(packer.packed, createSharedArray, scheduler),
        originals: packer.originals.slice(),
        costs: estimateKernelCosts(packer),
        roundoffs: roundoffs.slice(),
      };
    }
    return undefined;
  }, scheduler);
}

export async function packRows(
  kernel: Kernel,
  matrix: Matrix,
  precision: Precision,
  scheduler: CooperativeScheduler,
): Promise<PackedTrainingRows> {
  const packed = await packInFirstEncoding(listEncodings(kernel, matrix, precision), matrix, scheduler);
  if (!packed) throw createOverflowError();
  return packed;
}

export function createPackedKernelRows(
  { encoding, rows, originals, costs, roundoffs }: PackedTrainingRows,
  settings: KernelFitSettings,
): KernelRows {
  return {
    originals,
    roundoffs,
    createProvider: async (arena, ids) => {
      const { packed, packedRows } = await selectPackedRows(rows, ids, arena, settings.scheduler);
      const stager: RowStager = {
        stage: (indices) => ({ packed, packedRows: gatherIndices(packedRows, indices) }),
      };
      return new WasmKernelProvider(arena, encoding, stager, costs, settings);
    },
  };
}
