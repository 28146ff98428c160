// Many machines on few, wide rows, which greedy descent solves on a shared Gram matrix.
import { describe, expect, test } from 'vitest';
import { trainClassifier, trainMultiLabelClassifier, trainRegressor } from 'widemargin';
import { toDense, toSparse } from '../support/forms.js';
import { createArray, createSampler, generateDataset, toClasses } from '../support/generate.js';
import { computeObjectives } from './certificate.js';
import { sampleNormal } from './shapes.js';

const CLASS_COUNT = 20;
const linear = { kernel: 'linear', scale: 'none', loss: 'squared-hinge' };
/** An iteration limit selects random-order descent. */
const randomOrder = { maxIterations: 1e6 };

const sampleSparse = (getValue) => (random) =>
  createArray(900, (column) => (random.uniform() < 3 / (column + 6) ? getValue(random) : 0));
const sampleReal = sampleSparse((random) => random.uniform() / 2);
const DATASETS = {
  sparse: generateDataset(sampleReal, 203),
  'one-hot': generateDataset(
    sampleSparse(() => 1),
    160,
  ),
  'sparse with a full column far from 0': generateDataset(
    (random) => [...sampleReal(random), 1000 + random.normal()],
    201,
  ),
  dense: generateDataset((random) => sampleNormal(301)(random).map((value) => value / 10), 102),
};

function expectSmallGaps(model, x, getTargets, options) {
  expect(model.report.stopReason).toBe('converged');
  let primalSum = 0;
  model.hyperplanes.forEach((_, machine) => {
    const { primal, dual } = computeObjectives(model, x, getTargets(machine), options, machine);
    expect((primal - dual) / primal).toBeLessThanOrEqual((options.tolerance ?? 1e-3) / 10 + 1e-11);
    primalSum += primal;
  });
  expect(model.report.primalObjective / primalSum).toBeCloseTo(1, 7);
}

describe.each(Object.entries(DATASETS))('%s rows', (_, { x, values }) => {
  const y = toClasses(values, CLASS_COUNT);
  const getTargets = (machine) => y.map((label) => +(label === machine));
  const { randomInt } = createSampler(5);
  const fit = (options, rows = toSparse(x)) => trainClassifier(rows, y, { ...linear, ...options });

  test.each([
    ['the defaults', {}],
    ['the hinge loss', { loss: 'hinge', C: 0.3 }],
    ['a C at which the budget runs out', { loss: 'hinge', C: 200 }],
    ['a tolerance below what float32 resolves', { tolerance: 1e-7 }],
    ['weights', { sampleWeight: y.map(() => [0.01, 1, 3][randomInt(3)]) }],
  ])('every machine is certified with %s', async (_name, options) => {
    const model = await fit(options);
    expectSmallGaps(model, x, getTargets, { ...linear, ...options });
    expect(model.hyperplanes).not.toEqual((await fit({ ...options, ...randomOrder })).hyperplanes);
  });

  test('every regression target is certified', async () => {
    const targets = values.map((value, row) =>
      createArray(12, (target) => value + Math.sin(row * target) + 50),
    );
    const options = { kernel: 'linear', scale: 'none', epsilon: 0.1 };
    const model = await trainRegressor(x, targets, options);
    expectSmallGaps(model, x, (target) => targets.map((row) => row[target]), options);
  });

  test('the storage form, the thread count and the memory change no bit', async () => {
    const { hyperplanes } = await fit({ threads: 1 });
    expect((await fit({ threads: 9 }, toDense(x))).hyperplanes).toEqual(hyperplanes);
    expect((await fit({ memoryMb: 0.1 })).hyperplanes).toEqual(hyperplanes);
  });

  test('a warm start from the optimum takes fewer iterations', async () => {
    const model = await fit();
    const resumed = await fit({ warmStart: model });
    expectSmallGaps(resumed, x, getTargets, linear);
    expect(resumed.report.iterations).toBeLessThan(model.report.iterations / 2);
  });

  test('folds give the probabilities of exact folds, and change no machine', async () => {
    const lists = y.map((label, row) => [label % 5, 5 + (row % 3), ...(x[row][0] > 0 ? [8] : [])]);
    const train = (options) => trainMultiLabelClassifier(x, lists, { ...linear, ...options });
    const model = await train({ probability: true });
    expect(model.hyperplanes).toEqual((await train({ threshold: 0 })).hyperplanes);
    const expected = (await train({ probability: true, tolerance: 1e-6, ...randomOrder }))
      .predictProbability(x)
      .flat();
    const errors = model
      .predictProbability(x)
      .flat()
      .map((value, index) => Math.abs(value - expected[index]));
    expect(errors.reduce((a, b) => a + b) / errors.length).toBeLessThan(0.02);
  });
});

describe('limits', () => {
  const { x, values } = DATASETS.sparse;
  const y = toClasses(values, CLASS_COUNT);

  test.each([1e-60, 1e60])('weights of %d, beyond float32, give the model that C would', async (weight) => {
    const options = { ...linear, loss: 'hinge' };
    const weighted = await trainClassifier(x, y, {
      ...options,
      C: 1 / weight,
      sampleWeight: y.map(() => weight),
    });
    const { report } = await trainClassifier(x, y, options);
    expect(weighted.report.primalObjective / report.primalObjective).toBeCloseTo(1, 3);
  });

  test('progress rises to 1, and a signal cancels the fit', async () => {
    const fractions = [];
    await trainClassifier(x, y, { ...linear, onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions).toEqual([1 / 3, 2 / 3, 0.99, 1]);
    const controller = new AbortController();
    const onProgress = () => controller.abort(new Error('Aborted.'));
    await expect(trainClassifier(x, y, { ...linear, signal: controller.signal, onProgress })).rejects.toThrow(
      'Aborted.',
    );
  });

  test('a time limit that passes during the fit leaves a usable model', async () => {
    const start = Date.now();
    const onProgress = () => {
      while (Date.now() - start < 1100);
    };
    const model = await trainClassifier(x, y, { ...linear, timeLimitSeconds: 1, threads: 1, onProgress });
    expect(model.report.stopReason).toBe('time-limit');
    expect(model.classScores(x).flat().every(Number.isFinite)).toBe(true);
  });
});
