import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import * as root from 'widemargin';
import * as predictEntry from 'widemargin/predict';

/** The texts of a built module and of all that it imports. */
function readModuleGraph(name, sources = new Map()) {
  sources.set(name, readFileSync(new URL(`../../dist/${name}`, import.meta.url), 'utf8'));
  for (const [, imported] of sources.get(name).matchAll(/^(?:import|export) (?:.* from )?"(.*)";$/gm)) {
    if (!sources.has(imported)) readModuleGraph(imported, sources);
  }
  return [...sources.values()];
}

test('widemargin/predict is under 60 kB gzipped', () => {
  const sources = readModuleGraph('predict.js');
  expect(sources.join('')).toContain('WebAssembly.Module');
  expect(sources.reduce((bytes, text) => bytes + gzipSync(text).length, 0)).toBeLessThan(60_000);
});

test('predictAsync loads no training code either', () => {
  const [, chunk] = readModuleGraph('predict.js')
    .join('')
    .match(/import\("\.\/(decision-function-async.*?)"\)/);
  expect(readModuleGraph(chunk).join('')).not.toContain('CalibrationSetBuilder');
  expect(readModuleGraph('index.js').join('')).toContain('CalibrationSetBuilder');
});

test('it is the same code as the whole package', () => {
  expect(predictEntry.loadModel).toBe(root.loadModel);
  expect(predictEntry.InputError).toBe(root.InputError);
});

test('the root import loads few files, and leaves the linear solvers for later', () => {
  const sources = readModuleGraph('index.js');
  expect(sources.length).toBeLessThanOrEqual(4);
  // All WebAssembly modules but the linear one: statistics, packing, tiles, SMO, text and vocabulary.
  expect(sources.join('').match(/\brelaxed: /g)).toHaveLength(6);
});

test.each(['index.js', 'plot.js'])('%s imports no module of Node', (name) => {
  expect(readModuleGraph(name).join('')).not.toMatch(/^import .*"node:/m);
});
