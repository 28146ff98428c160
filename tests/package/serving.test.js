// widemargin/predict in other servers' runtimes, each compared with Node.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { trainClassifier } from 'widemargin';
import { ROOT } from '../support/files.js';
import { generateDataset, ROW_GENERATORS } from '../support/generate.js';
import { expectClose } from '../support/models.js';
import { createTemporaryDirectory } from '../support/temporary-directory.js';

const { directory, getPath, writeFile } = createTemporaryDirectory();
const findRuntime = (name) => [join(ROOT, 'node_modules/.bin', name)].find((path) => existsSync(path));
const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', NO_COLOR: '1' };
const cases = [];

beforeAll(async () => {
  const kernels = ['rbf', 'polynomial', 'sigmoid', 'laplacian', 'chi-square', 'intersection', 'linear'];
  for (const [kernel, drawRow] of [
    ...kernels.map((name) => [name, ROW_GENERATORS.reals]),
    ['rbf', ROW_GENERATORS.pixels],
    ['rbf', ROW_GENERATORS.text],
  ]) {
    const { x, sides, unseen } = generateDataset(drawRow, 400);
    const model = await trainClassifier(x, sides, { kernel });
    cases.push({ bytes: model.toBytes().toBase64(), rows: unseen, expected: model.decisionFunction(unseen) });
  }
  const tagger = await trainClassifier(['win a prize', 'see you at the café'], ['spam', 'ham']);
  const texts = ['A prize!', 'the café'];
  cases.push({ bytes: tagger.toBytes().toBase64(), rows: texts, expected: tagger.decisionFunction(texts) });
});

/** A server that also predicts at its top level, as one that warms up does. */
function buildServer(conditions) {
  const contents = `
    import { loadModel } from 'widemargin/predict';
    const cases = ${JSON.stringify(cases)};
    const models = cases.map(({ bytes }) => loadModel(Uint8Array.fromBase64(bytes)));
    models[0].predictOne(cases[0].rows[0]);
    async function test() {
      const results = [];
      for (const [index, model] of models.entries()) {
        results.push(model.decisionFunction(cases[index].rows));
        results.push(await model.predictAsync(cases[index].rows, { output: 'decisionFunction' }));
      }
      console.log('RESULT ' + JSON.stringify(results));
    }
    ${conditions.includes('workerd') ? 'export default { test };' : 'await test();'}`;
  return build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    format: 'esm',
    conditions,
    platform: conditions.includes('node') ? 'node' : 'neutral',
    loader: { '.wasm': 'copy' },
    outfile: getPath('server.mjs'),
    logLevel: 'error',
  });
}

function expectResults(output) {
  const results = JSON.parse(/RESULT (\[.*\])/.exec(output)?.[1] ?? expect.fail(output));
  expectClose(
    results,
    cases.flatMap(({ expected }) => [expected, expected]),
    1e-3,
  );
}

test.runIf(findRuntime('workerd'))('workerd', async () => {
  await buildServer(['workerd', 'worker', 'browser']);
  const wasmFiles = readdirSync(directory).filter((name) => name.endsWith('.wasm'));
  const modules = wasmFiles.map((name) => `(name = "${name}", wasm = embed "${name}")`);
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [(name = "main", worker = (
      modules = [(name = "server.mjs", esModule = embed "server.mjs"), ${modules.join(', ')}],
      compatibilityDate = "2026-12-01"))]);`;
  const { stdout, stderr } = spawnSync(findRuntime('workerd'), ['test', writeFile('config.capnp', config)], {
    encoding: 'utf8',
  });
  expectResults(stdout + stderr);
});

for (const [name, args] of [
  ['bun', []],
  ['deno', ['run', '--no-prompt']],
]) {
  test.runIf(findRuntime(name))(`${name}`, async () => {
    await buildServer(['node']);
    expectResults(
      execFileSync(findRuntime(name), [...args, getPath('server.mjs')], {
        cwd: directory,
        encoding: 'utf8',
        env,
      }),
    );
  });
}
