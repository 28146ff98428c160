// What one row adds to the dual in solvers/linear/iterate.ts, written for a vector of rows. The row has the
// multiplier β in [lower, upper], the residual r = t − f(x) and the diagonal term δ.
import { loadAt, maxLane, storeAt, sumLanes } from '../lanes';

/** Arrays with an entry for each row, padded to an even length. */
@unmanaged
export class DualArrays {
  targets: usize;
  weights: usize;
  lower: usize;
  upper: usize;
  diagonal: usize;
  multipliers: usize;
  decisions: usize;
  violations: usize;
}

export function loadPair(array: usize, index: i32): v128 {
  return v128.load(array + <usize>index * 8);
}

export function storePair(array: usize, index: i32, values: v128): void {
  v128.store(array + <usize>index * 8, values);
}

/** NaN becomes `lower`. */
export function clip<T>(values: v128, lower: v128, upper: v128): v128 {
  return v128.pmin<T>(upper, v128.pmax<T>(lower, values));
}

/** Moves values toward 0 by `amount`, and no further. */
export function softThreshold<T>(values: v128, amount: v128): v128 {
  return v128.sub<T>(values, clip<T>(values, v128.neg<T>(amount), amount));
}

/** βr − ε|β| − ½δβ² */
export function computeDualTerm<T>(beta: v128, residual: v128, epsilons: v128, diagonal: v128): v128 {
  const slope = v128.sub<T>(residual, v128.mul<T>(v128.mul<T>(v128.splat<T>(0.5), diagonal), beta));
  return v128.sub<T>(v128.mul<T>(beta, slope), v128.mul<T>(epsilons, v128.abs<T>(beta)));
}

/** The primal loss, which is the largest dual term of any β. Dividing by δ = 0 picks a bound. */
export function computeLoss<T>(
  residual: v128,
  epsilons: v128,
  diagonal: v128,
  lower: v128,
  upper: v128,
): v128 {
  const excess = softThreshold<T>(residual, epsilons);
  return computeDualTerm<T>(
    clip<T>(v128.div<T>(excess, diagonal), lower, upper),
    excess,
    v128.splat<T>(0),
    diagonal,
  );
}

/** The β that maximizes the dual along its own axis, before clipping. `gradient` is r − δβ. */
export function stepCoordinate<T>(beta: v128, gradient: v128, curvature: v128, epsilons: v128): v128 {
  return softThreshold<T>(
    v128.add<T>(beta, v128.div<T>(gradient, curvature)),
    v128.div<T>(epsilons, curvature),
  );
}

/** The dual's slope as β rises, or −∞ at its bound. `gradient` is r − δβ. */
export function computeUpSlope(beta: v128, gradient: v128, bound: v128, epsilons: v128): v128 {
  const cost = v128.bitselect(f64x2.neg(epsilons), epsilons, f64x2.lt(beta, f64x2.splat(0)));
  return v128.bitselect(f64x2.sub(gradient, cost), f64x2.splat(-Infinity), f64x2.lt(beta, bound));
}

export function computeDownSlope(beta: v128, gradient: v128, bound: v128, epsilons: v128): v128 {
  return computeUpSlope(f64x2.neg(beta), f64x2.neg(gradient), f64x2.neg(bound), epsilons);
}

/**
 * Stores each row's violation: its steepest slope, which is negative by the slack of a multiplier at a bound or
 * at 0. Writes five totals: the loss, the dual without ½‖w‖², the largest up and down slopes, and Σδβ².
 */
export function evaluate(count: i32, dualAddress: usize, epsilon: f64, totals: usize): void {
  const dual = changetype<DualArrays>(dualAddress);
  const epsilons = f64x2.splat(epsilon);
  let losses = f64x2.splat(0);
  let dualTerms = losses;
  let quadraticTerms = losses;
  let maxUpSlopes = f64x2.splat(-Infinity);
  let maxDownSlopes = maxUpSlopes;
  for (let row = 0; row < count; row += 2) {
    const target = loadPair(dual.targets, row);
    const residual = f64x2.sub(target, loadPair(dual.decisions, row));
    const beta = loadPair(dual.multipliers, row);
    const diagonal = loadPair(dual.diagonal, row);
    const lower = loadPair(dual.lower, row);
    const upper = loadPair(dual.upper, row);
    const gradient = f64x2.sub(residual, f64x2.mul(diagonal, beta));
    const up = computeUpSlope(beta, gradient, upper, epsilons);
    const down = computeDownSlope(beta, gradient, lower, epsilons);
    losses = f64x2.add(losses, computeLoss<f64>(residual, epsilons, diagonal, lower, upper));
    dualTerms = f64x2.add(dualTerms, computeDualTerm<f64>(beta, target, epsilons, diagonal));
    quadraticTerms = f64x2.add(quadraticTerms, f64x2.mul(diagonal, f64x2.mul(beta, beta)));
    maxUpSlopes = f64x2.pmax(maxUpSlopes, up);
    maxDownSlopes = f64x2.pmax(maxDownSlopes, down);
    storePair(dual.violations, row, f64x2.pmax(up, down));
  }
  store<f64>(totals, sumLanes(losses));
  store<f64>(totals, sumLanes(dualTerms), 8);
  store<f64>(totals, maxLane(maxUpSlopes), 16);
  store<f64>(totals, maxLane(maxDownSlopes), 24);
  store<f64>(totals, sumLanes(quadraticTerms), 32);
}

/** Lists the rows that are not shrunk, whose violation exceeds −shrinkThreshold, and returns their count. */
export function selectActiveRows(count: i32, dualAddress: usize, shrinkThreshold: f64, list: usize): i32 {
  const dual = changetype<DualArrays>(dualAddress);
  let size = 0;
  for (let row = 0; row < count; row++) {
    storeAt<i32>(list, size, row);
    size += i32(loadAt<f64>(dual.violations, row) > -shrinkThreshold);
  }
  return size;
}

/**
 * Centers the targets, and sets the bounds and the diagonal from the weights. Writes four totals: Σ weight, and the
 * weighted means of the targets, of their squared deviations and of the rows' squared norms.
 */
export function initializeRows(
  count: i32,
  dualAddress: usize,
  C: f64,
  isSquared: bool,
  isOneSided: bool,
  squaredNorms: usize,
  totals: usize,
): void {
  const dual = changetype<DualArrays>(dualAddress);
  let totalWeight: f64 = 0;
  let mean: f64 = 0;
  for (let row = 0; row < count; row++) {
    totalWeight += loadAt<f64>(dual.weights, row);
    mean += loadAt<f64>(dual.weights, row) * loadAt<f64>(dual.targets, row);
  }
  mean /= totalWeight;
  let targetSquares: f64 = 0;
  let rowSquares: f64 = 0;
  for (let row = 0; row < count; row++) {
    const weight = loadAt<f64>(dual.weights, row);
    const target = loadAt<f64>(dual.targets, row);
    storeAt<f64>(dual.targets, row, weight == 0 ? 0 : target - mean);
    if (weight == 0) continue;
    const bound = reinterpret<i64>(isSquared ? Infinity : C * weight);
    // A mask in place of a branch, which shuffled labels would mispredict.
    storeAt<f64>(dual.lower, row, 0 - reinterpret<f64>(bound & -(<i64>(i32(!isOneSided) | i32(target < 0)))));
    storeAt<i64>(dual.upper, row, bound & -(<i64>(i32(!isOneSided) | i32(target > 0))));
    if (isSquared) storeAt<f64>(dual.diagonal, row, 0.5 / (C * weight));
    targetSquares += weight * (target - mean) * (target - mean);
    rowSquares += weight * loadAt<f64>(squaredNorms, row);
  }
  store<f64>(totals, totalWeight);
  store<f64>(totals, mean, 8);
  store<f64>(totals, targetSquares / totalWeight, 16);
  store<f64>(totals, rowSquares / totalWeight, 24);
}

export function clipMultipliers(count: i32, dualAddress: usize): void {
  const dual = changetype<DualArrays>(dualAddress);
  for (let row = 0; row < count; row += 2) {
    const beta = clip<f64>(
      loadPair(dual.multipliers, row),
      loadPair(dual.lower, row),
      loadPair(dual.upper, row),
    );
    storePair(dual.multipliers, row, beta);
  }
}

/** The largest |β| / weight. */
export function findMaxMultiplier(count: i32, dualAddress: usize): f64 {
  const dual = changetype<DualArrays>(dualAddress);
  let largest = f64x2.splat(0);
  for (let row = 0; row < count; row += 2) {
    // pmax ignores the NaN of a row without weight.
    largest = f64x2.pmax(
      largest,
      f64x2.div(f64x2.abs(loadPair(dual.multipliers, row)), loadPair(dual.weights, row)),
    );
  }
  return maxLane(largest);
}

/** With `sign` 0, the distance of β from 0 and from its bounds. Otherwise |β| if β has that sign. */
function computeSlack(dual: DualArrays, row: i32, sign: f64): v128 {
  const beta = loadPair(dual.multipliers, row);
  if (sign != 0) return f64x2.pmax(f64x2.splat(0), f64x2.mul(f64x2.splat(sign), beta));
  const toBounds = f64x2.pmin(
    f64x2.sub(beta, loadPair(dual.lower, row)),
    f64x2.sub(loadPair(dual.upper, row), beta),
  );
  return f64x2.pmin(f64x2.abs(beta), toBounds);
}

function sumSlacks(count: i32, dual: DualArrays, sign: f64): f64 {
  let total = f64x2.splat(0);
  for (let row = 0; row < count; row += 2) total = f64x2.add(total, computeSlack(dual, row, sign));
  return sumLanes(total);
}

/** Makes Σβ = 0 by moving the free multipliers. Those at a bound move only if that is not enough. */
export function balanceMultipliers(count: i32, dualAddress: usize, roundoff: f64): void {
  const dual = changetype<DualArrays>(dualAddress);
  let sums = f64x2.splat(0);
  for (let row = 0; row < count; row += 2) sums = f64x2.add(sums, loadPair(dual.multipliers, row));
  const excess = sumLanes(sums);
  let sign: f64 = 0;
  let share = excess / sumSlacks(count, dual, sign);
  if (!(abs(share) < 1)) {
    sign = copysign<f64>(1, excess);
    share = excess / sumSlacks(count, dual, sign);
    // An excess that is only rounding error must not move multipliers off their bounds.
    if (!(abs(share) > roundoff)) return;
  }
  for (let row = 0; row < count; row += 2) {
    const change = f64x2.mul(f64x2.splat(share), computeSlack(dual, row, sign));
    storePair(dual.multipliers, row, f64x2.sub(loadPair(dual.multipliers, row), change));
  }
}
