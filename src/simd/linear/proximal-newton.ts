// The loops of solvers/linear/proximal-newton.ts. Over the rows inside the margin, with qᵢ = 1/√δᵢ, its model is
//
//   min ½‖r − A·d − q·s‖² + ‖w + d‖₁,   where Aᵢⱼ = qᵢxᵢⱼ and rᵢ = qᵢ(tᵢ − f(xᵢ)),
//
// for the step d of the working set's weights and the step s of the intercept. The optimal s is q·(r − A·d)/‖q‖².
// Substituting it centers each column of A along q, which is done implicitly so that A stays sparse.
import { loadAt, storeAt, sumLanes } from '../lanes';
import { clip, computeLoss, DualArrays, loadPair, storePair } from './dual';
import { getRowStart, LinearRowsStruct } from './rows';
import { addSparse, dotSparse, shuffleRange } from './vectors';

/** `#buildModel` in solvers/linear/proximal-newton.ts allocates the arrays. */
@unmanaged
class QuadraticModel {
  /** [rows]: q, which is 0 outside the margin, and r − A·d. */
  scales: usize;
  residuals: usize;
  /** [4]: ‖q‖², q·(r − A·d), the random state, and the count of columns that the epoch has not shrunk. */
  totals: usize;
  /** [working set]: the packed columns, their products with q, their squared norms, their violations, and the visiting order. */
  columnList: usize;
  products: usize;
  squares: usize;
  violations: usize;
  order: usize;
  /** A, in compressed sparse columns. */
  offsets: usize;
  rowIndices: usize;
  values: usize;
}

/** Indices in `totals`. */
const SQUARED_NORM = 0;
const RESIDUAL_SUM = 1;
const RANDOM = 2;
const KEPT_COUNT = 3;
/** A centered column's squared norm is at least this share of the uncentered one, which covers the cancellation. */
const MIN_CURVATURE_SHARE = 1e-12;

/** The loss at the decision values plus length·steps. */
export function computeLossAlong(count: i32, dualAddress: usize, steps: usize, length: f64): f64 {
  const dual = changetype<DualArrays>(dualAddress);
  let losses = f64x2.splat(0);
  for (let row = 0; row < count; row += 2) {
    const decision = f64x2.add(
      loadPair(dual.decisions, row),
      f64x2.mul(f64x2.splat(length), loadPair(steps, row)),
    );
    const residual = f64x2.sub(loadPair(dual.targets, row), decision);
    const loss = computeLoss<f64>(
      residual,
      f64x2.splat(0),
      loadPair(dual.diagonal, row),
      loadPair(dual.lower, row),
      loadPair(dual.upper, row),
    );
    losses = f64x2.add(losses, loss);
  }
  return sumLanes(losses);
}

/** Sets β to minus the loss's derivative. */
export function deriveMultipliers(count: i32, dualAddress: usize): void {
  const dual = changetype<DualArrays>(dualAddress);
  for (let row = 0; row < count; row += 2) {
    const residual = f64x2.sub(loadPair(dual.targets, row), loadPair(dual.decisions, row));
    const beta = f64x2.div(residual, loadPair(dual.diagonal, row));
    // A row without weight has δ = 0 and bounds of 0.
    storePair(dual.multipliers, row, clip<f64>(beta, loadPair(dual.lower, row), loadPair(dual.upper, row)));
  }
}

/** A bit for each of two columns that has a non-zero weight or a |gradient| above the threshold. */
function markColumns(hyperplane: usize, gradient: usize, column: i32, thresholds: v128): i32 {
  const isCandidate = f64x2.gt(f64x2.abs(loadPair(gradient, column)), thresholds);
  return i64x2.bitmask(v128.or(f64x2.ne(loadPair(hyperplane, column), f64x2.splat(0)), isCandidate));
}

/**
 * Lists the columns with a non-zero weight, and the others whose |gradient| is largest and above `threshold`: about as many
 * again, or `minCandidates`. Returns their count.
 */
export function selectColumns(
  width: i32,
  hyperplane: usize,
  gradient: usize,
  threshold: f64,
  minCandidates: i32,
  list: usize,
): i32 {
  const thresholds = f64x2.splat(threshold);
  let count = 0;
  for (let first = 0; first < width; first += 4) {
    let mask =
      markColumns(hyperplane, gradient, first, thresholds) |
      (markColumns(hyperplane, gradient, first + 2, thresholds) << 2);
    // The last column is the intercept's.
    for (; mask && first + ctz(mask) < width - 1; mask &= mask - 1)
      storeAt<i32>(list, count++, first + ctz(mask));
  }
  // Each pass drops the candidates below the geometric mean, which is about half of them.
  for (let previousCount = count + 1; count < previousCount;) {
    let candidateCount = 0;
    let exponentSum: f64 = 0;
    for (let k = 0; k < count; k++) {
      const column = loadAt<i32>(list, k);
      if (loadAt<f64>(hyperplane, column) != 0) continue;
      candidateCount++;
      exponentSum += getMagnitudeRank(gradient, column);
    }
    if (candidateCount <= max(minCandidates, count - candidateCount)) break;
    previousCount = count;
    count = 0;
    for (let k = 0; k < previousCount; k++) {
      const column = loadAt<i32>(list, k);
      storeAt<i32>(list, count, column);
      count +=
        i32(loadAt<f64>(hyperplane, column) != 0) |
        i32(getMagnitudeRank(gradient, column) * candidateCount >= exponentSum);
    }
  }
  return count;
}

/** The exponent and the first fraction bits of |array[index]|: an integer that is about linear in its logarithm. */
function getMagnitudeRank(array: usize, index: i32): f64 {
  return <f64>(loadAt<i32>(array, 2 * index + 1) & 0x7fffffff);
}

/** Sets q, r and their totals. */
export function setModelRows(count: i32, dualAddress: usize, modelAddress: usize): void {
  const dual = changetype<DualArrays>(dualAddress);
  const model = changetype<QuadraticModel>(modelAddress);
  let squaredNorms = f64x2.splat(0);
  let residualSums = squaredNorms;
  for (let row = 0; row < count; row += 2) {
    const isInside = f64x2.ne(loadPair(dual.multipliers, row), f64x2.splat(0));
    const q = v128.and(isInside, f64x2.div(f64x2.splat(1), f64x2.sqrt(loadPair(dual.diagonal, row))));
    const residual = f64x2.mul(q, f64x2.sub(loadPair(dual.targets, row), loadPair(dual.decisions, row)));
    storePair(model.scales, row, q);
    storePair(model.residuals, row, residual);
    squaredNorms = f64x2.add(squaredNorms, f64x2.mul(q, q));
    residualSums = f64x2.add(residualSums, f64x2.mul(q, residual));
  }
  storeAt<f64>(model.totals, SQUARED_NORM, sumLanes(squaredNorms));
  storeAt<f64>(model.totals, RESIDUAL_SUM, sumLanes(residualSums));
}

/** Appends a range of the working set to A. `columns` is the transpose of the packed rows. */
export function appendModelColumns(from: i32, to: i32, columnsAddress: usize, modelAddress: usize): void {
  const columns = changetype<LinearRowsStruct>(columnsAddress);
  const model = changetype<QuadraticModel>(modelAddress);
  let next = loadAt<i32>(model.offsets, from);
  for (let slot = from; slot < to; slot++) {
    const column = loadAt<i32>(model.columnList, slot);
    let product: f64 = 0;
    let square: f64 = 0;
    for (
      let entry = getRowStart(columns, column), end = getRowStart(columns, column + 1);
      entry < end;
      entry++
    ) {
      const row = loadAt<i32>(columns.indices, entry);
      const q = loadAt<f64>(model.scales, row);
      const value = q * loadAt<f64>(columns.values, entry);
      storeAt<i32>(model.rowIndices, next, row);
      storeAt<f64>(model.values, next, value);
      next += i32(q != 0);
      product += q * value;
      square += value * value;
    }
    storeAt<i32>(model.offsets, slot + 1, next);
    storeAt<f64>(model.products, slot, product);
    storeAt<f64>(model.squares, slot, square);
  }
}

/**
 * Minimizes the model along each weight, in random order. Returns the largest violation. A zero weight whose violation
 * is below −shrinkThreshold leaves the order. */
export function runColumnEpoch(
  from: i32,
  to: i32,
  columnCount: i32,
  modelAddress: usize,
  hyperplane: usize,
  relaxation: f64,
  shrinkThreshold: f64,
): f64 {
  const model = changetype<QuadraticModel>(modelAddress);
  const squaredNorm = loadAt<f64>(model.totals, SQUARED_NORM);
  const residuals = model.residuals;
  let residualSum = loadAt<f64>(model.totals, RESIDUAL_SUM);
  let maxViolation: f64 = 0;
  let keptCount = from == 0 ? 0 : <i32>loadAt<f64>(model.totals, KEPT_COUNT);
  storeAt<f64>(
    model.totals,
    RANDOM,
    shuffleRange(from, to, model.order, columnCount, <u32>loadAt<f64>(model.totals, RANDOM)),
  );
  for (let k = from; k < to; k++) {
    const slot = loadAt<i32>(model.order, k);
    const start = loadAt<i32>(model.offsets, slot);
    const end = loadAt<i32>(model.offsets, slot + 1);
    const product = loadAt<f64>(model.products, slot);
    const mean = product == 0 ? 0 : product / squaredNorm;
    const gradient = dotSparse(model.rowIndices, model.values, start, end, residuals) - mean * residualSum;
    const column = loadAt<i32>(model.columnList, slot);
    const weight = loadAt<f64>(hyperplane, column);
    const violation = weight == 0 ? abs(gradient) - 1 : abs(gradient - copysign<f64>(1, weight));
    storeAt<f64>(model.violations, slot, violation);
    if (violation < -shrinkThreshold) continue;
    storeAt<i32>(model.order, keptCount++, slot);
    if (!(violation > 0)) continue;
    maxViolation = max(maxViolation, violation);
    const square = loadAt<f64>(model.squares, slot);
    const curvature = max(square - mean * product, MIN_CURVATURE_SHARE * square) / relaxation;
    const scaled = curvature * weight + gradient;
    const next = abs(scaled) > 1 ? (scaled - copysign<f64>(1, scaled)) / curvature : 0;
    storeAt<f64>(hyperplane, column, next);
    addSparse(residuals, weight - next, model.rowIndices, model.values, start, end);
    residualSum += (weight - next) * product;
  }
  storeAt<f64>(model.totals, RESIDUAL_SUM, residualSum);
  storeAt<f64>(model.totals, KEPT_COUNT, keptCount);
  return maxViolation;
}
