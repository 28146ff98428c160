import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { describe, expect, test } from 'vitest';
import { crossValidate, loadModel, trainClassifier } from 'widemargin';
import { fromJson, parseTable, toJson } from 'widemargin/formats';
import { createArray, createSampler } from '../support/generate.js';

const LENGTH = 48;

/** Unit vectors around one center for each class. `nuisance` is the deviation along three further directions. */
function createEmbeddings(rowCount, { classCount = 4, nuisance = 0, seed = 1 } = {}) {
  const centers = createSampler(0);
  const directions = createArray(classCount + 3, () => createArray(LENGTH, centers.normal));
  const { normal } = createSampler(seed);
  return createArray(rowCount, (row) => {
    const amounts = createArray(3, () => nuisance * normal());
    const vector = directions[row % classCount].map((center, index) =>
      amounts.reduce(
        (total, amount, i) => total + amount * directions[classCount + i][index],
        0.5 * center + normal(),
      ),
    );
    const length = Math.hypot(...vector);
    return { embedding: vector.map((value) => Math.fround(value / length)), label: `c${row % classCount}` };
  });
}

const ROWS = createEmbeddings(20);
const train = (rows, options) => trainClassifier(rows, { target: 'label', ...options });
const mapVectors = (rows, convert) =>
  rows.map((row, index) => ({ ...row, embedding: convert(row.embedding, index) }));
const toCsv = (rows) =>
  ['embedding,label', ...rows.map(({ embedding, label }) => `"${embedding}",${label}`)].join('\n');
const computeAccuracy = (predictions, rows) =>
  predictions.filter((label, row) => label === rows[row].label).length / rows.length;

test.each([
  ['typed arrays', () => mapVectors(ROWS, (vector) => Float32Array.from(vector))],
  ['JSON', () => parseTable(JSON.stringify(ROWS))],
  ['JSON Lines', () => parseTable(ROWS.map((row) => JSON.stringify(row)).join('\n'))],
  ['CSV', () => parseTable(toCsv(mapVectors(ROWS, JSON.stringify)))],
  ['CSV from NumPy', () => parseTable(toCsv(mapVectors(ROWS, (vector) => `[ ${vector.join('  ')}\n]`)))],
  ['CSV from PostgreSQL', () => parseTable(toCsv(mapVectors(ROWS, (vector) => `{${vector}}`)))],
  ['CSV with tuples', () => parseTable(toCsv(mapVectors(ROWS, (vector) => `(${vector.join(', ')})`)))],
  [
    'Arrow',
    () =>
      parseTable(
        tableToIPC(
          tableFromArrays({
            embedding: ROWS.map(({ embedding }) => embedding),
            label: ROWS.map(({ label }) => label),
          }),
        ),
      ),
  ],
])('%s give arrays, and the same model as records', async (_, createRows) => {
  const rows = await createRows();
  expect(mapVectors(rows, (vector) => Array.from(vector))).toEqual(ROWS);
  expect((await train(rows)).classScores(rows)).toEqual((await train(ROWS)).classScores(ROWS));
});

test('a matrix of unit rows gives the decision values of a vector column', async () => {
  const x = ROWS.map(({ embedding }) => embedding);
  const model = await trainClassifier(
    x,
    ROWS.map(({ label }) => label),
  );
  expect(model.classScores(x)).toEqual((await train(ROWS)).classScores(ROWS));
});

test.each([
  [
    0,
    (vector) => vector.slice(1),
    /^Row 0, column "embedding".* has 47 numbers, but the column's vectors have 48/,
  ],
  [7, (vector) => vector.with(3, null), /^Row 7, column "embedding".* has null at index 3/],
  [7, () => 'failed', /^Row 7, column "embedding": "failed" does not belong in a column of vectors/],
])('an invalid vector in row %i is an error with its position (%#)', async (badRow, corrupt, message) => {
  const rows = mapVectors(ROWS, (vector, row) => (row === badRow ? corrupt(vector) : vector));
  await expect(train(rows)).rejects.toThrow(message);
  const model = await train(ROWS);
  expect(() => model.predict(rows)).toThrow(message);
});

test('a missing vector is the mean of training, also in a loaded model', async () => {
  const model = fromJson(toJson(loadModel((await train(ROWS)).toBytes())));
  const mean = createArray(LENGTH, (index) =>
    ROWS.reduce((total, { embedding }) => total + embedding[index] / ROWS.length, 0),
  );
  const [missing, expected] = model.classScores([{ embedding: null }, { embedding: mean }]);
  missing.forEach((value, machine) => expect(value).toBeCloseTo(expected[machine], 6));
  expect(model.predictOne(ROWS[1])).toBe('c1');
  expect(() => model.predictOne({ embedding: null }, { strict: true })).toThrow(/missing value/);
});

test('intervals such as [0, 10] stay categories, and a short vector is scaled number by number', async () => {
  const rows = createArray(40, (row) => ({
    band: ['[0, 10]', '[10, 20]'][row % 2],
    point: [row % 7, 1e6 * (row % 5)],
    label: row % 3,
  }));
  const { description, columnNames, parameters } = await train(rows);
  expect(columnNames).toEqual(['band=[0, 10]', 'band=[10, 20]', 'point[0]', 'point[1]']);
  expect(description.scaler.spreads[3] / description.scaler.spreads[2]).toBeGreaterThan(1e5);
  expect(parameters.loss).toBe('hinge');
});

test('a vector of any length keeps its geometry beside a column of large numbers', async () => {
  const addAmounts = (rows) =>
    mapVectors(rows, (vector) => vector.map((value) => 300 * value)).map((row, index) => ({
      ...row,
      amount: 1e6 * (index % 7),
    }));
  const [rows, newRows] = [1, 2].map((seed) => addAmounts(createEmbeddings(200, { seed })));
  const model = await train(rows);
  expect(new Set(model.description.scaler.spreads.subarray(0, LENGTH)).size).toBe(1);
  expect(computeAccuracy(model.predict(newRows), newRows)).toBeGreaterThan(0.9);
  expect((await crossValidate(rows, { target: 'label' })).score).toBeGreaterThan(0.9);
});

test.each([
  ['as well as the nearest class mean where that is optimal', 0, -0.02],
  ['far better than the nearest class mean where a few directions are noisy', 1, 0.1],
])('5 rows a class predict %s', async (_, nuisance, minGain) => {
  const [rows, newRows] = [100, 2000].map((count) =>
    createEmbeddings(count, { classCount: 20, nuisance, seed: count }),
  );
  const means = Array.from(
    Map.groupBy(rows, ({ label }) => label),
    ([label, members]) => ({
      label,
      mean: createArray(LENGTH, (index) =>
        members.reduce((total, { embedding }) => total + embedding[index] / 5, 0),
      ),
    }),
  );
  const nearest = newRows.map(({ embedding }) => {
    const distances = means.map(({ mean }) =>
      Math.hypot(...mean.map((value, index) => value - embedding[index])),
    );
    return means[distances.indexOf(Math.min(...distances))].label;
  });
  const accuracy = computeAccuracy((await train(rows)).predict(newRows), newRows);
  expect(accuracy - computeAccuracy(nearest, newRows)).toBeGreaterThan(minGain);
});

test('with an explicit scale, embeddings get the standard problem', async () => {
  const { parameters, description } = await train(ROWS, { scale: 'none' });
  expect([parameters.loss, parameters.C, description.multiclass]).toEqual(['hinge', 1, 'one-vs-one']);
});

test.each([
  ['sets of any size', (row) => `{${createArray(1 + (row % 4), (index) => row + index)}}`],
  ['negative amounts', (row) => `(${row + 1},250.50)`],
  ['negative amounts with a decimal comma', (row) => `(${row + 1},50)`],
  ['repeated tuples', (row) => `(255, 0, ${row % 3})`],
  ['objects', (row) => `{"a":${row},"b":2}`],
])('%s in braces or parentheses are no vectors', async (_, createCell) => {
  const { description } = await train(
    createArray(40, (row) => ({ size: row % 5, cell: createCell(row), label: row % 2 })),
  );
  expect(description.encoding.features.map(({ kind }) => kind)).not.toContain('vector');
});

describe('a matrix with 5 rows a class', () => {
  const WIDTH = 96;
  const { normal, uniform } = createSampler(5);
  const drawVector = () => createArray(WIDTH, normal);
  const [centers, directions] = [createArray(10, drawVector), createArray(12, drawVector)];
  const addDirections = (vector, count, size) =>
    directions.slice(0, count).reduce((total, direction) => {
      const amount = size * normal();
      return total.map((value, index) => value + amount * direction[index]);
    }, vector);
  const drawEmbedding = (label) =>
    addDirections(
      centers[label].map((center) => 3 + 0.5 * center + normal()),
      12,
      0.5,
    );
  const drawRows = (drawRow, count = 50) => [
    createArray(count, (row) => drawRow(row % 10)),
    createArray(count, (row) => row % 10),
  ];
  const hasEmbeddingDefaults = ({ report }) => report.notices.join().includes('defaults for embeddings');

  test.each([
    ['any length', (vector) => vector],
    ['8-bit integers', (vector) => vector.map((value) => Math.round(12 * value))],
    ['a few outlying columns', (vector) => vector.map((value, index) => (index < 2 ? 10 * value : value))],
    ['rectified values', (vector) => vector.map((value) => Math.max(0, value - 3))],
    [
      'seldom active units',
      (vector) => vector.map((value, index) => Math.max(0, value - (index % 2 ? 3 : 7))),
    ],
  ])('of embeddings with %s predicts better than the standard problem', async (_, convert) => {
    const [[x, y], [newX, newY]] = [50, 1000].map((count) =>
      drawRows((label) => convert(drawEmbedding(label)), count),
    );
    const score = (model) =>
      model.predict(newX).filter((label, row) => label === newY[row]).length / newY.length;
    const model = await trainClassifier(x, y);
    expect(hasEmbeddingDefaults(model)).toBe(true);
    expect(score(model)).toBeGreaterThan(score(await trainClassifier(x, y, { scale: 'standard' })) + 0.05);
    const table = x.map((vector, row) => ({ ...vector, label: y[row] }));
    expect((await train(table)).parameters).toEqual(model.parameters);
  });

  test.each([
    [
      'measurements in different units',
      (label) => drawEmbedding(label).map((value, index) => value * 2 ** (index % 9)),
    ],
    [
      'amounts that are often 0, in different units',
      (label) => drawEmbedding(label).map((value, index) => Math.max(0, value - 3) * 2 ** (index % 9)),
    ],
    [
      'amounts that are often 0, and one large one',
      (label) =>
        drawEmbedding(label).map(
          (value, index) => Math.max(0, value - (index % 2 ? 3 : 7)) * (index === 1 ? 100 : 1),
        ),
    ],
    ['ratings', (label) => drawEmbedding(label).map((value) => Math.round(Math.min(5, Math.max(1, value))))],
    ['sparse values', (label) => drawEmbedding(label).map((value) => (uniform() < 0.1 ? value : 0))],
    [
      'views of three factors',
      (label) =>
        addDirections(
          centers[label].map((center) => center + 0.1 * normal()),
          3,
          1,
        ),
    ],
    ['concentric shells', (label) => drawVector().map((value) => (1 + label / 3) * value)],
    ['narrow rows', (label) => drawEmbedding(label).slice(0, 40)],
  ])('of %s keeps the usual defaults', async (_, drawRow) => {
    expect(hasEmbeddingDefaults(await trainClassifier(...drawRows(drawRow)))).toBe(false);
  });

  test.each([
    [50, 'none'],
    [200, 'auto'],
  ])('of %d rectified rows has the scale %s', async (count, scale) => {
    const rectify = (label) => drawEmbedding(label).map((value) => Math.max(0, value - 3));
    expect((await trainClassifier(...drawRows(rectify, count))).parameters.scale).toBe(scale);
  });

  test.each([
    [0, 32],
    [100, 128],
  ])('with noise in few directions and an offset of %d has C %d', async (offset, C) => {
    const drawRow = (label) => addDirections(centers[label], 12, 2).map((value) => value + offset + normal());
    expect((await trainClassifier(...drawRows(drawRow))).parameters.C).toBe(C);
  });

  test('keeps the usual defaults once it has many more rows', async () => {
    expect(hasEmbeddingDefaults(await trainClassifier(...drawRows(drawEmbedding, 400)))).toBe(false);
  });
});
