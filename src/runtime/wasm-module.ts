/**
 * One AssemblyScript module, as built without and with relaxed SIMD, which Safari lacks. The text is hexadecimal
 * because it keeps repeated bytes aligned, and so gzips to 70% of the size of base64.
 */
export interface WasmBinary<Loops> {
  readonly relaxed: string;
  /** Literal text, and ranges of `relaxed` in bytes from the end of the last one: the builds differ in few instructions. */
  readonly plain: readonly (string | readonly [skip: number, length: number])[];
  /** Whether `setWideModule` replaces it. */
  readonly hasWideBuild: boolean;
  /** Never set: it carries the type of the module's exports. */
  readonly loops?: Loops;
}

/** The module (func unreachable f32x4.relaxed_madd drop). */
const RELAXED_SIMD_PROBE = '0061736d01000000010401600000030201000a0901070000fd85021a0b';

const modules = new Map<WasmBinary<unknown>, WebAssembly.Module>();

let wideModule: WebAssembly.Module | undefined;
let wrapExports = (exports: WebAssembly.Exports): WebAssembly.Exports => exports;

/** The tile loops as compiled for 256-bit SIMD, if they are. They give the same bits, so threads may differ in this. */
export function getWideModule(): WebAssembly.Module | undefined {
  return wideModule;
}

/** `wrap` is applied to the exports of every later instance. */
export function setWideModule(module: WebAssembly.Module, wrap: typeof wrapExports): void {
  wideModule = module;
  wrapExports = wrap;
}

/** For runtimes that compile no WebAssembly from bytes. */
export function setCompiledModule(binary: WasmBinary<unknown>, module: WebAssembly.Module): void {
  modules.set(binary, module);
}

/** Compiles the fastest build that this runtime accepts, once. */
export function compileBinary(binary: WasmBinary<unknown>): WebAssembly.Module {
  let module = (binary.hasWideBuild && wideModule) || modules.get(binary);
  if (!module) {
    let end = 0;
    const hex = WebAssembly.validate(Uint8Array.fromHex(RELAXED_SIMD_PROBE))
      ? binary.relaxed
      : binary.plain
          .map((piece) =>
            typeof piece === 'string'
              ? piece
              : binary.relaxed.slice((end += 2 * piece[0]), (end += 2 * piece[1])),
          )
          .join('');
    module = new WebAssembly.Module(Uint8Array.fromHex(hex));
    modules.set(binary, module);
  }
  return module;
}

export function instantiateModule<Loops>(module: WebAssembly.Module, memory: WebAssembly.Memory): Loops {
  return wrapExports(new WebAssembly.Instance(module, { env: { memory } }).exports) as Loops;
}
