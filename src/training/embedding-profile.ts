// Statistics of a sample of rows, which tell embeddings from other wide numeric rows.
import { gatherIndices } from '../core/arrays.ts';
import { findNonZeroIndices, range, sum } from '../core/matrix.ts';
import { computeGoldenRatioPoint } from '../core/random.ts';
import type { Dataset } from './dataset.ts';

const MAX_DIFFERENCE_COUNT = 64;
const MAX_SAMPLE_ROWS = 64;
/** A row of an embedding has this many distinct values, unlike one of ratings, counts or genotypes. */
const MIN_DISTINCT_VALUES = 24;
/** Features after a ReLU have zeros, but fewer than word counts do. */
const MIN_DENSITY = 0.15;
/** These tell a ReLU layer from measurements that are often 0: its density, and its active units' sizes. */
const MAX_RECTIFIED_DENSITY = 0.8;
const MAX_RECTIFIED_SIZE_RATIO = 4;
const MAX_RECTIFIED_OUTLIER_RATIO = 5;
/** The upper quartile of the columns' deviations over the lower one. Above it, they have different units. */
const MAX_DEVIATION_RATIO = 2.5;
/** In spectra, time series and redundant measurements, fewer directions hold the noise. */
const MIN_NOISE_RANK = 8;
/** Rows of one class that differ in length by less than this share of the usual variance have a radial boundary. */
const MIN_LENGTH_VARIANCE_SHARE = 0.25;
/** A smaller variance of the logarithm of the length is too little for such a boundary. */
const MIN_RADIAL_VARIANCE = 0.01;

/** Rows of numbers, in whatever form they are stored. */
export interface Vectors {
  readonly length: number;
  readRow(row: number): Float64Array;
}

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += a[index] * b[index];
  return total;
}

/** Disjoint pairs of rows that have the same class. */
function samplePairs({ targets, weights }: Dataset, vectors: Vectors): [Float64Array, Float64Array][] {
  const unpairedRows = new Map<number, number>();
  const pairs: [Float64Array, Float64Array][] = [];
  for (let row = 0; row < targets.length && pairs.length < MAX_DIFFERENCE_COUNT; row++) {
    if (weights[row] === 0) continue;
    const partner = unpairedRows.get(targets[row]);
    if (partner === undefined) {
      unpairedRows.set(targets[row], row);
      continue;
    }
    unpairedRows.delete(targets[row]);
    const [a, b] = [vectors.readRow(row), vectors.readRow(partner)];
    // Equal rows, and missing ones, have no difference.
    if (a.some((value, index) => Math.abs(value - b[index]) > 0)) pairs.push([a, b]);
  }
  return pairs;
}

/** Estimates tr(Σ)²/tr(Σ²) for the within-class covariance Σ: the number of directions that hold the noise. */
export function estimateNoiseRank(dataset: Dataset, vectors: Vectors): number {
  const directions = samplePairs(dataset, vectors).map(([a, b]) => {
    const difference = a.map((value, index) => value - b[index]);
    const norm = Math.sqrt(dot(difference, difference));
    return difference.map((value) => value / norm);
  });
  const squaredCosines = directions.flatMap((a, index) =>
    directions.slice(0, index).map((b) => dot(a, b) ** 2),
  );
  return squaredCosines.length / sum(squaredCosines) || vectors.length;
}

/** Whether the classes differ in their distance from the mean, which a nearly linear kernel cannot express. */
function hasRadialClasses(dataset: Dataset, centered: Vectors): boolean {
  const logLengths = samplePairs(dataset, centered).map((pair) =>
    pair.map((row) => Math.log(dot(row, row)) / 2),
  );
  const mean = sum(logLengths.flat()) / (2 * logLengths.length);
  const variance = sum(logLengths.flat().map((value) => (value - mean) ** 2)) / (2 * logLengths.length);
  const withinVariance = sum(logLengths.map(([a, b]) => (a - b) ** 2)) / (2 * logLengths.length);
  return variance > MIN_RADIAL_VARIANCE && withinVariance < MIN_LENGTH_VARIANCE_SHARE * variance;
}

function sampleRows({ weights }: Dataset): Int32Array {
  const rows = findNonZeroIndices(weights);
  if (rows.length <= MAX_SAMPLE_ROWS) return rows;
  return gatherIndices(
    rows,
    range(MAX_SAMPLE_ROWS).map((index) => computeGoldenRatioPoint(index) * rows.length),
  );
}

/** Whether evenly spread rows have no negative value, as after a ReLU, with or without pooling. */
export function areNonNegative(dataset: Dataset, vectors: Vectors): boolean {
  return sampleRows(dataset).every((row) => !vectors.readRow(row).some((value) => value < 0));
}

/** Whether the upper quartile of the columns' sizes is within `ratio` of the lower one. */
function haveOneUnit(sizes: Float64Array, ratio: number): boolean {
  const sorted = sizes.toSorted();
  return sorted[(3 * sorted.length) >> 2] < ratio * sorted[sorted.length >> 2];
}

/** The units of a ReLU layer differ in how often they are active, but little in their size when they are. */
function isRectified(columns: readonly number[][]): boolean {
  const active = columns.map((column) => column.filter((value) => value !== 0));
  const values = active.flat();
  const sizes = Float64Array.from(active, (column) => sum(column) / column.length).filter((size) => size > 0);
  return (
    values.length <= MAX_RECTIFIED_DENSITY * sum(columns.map(({ length }) => length)) &&
    values.every((value) => value > 0) &&
    // Counts and codes are integers.
    2 * values.filter(Number.isInteger).length < values.length &&
    haveOneUnit(sizes, MAX_RECTIFIED_SIZE_RATIO) &&
    Math.max(...sizes) < MAX_RECTIFIED_OUTLIER_RATIO * sizes.toSorted()[(3 * sizes.length) >> 2]
  );
}

/**
 * The vectors as the kernel will see them, if they are like embeddings of any length: continuous values in one unit, with
 * noise in many directions. A few rows of a ReLU layer stay unscaled, since standardizing would magnify the units that
 * they seldom activate.
 */
export function recognizeEmbeddings(
  dataset: Dataset,
  vectors: Vectors,
  isFewShot: boolean,
): (Vectors & { isUnscaled: boolean }) | undefined {
  const { length } = vectors;
  const rows = sampleRows(dataset);
  const isContinuous = (values: Float64Array): boolean =>
    findNonZeroIndices(values).length >= MIN_DENSITY * length && new Set(values).size >= MIN_DISTINCT_VALUES;
  if (!rows.subarray(0, 3).some((row) => isContinuous(vectors.readRow(row)))) return undefined;
  const sample = Array.from(rows, (row) => vectors.readRow(row));
  const columns = Array.from({ length }, (_, index) =>
    sample.map((values) => values[index]).filter(Number.isFinite),
  );
  const means = Float64Array.from(columns, (column) => sum(column) / column.length);
  const deviations = means.map((mean, index) => Math.hypot(...columns[index].map((value) => value - mean)));
  const isUnscaled = isFewShot && isRectified(columns);
  if (!isUnscaled && !haveOneUnit(deviations, MAX_DEVIATION_RATIO)) return undefined;
  // A missing value, and any value of a constant column, is 0.
  const scaleValue = (value: number, index: number): number =>
    (deviations[index] && (value - means[index]) / (isUnscaled ? 1 : deviations[index])) || 0;
  const scaled = { length, isUnscaled, readRow: (row: number) => vectors.readRow(row).map(scaleValue) };
  const hasManyDirections = isUnscaled || estimateNoiseRank(dataset, scaled) >= MIN_NOISE_RANK;
  return hasManyDirections && !hasRadialClasses(dataset, scaled) ? scaled : undefined;
}
