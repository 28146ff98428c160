// A whole kernel matrix, for class pairs that between them would compute it several times.
import { range } from '../../../core/matrix.ts';
import type { CooperativeScheduler } from '../../../core/scheduler.ts';
import { MAX_BATCH_ROWS, PANEL } from '../../../simd/codes.ts';
import { getFloatArrayType, type KernelMatrixProvider } from '../../provider.ts';

/** Rows that are computed together, each up to the last one's diagonal. Fewer would read the columns too often. */
const BAND_ROWS = MAX_BATCH_ROWS / 4;

/** The lower triangle. K(a, b) is values[offsets[a] + b], for b ≤ a. */
export interface GramMatrix {
  readonly values: Float32Array | Float64Array;
  readonly offsets: Int32Array;
}

/** Whole panels, and a cache line that keeps the rows in different cache sets. */
export function getPaddedLength(columnCount: number): number {
  return Math.ceil(columnCount / PANEL) * PANEL + 16;
}

export function countGramValues(rowCount: number): number {
  return Math.ceil((rowCount * (getPaddedLength(rowCount + BAND_ROWS) + 2 * PANEL)) / 2);
}

/** The result lies in the provider's arena. It is undefined if the deadline passes first. */
export async function computeGram(
  provider: KernelMatrixProvider,
  rowCount: number,
  scheduler: CooperativeScheduler,
): Promise<GramMatrix | undefined> {
  const { arena, valueBytes } = provider;
  const values = arena.allocate(getFloatArrayType(valueBytes), countGramValues(rowCount));
  const offsets = new Int32Array(rowCount);
  const targets = new Uint32Array(BAND_ROWS);
  const all = range(rowCount);
  using _scope = arena.openScope();
  const columns = await provider.prepareColumns(all);
  for (let first = 0, offset = 0; first < rowCount; first += BAND_ROWS) {
    if (scheduler.isExpired) return undefined;
    const last = Math.min(rowCount, first + BAND_ROWS);
    for (let row = first; row < last; row++, offset += getPaddedLength(last)) {
      offsets[row] = offset;
      targets[row - first] = values.byteOffset + valueBytes * offset;
    }
    await columns.computeKernelRows({ ids: all.subarray(first, last), targets, columnCount: last });
  }
  return { values, offsets };
}
