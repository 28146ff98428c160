import { defineConfig } from 'tsdown';
import { builtinRequires } from './scripts/builtin-requires.js';
import { bundledLicences } from './scripts/bundled-licences.js';
import { crcAsModule } from './scripts/crc-as-module.js';
import { emitWorkerSource, importWorkerSource } from './scripts/worker-source.js';

const keepNames = { class: true, function: false };

const library = defineConfig({
  entry: {
    index: 'src/index.ts',
    predict: 'src/predict.ts',
    'predict-workerd': 'src/predict-workerd.ts',
    node: 'src/node.ts',
    cli: 'src/cli/bin.ts',
    formats: 'src/formats.ts',
    plot: 'src/plot/index.ts',
    cluster: 'src/cluster/index.ts',
  },
  platform: 'neutral',
  target: 'es2025',
  dts: true,
  // Development dependencies that the source imports are bundled, so that the root import loads quickly.
  deps: { neverBundle: [/^node:/, /\.wasm$/], onlyBundle: false },
  // Line breaks stay, because Node prints the whole line of an uncaught error. Profile with --no-minify.
  minify: { compress: { keepNames }, mangle: { keepNames }, codegen: { removeWhitespace: false } },
  checks: { pluginTimings: false, ineffectiveDynamicImport: false },
  inputOptions: {
    optimization: { inlineConst: { mode: 'all', pass: 2 } },
    resolve: { mainFields: ['module', 'main'] },
    experimental: { attachDebugInfo: 'none' },
  },
  outputOptions: {
    comments: { jsdoc: false, legal: false },
    minifyInternalExports: true,
    // Each file, and each import between files, slows the start. A group takes its modules and all that they
    // import, less what an earlier group took. The first is all that widemargin/predict needs.
    codeSplitting: {
      groups: [
        { name: 'prediction', test: /src.models.load\.ts$/ },
        { name: 'training', test: /src.index\.ts$/ },
        { name: 'reading', test: /src.io.(read|tables.csv)\.ts$/ },
        // widemargin/plot shares it with the commands, whose chunk imports Node's modules.
        { name: 'drift', test: /src.models.data-drift\.ts$/ },
        { name: 'commands', test: /src.cli.(main|display|finish-training|inputs|training-data)\.ts$/ },
      ],
    },
  },
  copy: ['packing', 'text', 'tiles'].map((name) => `src/simd/generated/${name}.wasm`),
  plugins: [builtinRequires, bundledLicences, crcAsModule, importWorkerSource],
});

// With its own chunks, a thread parses only the job that it runs: it starts in 17 ms instead of 37.
const nodeWorker = defineConfig({
  ...library,
  entry: { 'widemargin-worker': 'src/node-worker.ts' },
  copy: [],
  dts: false,
  outputOptions: { ...library.outputOptions, codeSplitting: true, chunkFileNames: 'worker/[name]-[hash].js' },
  plugins: [importWorkerSource],
});

// One file: it loads in one request, and Vite before version 8 refuses a worker that has several.
const webWorker = defineConfig({
  ...library,
  entry: { 'web-worker': 'src/worker.ts' },
  copy: [],
  dts: false,
  outputOptions: { ...library.outputOptions, codeSplitting: false },
  plugins: [emitWorkerSource],
});

// A static site with its own copy of the library, which tsconfig.json's paths lead it to.
const playground = defineConfig({
  entry: { main: 'playground/main.ts' },
  outDir: 'dist/playground',
  platform: 'browser',
  target: 'es2025',
  dts: false,
  minify: true,
  checks: { pluginTimings: false, ineffectiveDynamicImport: false },
  copy: ['playground/index.html', 'playground/style.css'],
  deps: { alwaysBundle: () => true, onlyBundle: false },
  plugins: [bundledLicences],
});

// A separate build, because a chunk shared with main.js would run the page's code in the worker.
const playgroundWorker = defineConfig({
  ...playground,
  entry: { 'web-worker': 'src/worker.ts' },
  outputOptions: { codeSplitting: false },
  copy: [],
  plugins: [],
});

export default [library, nodeWorker, webWorker, playground, playgroundWorker];
