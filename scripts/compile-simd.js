// Compiles each src/simd/NAME/index.ts to src/simd/generated/NAME.ts, which embeds the plain and
// the relaxed-SIMD binary and declares the module's exports.
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeDelta } from './hex-delta.js';

const sourceDirectory = 'src/simd';
const outputDirectory = 'src/simd/generated';
/** The module that also gets a build with tiles for 256-bit registers, in NAME-wide.ts. */
const WIDE_MODULE = 'tiles';

async function compileModule(entry, features, isWide = false) {
  const { default: asc } = await import('assemblyscript/asc');
  const flags = `${entry} --outFile out.wasm --textFile out.wat --bindings raw --enable ${features} -O3 --noAssert --runtime stub
    --importMemory --noExportMemory --sharedMemory --initialMemory 1 --maximumMemory 65536 --use abort=
    --use WIDE_SIMD=${+isWide} --disableWarning 112 --disableWarning 201`;
  const files = {};
  const { error, stderr } = await asc.main(flags.split(/\s+/), {
    writeFile: (name, contents) => void (files[name] = contents),
    // An export may take an unmanaged class as its address. For the bindings, asc would then add its runtime.
    transforms: [{ afterInitialize: ({ options }) => void (options.bindingsHint = false) }],
  });
  if (error) throw new Error(stderr.toString());
  // Each instance would write it over the arena. Strings and static arrays make one.
  if (files['out.wat'].includes('(data ')) throw new Error(`${entry} must not have a data segment.`);
  return {
    hex: files['out.wasm'].toHex(),
    declarations: files['out.d.ts'].replaceAll(/__Record\d+<\w+>|__Internref\d+/g, 'number'),
  };
}

async function generateModule(name) {
  const entry = join(sourceDirectory, name, 'index.ts');
  const plain = await compileModule(entry, 'simd,threads');
  const relaxed = await compileModule(entry, 'simd,threads,relaxed-simd');
  // For runtimes that compile no WebAssembly from bytes.
  writeFileSync(join(outputDirectory, `${name}.wasm`), Uint8Array.fromHex(relaxed.hex));
  const members = [...plain.declarations.matchAll(/export function (.*);/g)].map(
    ([, member]) => `  ${member};`,
  );
  return `import type { WasmBinary } from '../../runtime/wasm-module.ts';

export interface Loops {
${members.join('\n')}
}

export const binary: WasmBinary<Loops> = {
  relaxed: '${relaxed.hex}',
  plain: ${JSON.stringify(encodeDelta(relaxed.hex, plain.hex))},
  hasWideBuild: ${name === WIDE_MODULE},
};
`;
}

async function generateWideBuild(name) {
  const { hex } = await compileModule(
    join(sourceDirectory, name, 'index.ts'),
    'simd,threads,relaxed-simd',
    true,
  );
  return `export const wideBuild: string = '${hex}';\n`;
}

function getLastModifiedTime(name) {
  const inputs = [sourceDirectory, join(sourceDirectory, name)].flatMap((directory) =>
    readdirSync(directory).map((file) => join(directory, file)),
  );
  const files = [import.meta.filename, join(import.meta.dirname, 'hex-delta.js'), ...inputs]
    .map((path) => statSync(path))
    .filter((file) => file.isFile());
  return Math.max(...files.map((file) => file.mtimeMs));
}

mkdirSync(outputDirectory, { recursive: true });
for (const name of readdirSync(sourceDirectory)) {
  if (!existsSync(join(sourceDirectory, name, 'index.ts'))) continue;
  const output = join(outputDirectory, `${name}.ts`);
  if (existsSync(output) && statSync(output).mtimeMs > getLastModifiedTime(name)) continue;
  if (name === WIDE_MODULE)
    writeFileSync(join(outputDirectory, `${name}-wide.ts`), await generateWideBuild(name));
  writeFileSync(output, await generateModule(name));
}
