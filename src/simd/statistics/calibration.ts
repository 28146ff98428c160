// The loops over rows that calibrate a machine. Points are arrays of float64, padded with zeros to a multiple of 4.
import { exp2, fillExp2Table } from '../exp2';
import { addAt, loadAt, multiplyAdd, storeAt, sumLanes } from '../lanes';

/** The points whose exponentials are computed together. */
const CHUNK_BYTES: usize = 2048;

/** Adds the rows that have weight to counts[0] or, if their target is positive, to counts[1]. */
export function addSideCounts(count: i32, targets: usize, weights: usize, counts: usize): void {
  let rowCount = 0;
  let positiveCount = 0;
  for (let row = 0; row < count; row++) {
    const hasWeight = i32(loadAt<f64>(weights, row) > 0);
    rowCount += hasWeight;
    positiveCount += hasWeight & i32(loadAt<f64>(targets, row) > 0);
  }
  store<i32>(counts, load<i32>(counts) + rowCount - positiveCount);
  store<i32>(counts, load<i32>(counts, 4) + positiveCount, 4);
}

/** Adds the weight of the true positives to totals[0], and that of all errors to totals[1]. */
export function addOutcomeWeights(
  count: i32,
  decisions: usize,
  targets: usize,
  weights: usize,
  threshold: f64,
  totals: usize,
): void {
  let truePositives: f64 = 0;
  let errors: f64 = 0;
  for (let row = 0; row < count; row++) {
    const isPredicted = loadAt<f64>(decisions, row) >= threshold;
    if (isPredicted != loadAt<f64>(targets, row) > 0) errors += loadAt<f64>(weights, row);
    else if (isPredicted) truePositives += loadAt<f64>(weights, row);
  }
  store<f64>(totals, load<f64>(totals) + truePositives);
  store<f64>(totals, load<f64>(totals, 8) + errors, 8);
}

/** decisions[row] = foldDecisions[row], where the fold gives the row no weight. */
export function takeHeldOutDecisions(
  count: i32,
  decisions: usize,
  foldDecisions: usize,
  foldWeights: usize,
): void {
  for (let row = 0; row < count; row++) {
    const source = select<usize>(foldDecisions, decisions, loadAt<f64>(foldWeights, row) == 0);
    storeAt<f64>(decisions, row, loadAt<f64>(source, row));
  }
}

/**
 * Turns decision values, ±1 targets and weights into standardized values u, Platt's soft targets, and weights that add up
 * to 1. Writes three results: the decisions' mean and deviation, and the mean soft target.
 */
export function prepareSigmoidPoints(
  count: i32,
  u: usize,
  targets: usize,
  weights: usize,
  results: usize,
): void {
  let totalWeight: f64 = 0;
  for (let row = 0; row < count; row++) {
    const weight = loadAt<f64>(weights, row);
    totalWeight += weight;
    if (weight == 0) storeAt<f64>(u, row, 0);
  }
  // Soft targets keep the slope finite when the classes are separated.
  store<i64>(results, 0);
  addSideCounts(count, targets, weights, results);
  const negativeTarget = 1.0 / (load<i32>(results) + 2);
  const positiveTarget = 1.0 - 1.0 / (load<i32>(results, 4) + 2);
  let mean: f64 = 0;
  let prior: f64 = 0;
  for (let row = 0; row < count; row++) {
    const target = loadAt<f64>(targets, row) > 0 ? positiveTarget : negativeTarget;
    const weight = loadAt<f64>(weights, row) / totalWeight;
    storeAt<f64>(targets, row, target);
    storeAt<f64>(weights, row, weight);
    mean += weight * loadAt<f64>(u, row);
    prior += weight * target;
  }
  let variance: f64 = 0;
  for (let row = 0; row < count; row++) {
    const difference = loadAt<f64>(u, row) - mean;
    variance += loadAt<f64>(weights, row) * difference * difference;
  }
  const deviation = sqrt(variance);
  for (let row = 0; row < count; row++) storeAt<f64>(u, row, (loadAt<f64>(u, row) - mean) / deviation);
  store<f64>(results, mean);
  store<f64>(results, deviation, 8);
  store<f64>(results, prior, 16);
}

/** Writes the weighted means of the points in `binCount` equal intervals of u, as three arrays from `bins` on. */
export function mergeIntoBins(
  count: i32,
  u: usize,
  targets: usize,
  weights: usize,
  binCount: i32,
  bins: usize,
): void {
  let lowest: f64 = 0;
  let highest: f64 = 0;
  for (let row = 0; row < count; row++) {
    const value = loadAt<f64>(u, row);
    if (value < lowest) lowest = value;
    if (value > highest) highest = value;
  }
  memory.fill(bins, 0, 24 * binCount);
  const binsPerUnit = (binCount - 1) / (highest - lowest);
  for (let row = 0; row < count; row++) {
    const bin = min(binCount - 1, <i32>((loadAt<f64>(u, row) - lowest) * binsPerUnit));
    const weight = loadAt<f64>(weights, row);
    addAt(bins, bin, weight * loadAt<f64>(u, row));
    addAt(bins, binCount + bin, weight * loadAt<f64>(targets, row));
    addAt(bins, 2 * binCount + bin, weight);
  }
  for (let index = 0; index < 2 * binCount; index++) {
    const weight = loadAt<f64>(bins, 2 * binCount + (index % binCount));
    if (weight > 0) storeAt<f64>(bins, index, loadAt<f64>(bins, index) / weight);
  }
}

/** ln(1 + x) for 0 ≤ x ≤ 1, as 2·atanh(s) with s = x / (2 + x) ≤ ⅓. The 8 terms of `series` leave an error of 1e-9. */
function computeLog1p(x: v128, series: usize): v128 {
  const s = f64x2.div(x, f64x2.add(f64x2.splat(2), x));
  const square = f64x2.mul(s, s);
  let sum = v128.load64_splat(series);
  for (let offset: usize = 8; offset < 64; offset += 8)
    sum = multiplyAdd<f64>(sum, square, v128.load64_splat(series + offset));
  return f64x2.mul(s, sum);
}

/**
 * Writes six results for logistic(a·u + b): the cross-entropy, its gradient by a and b, and its Hessian by aa, ab and bb.
 * The scratch takes 128 + CHUNK_BYTES.
 */
export function evaluateSigmoid(
  count: i32,
  u: usize,
  targets: usize,
  weights: usize,
  a: f64,
  b: f64,
  scratch: usize,
  results: usize,
): void {
  const series = scratch + 64;
  const exponentials = scratch + 128;
  fillExp2Table(scratch, 8);
  for (let k = 0; k < 8; k++) storeAt<f64>(series, 7 - k, 2.0 / (2 * k + 1));
  const slopes = f64x2.splat(a), offsets = f64x2.splat(b), zeros = f64x2.splat(0), ones = f64x2.splat(1); // prettier-ignore
  let loss = zeros, ga = zeros, gb = zeros, haa = zeros, hab = zeros, hbb = zeros; // prettier-ignore
  for (let start: usize = 0; start < 8 * <usize>count; start += CHUNK_BYTES) {
    const bytes = min(CHUNK_BYTES, 8 * <usize>count - start);
    for (let offset: usize = 0; offset < bytes; offset += 16) {
      const z = multiplyAdd<f64>(slopes, v128.load(u + start + offset), offsets);
      const exponent = f64x2.mul(f64x2.abs(z), f64x2.splat(-Math.LOG2E));
      v128.store(exponentials + offset, f64x2.pmax(exponent, f64x2.splat(-500)));
    }
    exp2<f64>(exponentials, exponentials, bytes, scratch);
    for (let offset: usize = 0; offset < bytes; offset += 16) {
      const value = v128.load(u + start + offset);
      const target = v128.load(targets + start + offset);
      const weight = v128.load(weights + start + offset);
      const z = multiplyAdd<f64>(slopes, value, offsets);
      const odds = v128.load(exponentials + offset);
      const p = f64x2.div(v128.bitselect(ones, odds, f64x2.gt(z, zeros)), f64x2.add(ones, odds));
      const linearPart = f64x2.sub(f64x2.pmax(z, zeros), f64x2.mul(target, z));
      loss = multiplyAdd<f64>(weight, f64x2.add(linearPart, computeLog1p(odds, series)), loss);
      const error = f64x2.mul(weight, f64x2.sub(p, target));
      const curvature = f64x2.mul(weight, f64x2.mul(p, f64x2.sub(ones, p)));
      ga = multiplyAdd<f64>(error, value, ga);
      gb = f64x2.add(gb, error);
      haa = multiplyAdd<f64>(f64x2.mul(curvature, value), value, haa);
      hab = multiplyAdd<f64>(curvature, value, hab);
      hbb = f64x2.add(hbb, curvature);
    }
  }
  store<f64>(results, sumLanes(loss));
  store<f64>(results, sumLanes(ga), 8);
  store<f64>(results, sumLanes(gb), 16);
  store<f64>(results, sumLanes(haa), 24);
  store<f64>(results, sumLanes(hab), 32);
  store<f64>(results, sumLanes(hbb), 40);
}
