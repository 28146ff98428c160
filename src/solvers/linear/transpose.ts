import type { LinearSolverContext } from './context.ts';
import { type LinearRows, storeAddresses } from './pack.ts';

/** Sparse packed rows as compressed sparse columns, in the arena. */
export interface PackedColumns {
  /** The address of a `Rows` whose rows are the columns. */
  readonly address: number;
  /** [width + 1] */
  readonly offsets: Int32Array;
}

/** A counting sort of the entries by column. */
export async function transpose(
  { arena, loops, scheduler }: LinearSolverContext,
  packed: LinearRows,
): Promise<PackedColumns> {
  const { count, width, entryCount, address: rows } = packed;
  // Column j is counted at j + 2. After the prefix sum, j + 1 holds its start, which scattering advances to its end.
  const offsets = arena.allocate(Int32Array, width + 2).fill(0);
  const address = storeAddresses(arena, [
    arena.reserve(8 * entryCount),
    arena.reserve(4 * entryCount),
    offsets,
    count,
    1,
  ]);
  await scheduler.forEachRange(count, entryCount / count, (from, to) =>
    loops.countColumnEntries(from, to, rows, offsets.byteOffset + 8),
  );
  loops.accumulateCounts(offsets.byteOffset, width + 1);
  await scheduler.forEachRange(count, entryCount / count, (from, to) =>
    loops.scatterRows(from, to, rows, address),
  );
  return { address, offsets };
}
