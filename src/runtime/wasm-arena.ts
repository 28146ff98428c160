import { InputError } from '../core/errors.ts';
import { freeIdleArenas } from './idle-memory.ts';
import { getFreeAddressSpace } from './platform.ts';
import { compileBinary, instantiateModule, type WasmBinary } from './wasm-module.ts';

const PAGE_BYTES = 65_536;
const MAX_PAGES = 65_536;
const MIN_PAGES = MAX_PAGES / 32;
const CACHE_LINE_BYTES = 64;
/** Where `Symbol.dispose` is missing, the build's lowering of `using` looks up this registered symbol. */
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

export interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset?: number, length?: number): T;
}

/** A shared memory reserves its maximum at once. Phones refuse 4 GiB, and under `ulimit -v` the heap needs the rest. */
function createMemory(): { memory: WebAssembly.Memory; maxPages: number } {
  const availablePages = Math.floor(getFreeAddressSpace() / 2 / PAGE_BYTES);
  for (let maxPages = Math.min(MAX_PAGES, Math.max(MIN_PAGES, availablePages)); ; maxPages >>= 1) {
    try {
      return { memory: new WebAssembly.Memory({ initial: 1, maximum: maxPages, shared: true }), maxPages };
    } catch (cause) {
      freeIdleArenas();
      if (maxPages > MIN_PAGES) continue;
      throw new InputError(
        'There is no address space for a WebAssembly memory. Raise `ulimit -v`, or run Node with --disable-wasm-trap-handler.',
        { code: 'limit-exceeded', cause },
      );
    }
  }
}

/** A class, because V8 builds an object literal with a computed method name ten times as slowly. */
class ArenaScope {
  readonly #arena: WasmArena;
  readonly #top: number;

  constructor(arena: WasmArena) {
    this.#arena = arena;
    this.#top = arena.top;
  }

  [DISPOSE](): void {
    this.#arena.freeFrom(this.#top);
  }
}

/**
 * A WebAssembly memory used as a stack. It is always a shared memory, even without threads: views of one
 * stay valid when it grows, so an array's `byteOffset` is its address for as long as it is allocated.
 */
export class WasmArena {
  readonly #reservation = createMemory();
  readonly memory = this.#reservation.memory;
  /** The getter `memory.buffer` is slow. */
  #buffer = this.memory.buffer;
  #byteLength = PAGE_BYTES;
  #top = CACHE_LINE_BYTES;
  #peakTop = 0;
  readonly #instances = new Map<WebAssembly.Module, unknown>();

  /** The first free address. */
  get top(): number {
    return this.#top;
  }

  get byteLength(): number {
    return this.#byteLength;
  }

  get bytesLeft(): number {
    return this.#reservation.maxPages * PAGE_BYTES - this.#top;
  }

  /** `using _scope = arena.openScope()` frees, at the end of the block, everything allocated in the block. */
  openScope(): Disposable {
    return new ArenaScope(this);
  }

  /** Frees the allocation at `address` and all later ones. It is for caches, whose entries outlive any block. */
  freeFrom(address: number): void {
    this.#top = Math.max(CACHE_LINE_BYTES, Math.min(this.#top, address));
  }

  /** Frees everything. Returns the most bytes that were allocated since the last reset. */
  reset(): number {
    const peakTop = this.#peakTop;
    this.#top = this.#peakTop = CACHE_LINE_BYTES;
    return peakTop;
  }

  /** The exports of a module, instantiated on this memory. */
  getLoops<Loops>(binary: WasmBinary<Loops>): Loops {
    const module = compileBinary(binary);
    if (!this.#instances.has(module)) this.#instances.set(module, instantiateModule(module, this.memory));
    return this.#instances.get(module) as Loops;
  }

  /** The address of uninitialized bytes. Pages become resident only once they are written. */
  reserve(bytes: number): number {
    const address = this.#top;
    const end = address + Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    if (end >= this.#byteLength) this.#grow(end + CACHE_LINE_BYTES);
    if (end > this.#peakTop) this.#peakTop = end;
    this.#top = end;
    return address;
  }

  /** An uninitialized array. It is bound to this arena, so that it can be passed as an allocator. */
  readonly allocate = <T>(type: ArrayType<T>, length: number): T => {
    const address = this.reserve(length * type.BYTES_PER_ELEMENT);
    return new type(this.#buffer, address, length);
  };

  copy<T extends { set(source: ArrayLike<number>): void }>(type: ArrayType<T>, source: ArrayLike<number>): T {
    // V8 copies to shared memory byte by byte, 7 times as slowly, unless both addresses are equal modulo 8.
    const shift = source instanceof type ? (source as unknown as ArrayBufferView).byteOffset % 8 : 0;
    const address = this.reserve(shift + source.length * type.BYTES_PER_ELEMENT) + shift;
    const array = new type(this.#buffer, address, source.length);
    array.set(source);
    return array;
  }

  #grow(byteLength: number): void {
    const { maxPages } = this.#reservation;
    const requiredPages = Math.ceil(byteLength / PAGE_BYTES);
    if (requiredPages > maxPages) {
      const maxGib = +((maxPages * PAGE_BYTES) / 2 ** 30).toFixed(2);
      throw new InputError(
        `This problem needs more than the engine's ${maxGib} GiB of working memory. Use fewer rows or columns.`,
        { code: 'limit-exceeded' },
      );
    }
    const pages = this.#byteLength / PAGE_BYTES;
    this.memory.grow(Math.min(Math.max(requiredPages, Math.ceil(1.25 * pages), 64), maxPages) - pages);
    this.#buffer = this.memory.buffer;
    this.#byteLength = this.#buffer.byteLength;
  }
}
