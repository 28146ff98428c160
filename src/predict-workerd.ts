// widemargin/predict for workerd, Cloudflare's runtime, which compiles WebAssembly only from imported files. They are
// the same binaries that other runtimes get embedded.
import { disableIdleTimers } from './runtime/idle-memory.ts';
import { setCompiledModule } from './runtime/wasm-module.ts';
import { binary as packingBinary } from './simd/generated/packing.ts';
import { binary as textBinary } from './simd/generated/text.ts';
import { binary as tilesBinary } from './simd/generated/tiles.ts';
import packingModule from './packing.wasm';
import textModule from './text.wasm';
import tilesModule from './tiles.wasm';

setCompiledModule(packingBinary, packingModule);
setCompiledModule(textBinary, textModule);
setCompiledModule(tilesBinary, tilesModule);
// workerd forbids timers outside a request.
disableIdleTimers();

export * from './predict.ts';
