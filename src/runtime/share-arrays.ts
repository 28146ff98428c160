import { canShareMemory } from './platform.ts';
import type { ArrayType } from './wasm-arena.ts';

/** Below this size, in bytes, cloning an array costs less than a shared buffer does. Estimate. */
const MIN_SHARED_BYTES = 4096;

/** A zeroed array that is posted to other threads without being copied, where the platform allows. */
export function createSharedArray<T>(
  type: { readonly BYTES_PER_ELEMENT: number; new (buffer: ArrayBuffer): T },
  length: number,
): T {
  const buffer = new (canShareMemory ? SharedArrayBuffer : ArrayBuffer)(length * type.BYTES_PER_ELEMENT);
  return new type(buffer as ArrayBuffer);
}

function copyToSharedMemory(array: Uint8Array): Uint8Array {
  const copy = createSharedArray(array.constructor as ArrayType<Uint8Array>, array.length);
  copy.set(array);
  return copy;
}

/**
 * A copy of plain data whose typed arrays lie in shared memory, so that posting it copies none of them. As in a
 * structured clone, an object that occurs twice is copied once.
 */
export function shareArrays<T>(data: T): T {
  const copies = new Map<object, unknown>();
  const copyObject = (source: object): unknown => {
    if (ArrayBuffer.isView(source)) {
      const isWorthSharing = source.byteLength >= MIN_SHARED_BYTES && source.buffer instanceof ArrayBuffer;
      return isWorthSharing ? copyToSharedMemory(source as Uint8Array) : source;
    }
    if (Array.isArray(source)) return source.map(copyValue);
    if (source.constructor !== Object) return source;
    return Object.fromEntries(Object.entries(source).map(([key, value]) => [key, copyValue(value)]));
  };
  const copyValue = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (!copies.has(value)) copies.set(value, copyObject(value));
    return copies.get(value);
  };
  return copyValue(data) as T;
}
