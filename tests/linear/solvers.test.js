import { describe, expect, test } from 'vitest';
import { trainClassifier, trainRegressor } from 'widemargin';
import { expectInputError } from '../support/fixtures.js';
import { toDense, toSparse } from '../support/forms.js';
import { createArray, createSampler, generateDataset, toClasses } from '../support/generate.js';
import { expectClose } from '../support/models.js';
import { computeObjectives, expectCertified } from './certificate.js';
import { sampleNormal, sampleUnscaled, SHAPES } from './shapes.js';

const linear = { kernel: 'linear', scale: 'none' };

describe.each(Object.entries(SHAPES))('%s', (_, { x, values }) => {
  const y = toClasses(values);
  const rows = toDense(x);
  const { randomInt } = createSampler(5);
  const sampleWeight = y.map(() => [0, 0.01, 1, 3][randomInt(4)]);

  test.each([{}, { C: 1e-3 }, { C: 1000 }, { loss: 'squared-hinge', C: 10 }, { tolerance: 1e-7 }])(
    'classification with %o',
    async (options) =>
      expectCertified(await trainClassifier(rows, y, { ...linear, ...options }), x, y, options),
  );

  test('weights and a rare class', async () => {
    const rareLabels = toClasses(values, 20).map((label) => Number(label === 19));
    expectCertified(await trainClassifier(rows, rareLabels, { ...linear, sampleWeight }), x, rareLabels, {
      sampleWeight,
    });
  });

  test.each([0, 0.3])('regression with ε %d', async (epsilon) => {
    const options = { epsilon, sampleWeight };
    expectCertified(await trainRegressor(rows, values, { ...linear, ...options }), x, values, options);
  });

  test('sparse rows give the same bits', async () => {
    const [dense, sparse] = await Promise.all(
      [rows, toSparse(x)].map((form) => trainClassifier(form, y, linear)),
    );
    expect(sparse.hyperplane).toEqual(dense.hyperplane);
  });

  test('a fit stopped by maxIterations has feasible multipliers and true bounds', async () => {
    const model = await trainClassifier(rows, y, { ...linear, maxIterations: 1, tolerance: 1e-9 });
    const { primal, dual } = computeObjectives(model, x, y, {});
    expect(model.report).toMatchObject({ converged: false, iterations: 1 });
    expect(model.report.primalObjective / primal).toBeCloseTo(1, 7);
    expect(Math.abs(model.report.dualObjective - dual)).toBeLessThanOrEqual(1e-7 * Math.abs(dual));
  });
});

test('rows well outside the margin have no multiplier, and rows well inside it have C', async () => {
  for (const { x, values } of [SHAPES.narrow, SHAPES.tall]) {
    const y = toClasses(values);
    const model = await trainClassifier(x, y, { ...linear, C: 0.3 });
    const margins = model.decisionFunction(x).map((f, row) => (2 * y[row] - 1) * f);
    expect(new Set(model.multipliers.filter((_, row) => margins[row] > 1.2))).toEqual(new Set([0]));
    expect(new Set(model.multipliers.filter((_, row) => margins[row] < 0.8))).toEqual(new Set([0.3]));
  }
});

test('the support vectors alone give the same hyperplane', async () => {
  const { x, values } = SHAPES['narrow and unscaled'];
  const y = toClasses(values);
  const options = { ...linear, tolerance: 1e-9 };
  const model = await trainClassifier(x, y, options);
  const selectSupport = (items) => model.supportIndices.map((row) => items[row]);
  expect(model.supportIndices.length).toBeLessThan(x.length);
  const refitted = await trainClassifier(selectSupport(x), selectSupport(y), options);
  expectClose(refitted.decisionFunction(x), model.decisionFunction(x), 1e-4);
});

test.each(['narrow', 'tall'])(
  'a large offset in %s rows and targets moves only the intercept',
  async (shape) => {
    const { x, values } = SHAPES[shape];
    const options = { ...linear, epsilon: 0.1, tolerance: 1e-6 };
    const plain = await trainRegressor(x, values, options);
    const shifted = await trainRegressor(
      x.map(([first, ...rest]) => [first + 1.7e9, ...rest]),
      values.map((value) => value + 1e6),
      options,
    );
    expect(shifted.report.converged).toBe(true);
    expectClose(shifted.hyperplane.weights, plain.hyperplane.weights, 1e-3);
  },
);

test('a rare class that no hyperplane separates gives zero weights', async () => {
  const { normal, uniform } = createSampler(3);
  const x = createArray(15_000, () => createArray(2, () => 1000 * Math.round(normal())));
  const y = x.map(() => Number(uniform() > 0.001));
  const model = await trainClassifier(x, y, { ...linear, C: 100 });
  expectCertified(model, x, y, { C: 100 });
  expectClose(model.decisionFunction(x.slice(0, 50)), new Array(50).fill(1), 1e-3);
});

test('targets that all lie within the tube give zero weights and their midrange as the intercept', async () => {
  const model = await trainRegressor([[0], [1], [2]], [1, 4, 1.5], { ...linear, epsilon: 2 });
  expect(model.hyperplane).toMatchObject({ weights: [0], intercept: 2.5 });
  expect(model.report).toMatchObject({ converged: true, primalObjective: 0 });
});

test('a warm start reaches the optimum, and takes no iteration if it starts there', async () => {
  const { x, values } = SHAPES['a few hundred columns'];
  const y = toClasses(values);
  const warmStart = await trainClassifier(x.slice(0, -3), y.slice(0, -3), linear);
  const warm = await trainClassifier(x, y, { ...linear, warmStart });
  expectCertified(warm, x, y, {});
  const exact = await trainClassifier(x, y, { ...linear, tolerance: 1e-7 });
  expect((await trainClassifier(x, y, { ...linear, warmStart: exact })).report.iterations).toBe(0);
});

describe('separable classes', () => {
  const { x, sides } = generateDataset(sampleUnscaled(10, 3), 1000);

  test('a huge C converges, and agrees with the hard margin', async () => {
    const hard = await trainClassifier(x, sides, { ...linear, C: Infinity, tolerance: 1e-7 });
    const huge = await trainClassifier(x, sides, { ...linear, C: 1e15, tolerance: 1e-7 });
    expectCertified(huge, x, sides, { C: 1e15, tolerance: 1e-7 });
    expect(hard.report.converged).toBe(true);
    expect(hard.hyperplane.marginWidth / huge.hyperplane.marginWidth).toBeCloseTo(1, 6);
  });

  test('a small column can separate them beside a huge one', async () => {
    const rows = createArray(40, (row) => [1e9 * Math.sin(row), 5 + (row % 2)]);
    const { hyperplane } = await trainClassifier(
      rows,
      createArray(40, (row) => row % 2),
      { ...linear, C: Infinity },
    );
    expect(hyperplane.marginWidth).toBeCloseTo(1, 4);
  });

  test('one conflicting label makes the hard margin infeasible', async () => {
    const middle = x[0].map(
      (_, column) => (x[sides.indexOf(1)][column] + x[sides.lastIndexOf(1)][column]) / 2,
    );
    const options = { ...linear, C: Infinity };
    await expectInputError(trainClassifier([...x, middle], [...sides, 0], options), /overlap.*finite `C`/);
    await expectInputError(
      trainClassifier([...x, x[0]], [...sides, 1 - sides[0]], options),
      /equal rows.*finite `C`/,
    );
  });
});

test.each([
  ['many classes', generateDataset(sampleNormal(40), 4000), 12],
  ['one large machine', generateDataset(sampleNormal(150), 6000), 2],
])('%s: any thread count gives the same bits', async (_, { x, values }, classes) => {
  const fit = (threads) => trainClassifier(toDense(x), toClasses(values, classes), { ...linear, threads });
  expect((await fit(3)).hyperplanes).toEqual((await fit(1)).hyperplanes);
});

test('an abort signal cancels a fit', async () => {
  const { x, values } = SHAPES['a few hundred columns'];
  const controller = new AbortController();
  const options = {
    ...linear,
    signal: controller.signal,
    onProgress: () => controller.abort(new Error('Aborted.')),
  };
  await expect(trainClassifier(x, toClasses(values), options)).rejects.toThrow('Aborted.');
});

test.each([
  ['sparse', SHAPES.text, toSparse],
  ['dense', generateDataset(sampleNormal(500), 150), toDense],
])(
  'one-vs-rest machines in lockstep on %s rows have the bits of separate fits',
  async (_, { x, values }, toForm) => {
    const y = toClasses(values, 11);
    // An iteration limit rules out a shared Gram matrix.
    const options = { ...linear, loss: 'squared-hinge', C: 0.1, maxIterations: 1000 };
    const { hyperplanes } = await trainClassifier(toForm(x), y, options);
    for (const label of [0, 5, 10]) {
      const { hyperplane } = await trainClassifier(
        toForm(x),
        y.map((other) => other === label),
        options,
      );
      expect(hyperplanes[label]).toEqual(hyperplane);
    }
  },
);

test('rows of weight 0 in long and short runs are left out exactly', async () => {
  const { x, values } = generateDataset(sampleNormal(30), 3000);
  const y = toClasses(values);
  const isKept = (_, row) => row % 7 !== 0 && (row < 900 || row > 1500);
  const expected = await trainClassifier(x.filter(isKept), y.filter(isKept), linear);
  const sampleWeight = y.map((label, row) => Number(isKept(label, row)));
  for (const toForm of [toDense, toSparse])
    expect((await trainClassifier(toForm(x), y, { ...linear, sampleWeight })).hyperplane).toEqual(
      expected.hyperplane,
    );
});
