import { arenaReclaimers, createIdleTimer, requestGarbageCollection } from './idle-memory.ts';
import { LARGE_ARENA_BYTES } from './tuning.ts';
import { WasmArena } from './wasm-arena.ts';

const MAX_RESIDENT_BYTES = 2 ** 30;

let syncArena: WasmArena | undefined;
const restartIdleTimer = createIdleTimer(() => dropSyncArena(LARGE_ARENA_BYTES));

function dropSyncArena(minBytes: number): void {
  if (!syncArena || syncArena.byteLength < Math.max(minBytes, LARGE_ARENA_BYTES)) return;
  setTimeout(requestGarbageCollection, 0, syncArena.byteLength).unref?.();
  syncArena = undefined;
}

/** This thread's arena for work that does not yield. A large one is dropped when idle, with all that it holds. */
export function getSyncArena(): WasmArena {
  if (!syncArena) arenaReclaimers.add(dropSyncArena);
  restartIdleTimer();
  return (syncArena ??= new WasmArena());
}

const residentsByArena = new WeakMap<WasmArena, WeakMap<object, unknown>>();
const pastOwners = new WeakSet<object>();
let evictionBytes = 2 ** 24;

/**
 * What `layOut` has put in the sync arena for a part of a model. Residents stay until the arena is full. Then all are
 * evicted, and laid out again at their next use. No scope of the arena may be open.
 */
export function getResident<Owner extends object, Resident>(
  arena: WasmArena,
  owner: Owner,
  layOut: (arena: WasmArena, owner: Owner) => Resident,
): Resident {
  let residents = residentsByArena.get(arena);
  let resident = residents?.get(owner) as Resident | undefined;
  if (resident) return resident;
  // Reuse after eviction shows that the models in use need more room.
  if (residents && pastOwners.has(owner)) evictionBytes = Math.min(MAX_RESIDENT_BYTES, 1.25 * evictionBytes);
  if (!residents || arena.top > evictionBytes) {
    arena.reset();
    residentsByArena.set(arena, (residents = new WeakMap()));
  }
  pastOwners.add(owner);
  residents.set(owner, (resident = layOut(arena, owner)));
  return resident;
}
