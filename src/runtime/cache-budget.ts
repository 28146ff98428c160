// One budget for the kernel caches of all calls and threads. A cache's size changes only the time of a fit.
//
// The usage table is a shared array with one row for each thread, which only that thread writes. Reads are not
// synchronized, so concurrent caches can exceed the budget by what they add in one round.
import { getNodeModule } from './platform.ts';
import { createSharedArray } from './share-arrays.ts';

// The usage table's columns.
const HELD_KB = 0;
const ACTIVE_CACHES = 1;
const LIMIT_KB = 2;
const COLUMN_COUNT = 3;
/** Further threads share rows, which makes the totals too low. */
const ROW_COUNT = 256;
/** The fraction of the budget that a cache gets even if others hold all of it. */
const MIN_SHARE = 1 / 32;

/** The last element of the usage table: the highest offset that any row has had. */
const LAST_OFFSET = ROW_COUNT * COLUMN_COUNT;

/** A thread's row of the usage table. */
export interface UsageRow {
  readonly table: Int32Array;
  readonly offset: number;
}

let ownRow: UsageRow | undefined;
const workerOffsets = new Set<number>();
/** The limits that this thread's running calls have asked for. */
const limitsKb: number[] = [];

let memoryBytes: number | undefined;

/** The machine's memory, or a container's limit. */
function getAvailableMemoryMb(): number {
  // The system call takes a fifth as long as a small fit.
  memoryBytes ??= getNodeModule
    ? Math.min(getNodeModule('node:os').totalmem(), process.constrainedMemory() || Infinity)
    : ((navigator as { deviceMemory?: number }).deviceMemory ?? 4) * 2 ** 30;
  return memoryBytes / 2 ** 20;
}

export function getDefaultMemoryMb(): number {
  return Math.min(2000, getAvailableMemoryMb() / 4);
}

function getOwnRow(): UsageRow {
  return (ownRow ??= { table: createSharedArray(Int32Array, LAST_OFFSET + 1), offset: 0 });
}

export function allocateUsageRow(): UsageRow {
  let offset = COLUMN_COUNT;
  while (workerOffsets.has(offset) && offset < (ROW_COUNT - 1) * COLUMN_COUNT) offset += COLUMN_COUNT;
  workerOffsets.add(offset);
  const { table } = getOwnRow();
  table[LAST_OFFSET] = Math.max(table[LAST_OFFSET], offset);
  return { table, offset };
}

/** For a worker that has stopped. */
export function freeUsageRow({ table, offset }: UsageRow): void {
  table.fill(0, offset, offset + COLUMN_COUNT);
  workerOffsets.delete(offset);
}

/** Inside a worker: shares the budget of the thread that started it. */
export function adoptUsageRow(row: UsageRow): void {
  ownRow = row;
}

function addToOwnRow(column: number, amount: number): void {
  const { table, offset } = getOwnRow();
  table[offset + column] += amount;
}

/** Raises the budget to a call's `memoryMb`, if that is larger. Returns a function that undoes this. */
export function raiseCacheLimit(memoryMb: number): () => void {
  const { table, offset } = getOwnRow();
  const limitKb = Math.min(1000 * memoryMb, 2 ** 31 - 1);
  const publish = (): void => {
    table[offset + LIMIT_KB] = limitsKb.reduce((max, limit) => Math.max(max, limit), 0);
  };
  limitsKb.push(limitKb);
  publish();
  return () => {
    limitsKb.splice(limitsKb.indexOf(limitKb), 1);
    publish();
  };
}

/** The process's budget, the bytes of it that are unallocated (negative if exceeded), and the caches in use. */
export function readCacheBudget(): { limitBytes: number; freeBytes: number; activeCount: number } {
  const { table } = getOwnRow();
  let [limitKb, heldKb, activeCount] = [1000 * getDefaultMemoryMb(), 0, 0];
  for (let offset = 0; offset <= table[LAST_OFFSET]; offset += COLUMN_COUNT) {
    heldKb += table[offset + HELD_KB];
    activeCount += table[offset + ACTIVE_CACHES];
    limitKb = Math.max(limitKb, table[offset + LIMIT_KB]);
  }
  return { limitBytes: 1000 * limitKb, freeBytes: 1000 * (limitKb - heldKb), activeCount };
}

/** One arena's part of the budget. A WebAssembly memory cannot shrink, so it holds its peak until it is freed. */
export class CacheAccount {
  #heldKb = 0;
  #restoreLimit: (() => void) | undefined;

  get heldBytes(): number {
    return 1000 * this.#heldKb;
  }

  /** Counts this cache among those that share the budget, until `deactivate`. */
  activate(budgetBytes: number): void {
    if (this.#restoreLimit) return;
    this.#restoreLimit = raiseCacheLimit(budgetBytes / 1e6);
    addToOwnRow(ACTIVE_CACHES, 1);
  }

  deactivate(): void {
    if (!this.#restoreLimit) return;
    this.#restoreLimit();
    this.#restoreLimit = undefined;
    addToOwnRow(ACTIVE_CACHES, -1);
  }

  /** False if this cache grew before others started, and now holds well over an equal share. */
  isWithinFairShare(): boolean {
    const { limitBytes, activeCount } = readCacheBudget();
    return this.heldBytes <= limitBytes * (1 / activeCount + MIN_SHARE);
  }

  /** The size to which this cache may grow, if `reclaimableBytes` that others hold are freed on demand. */
  getMaxBytes(reclaimableBytes: number): number {
    const { limitBytes, freeBytes, activeCount } = readCacheBudget();
    const share = Math.min(this.heldBytes + freeBytes + reclaimableBytes, limitBytes / activeCount);
    return Math.max(this.heldBytes, MIN_SHARE * limitBytes, share);
  }

  setHeldBytes(bytes: number): void {
    const heldKb = Math.ceil(bytes / 1000);
    addToOwnRow(HELD_KB, heldKb - this.#heldKb);
    this.#heldKb = heldKb;
  }
}
