// Properties of the host. Node's modules are looked up, not imported, so that bundlers for the browser never see them.

/** V8 reserves 8 GiB for each WebAssembly memory and 1 GiB for a thread, and a thread may hold three memories. */
const ADDRESS_SPACE_PER_THREAD = 32 * 2 ** 30;

export const getNodeModule = globalThis.process?.getBuiltinModule as
  typeof process.getBuiltinModule | undefined;

export const isNode = getNodeModule !== undefined;

/** Whether this is the thread that draws a page. */
export const isPageThread = !isNode && typeof document === 'object';

/** Only cross-origin isolated pages can post shared memory to another thread. WebKitGTK hides it even there. */
export const canShareMemory =
  isNode || (globalThis.crossOriginIsolated && 'SharedArrayBuffer' in globalThis && 'Worker' in globalThis);

export function getCoreCount(): number {
  if (getNodeModule) return getNodeModule('node:os').availableParallelism();
  return canShareMemory ? navigator.hardwareConcurrency : 1;
}

/** The number that `pattern` captures in a file of Linux's /proc/self. NaN elsewhere, or if access is denied. */
function readProcessValue(file: string, pattern: RegExp): number {
  try {
    return Number(getNodeModule?.('node:fs').readFileSync(`/proc/self/${file}`, 'utf8').match(pattern)?.[1]);
  } catch {
    return NaN;
  }
}

let addressSpaceBytes: number | undefined;

/** The limit that `ulimit -v` sets, in bytes, or Infinity. */
function getAddressSpaceLimit(): number {
  return (addressSpaceBytes ??= readProcessValue('limits', /address space +(\d+)/) || Infinity);
}

export function getFreeAddressSpace(): number {
  const limit = getAddressSpaceLimit();
  return limit === Infinity ? limit : limit - 1024 * readProcessValue('status', /VmSize:\s+(\d+)/);
}

/** False if `ulimit -v` leaves room only for the memories that a thread cannot do without. */
export function hasSpareAddressSpace(): boolean {
  return getFreeAddressSpace() >= ADDRESS_SPACE_PER_THREAD;
}

/** Starting a thread without address space for it aborts the process, so this limit is checked beforehand. */
export function getMaxThreadCount(): number {
  return canShareMemory ? Math.max(1, Math.floor(getAddressSpaceLimit() / ADDRESS_SPACE_PER_THREAD)) : 1;
}
