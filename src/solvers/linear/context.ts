import type { CooperativeScheduler } from '../../core/scheduler.ts';
import type { Resources } from '../../runtime/jobs.ts';
import { ParallelFor } from '../../runtime/parallel-for.ts';
import { withArena } from '../../runtime/arena-pool.ts';
import type { WasmArena } from '../../runtime/wasm-arena.ts';
import { binary, type Loops } from '../../simd/generated/linear.ts';

/** Runs the loops of src/simd/linear. Every array that is passed to them must be allocated in `arena`. */
export interface LinearSolverContext {
  readonly arena: WasmArena;
  readonly parallelFor: ParallelFor<Loops>;
  readonly loops: Loops;
  readonly scheduler: CooperativeScheduler;
}

export function withSolverContext<T>(
  { threads, scheduler }: Resources,
  work: (context: LinearSolverContext) => Promise<T>,
  scratchBytes?: number,
): Promise<T> {
  return withArena(async (arena) => {
    const parallelFor = new ParallelFor(arena, binary, threads, scratchBytes);
    try {
      return await work({ arena, parallelFor, loops: parallelFor.loops, scheduler });
    } finally {
      parallelFor.releaseWorkers();
    }
  }, scheduler);
}

/** An arena array of zeros. `fill` on a shared array stores one element at a time, and is several times slower. */
export function allocateZeros({ arena, loops }: LinearSolverContext, length: number): Float64Array {
  const array = arena.allocate(Float64Array, length);
  loops.clear(array.byteOffset, length);
  return array;
}
