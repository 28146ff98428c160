// The Gram matrix lies in another WebAssembly memory than a batch's arena, so the batch's submatrix is copied there
// first. It keeps the Gram matrix's order, in which the rows of a class are adjacent.
import type { CooperativeScheduler } from '../../../core/scheduler.ts';
import type { WasmArena } from '../../../runtime/wasm-arena.ts';
import { getFloatArrayType } from '../../provider.ts';
import { binary } from '../../../simd/generated/smo.ts';
import { getPaddedLength, type GramMatrix } from './gram.ts';
import { type KernelLookup, LookupKernelProvider } from './lookup-provider.ts';

/** Rows that are copied and mirrored together, while they are in the processor's cache. */
const ROWS_PER_COPY = 32;
const VALUES_PER_SLICE = 2 ** 20;

/** For each of some distinct rows, its index among them in ascending order. */
function findPositions(rows: Int32Array, sortedRows: Int32Array): Int32Array {
  const positions = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    let first = 0;
    for (let count = rows.length; count > 1; count -= count >> 1)
      first += (count >> 1) * +(sortedRows[first + (count >> 1)] <= rows[i]);
    positions[i] = first;
  }
  return positions;
}

/** Copies the rows of the submatrix from `from` to `to`, each up to the diagonal. */
function copyRows(
  { values, offsets }: GramMatrix,
  sortedRows: Int32Array,
  from: number,
  to: number,
  submatrix: GramMatrix['values'],
): void {
  const stride = getPaddedLength(sortedRows.length) | 0;
  for (let position = from; position < to; position++) {
    const source = offsets[sortedRows[position]];
    const target = position * stride;
    for (let j = 0; j <= position; j++) submatrix[target + j] = values[source + sortedRows[j]];
  }
}

export function countSubmatrixValues(rowCount: number): number {
  return getPaddedLength(rowCount) ** 2;
}

/** `gramRows` are distinct. `valueNs` steers the solver, so it must stay that of computing a value. */
export async function createGramProvider(
  arena: WasmArena,
  gram: GramMatrix,
  gramRows: Int32Array,
  valueNs: number,
  scheduler: CooperativeScheduler,
): Promise<LookupKernelProvider> {
  const loops = arena.getLoops(binary);
  const valueBytes = gram.values.BYTES_PER_ELEMENT as 4 | 8;
  const sorted = gramRows.toSorted();
  const rowCount = gramRows.length;
  const rowBytes = getPaddedLength(rowCount) * valueBytes;
  const submatrix = arena.allocate(getFloatArrayType(valueBytes), countSubmatrixValues(rowCount));
  const address = submatrix.byteOffset;
  for (let from = 0; from < rowCount; from += ROWS_PER_COPY) {
    const to = Math.min(rowCount, from + ROWS_PER_COPY);
    copyRows(gram, sorted, from, to, submatrix);
    loops.mirrorRows(valueBytes, address, from, to, rowBytes);
    if (scheduler.isYieldDue) await scheduler.yieldIfDue();
  }
  const lookup: KernelLookup = {
    valueBytes,
    valueNs,
    valuesPerSlice: VALUES_PER_SLICE,
    // The memory bounds a Gram matrix's rows to far fewer than a slice, so `from` is 0.
    fill: (values, row, columns, _, to) =>
      loops.gatherValues(valueBytes, address + row * rowBytes, columns.byteOffset, to, values.byteOffset),
  };
  return new LookupKernelProvider(arena, lookup, findPositions(gramRows, sorted), scheduler);
}
