// The subproblem of solvers/linear/augmented-lagrangian.ts. Each listed row has an unclipped multiplier z, from
// which β = clip(softThreshold(z, stepSize·ε)). When its decision rises by q, z falls by stepSize·q.
import { loadAt, storeAt, sumLanes } from '../lanes';
import { clip, DualArrays, loadPair, softThreshold } from './dual';
import { addRow, LinearRowsStruct } from './rows';

/** Arrays with an entry for each listed row, padded to an even length. */
@unmanaged
class ProximalArrays {
  list: usize;
  unclipped: usize;
  stepSize: usize;
  lower: usize;
  upper: usize;
  /** β where the subproblem began. */
  centers: usize;
  /** q, along the Newton direction. */
  decisionSteps: usize;
  /** Receives the rows whose β lies strictly between two breakpoints. */
  free: usize;
}

/**
 * Sets the subproblem up around the present multipliers, with the step σ for each unit of weight. Lists the rows that
 * are free, writes to `decisionSteps` how far each would move if it stayed free, and returns their number.
 */
export function beginProximal(
  size: i32,
  dualAddress: usize,
  proximalAddress: usize,
  epsilon: f64,
  sigma: f64,
): i32 {
  const dual = changetype<DualArrays>(dualAddress);
  const proximal = changetype<ProximalArrays>(proximalAddress);
  let freeCount = 0;
  for (let k = 0; k < size; k++) {
    const row = loadAt<i32>(proximal.list, k);
    const step = sigma * loadAt<f64>(dual.weights, row);
    const damping = 1 / (1 + step * loadAt<f64>(dual.diagonal, row));
    const beta = loadAt<f64>(dual.multipliers, row);
    const residual = loadAt<f64>(dual.targets, row) - loadAt<f64>(dual.decisions, row);
    const unclipped = damping * (beta + step * residual);
    const lower = loadAt<f64>(dual.lower, row);
    const upper = loadAt<f64>(dual.upper, row);
    storeAt<f64>(proximal.unclipped, k, unclipped);
    storeAt<f64>(proximal.stepSize, k, damping * step);
    storeAt<f64>(proximal.lower, k, lower);
    storeAt<f64>(proximal.upper, k, upper);
    storeAt<f64>(proximal.centers, k, beta);
    storeAt<i32>(proximal.free, freeCount, row);
    storeAt<f64>(
      proximal.decisionSteps,
      freeCount,
      unclipped - copysign(damping * step * epsilon, beta) - beta,
    );
    freeCount += i32(beta > lower) & i32(beta < upper) & i32(beta != 0);
  }
  storeAt<f64>(proximal.unclipped, size, 0);
  storeAt<f64>(proximal.stepSize, size, 0);
  storeAt<f64>(proximal.lower, size, 0);
  storeAt<f64>(proximal.upper, size, 0);
  storeAt<f64>(proximal.decisionSteps, size, 0);
  return freeCount;
}

function computeUnclipped(proximal: ProximalArrays, k: i32, length: f64): v128 {
  const decrease = f64x2.mul(loadPair(proximal.stepSize, k), loadPair(proximal.decisionSteps, k));
  return f64x2.sub(loadPair(proximal.unclipped, k), f64x2.mul(f64x2.splat(length), decrease));
}

function computeMultipliers(unclipped: v128, proximal: ProximalArrays, k: i32, epsilon: f64): v128 {
  const thresholded = softThreshold<f64>(
    unclipped,
    f64x2.mul(loadPair(proximal.stepSize, k), f64x2.splat(epsilon)),
  );
  return clip<f64>(thresholded, loadPair(proximal.lower, k), loadPair(proximal.upper, k));
}

function areFree(beta: v128, proximal: ProximalArrays, k: i32): v128 {
  const inside = v128.and(
    f64x2.gt(beta, loadPair(proximal.lower, k)),
    f64x2.lt(beta, loadPair(proximal.upper, k)),
  );
  return v128.and(inside, f64x2.ne(beta, f64x2.splat(0)));
}

/** Writes what the rows add to the slope over a step of this length, and their curvature at its end. */
export function evaluateLineSearch(
  size: i32,
  proximalAddress: usize,
  epsilon: f64,
  length: f64,
  totals: usize,
): void {
  const proximal = changetype<ProximalArrays>(proximalAddress);
  let slope = f64x2.splat(0);
  let curvature = slope;
  for (let k = 0; k < size; k += 2) {
    const decisionStep = loadPair(proximal.decisionSteps, k);
    const before = computeMultipliers(loadPair(proximal.unclipped, k), proximal, k, epsilon);
    const beta = computeMultipliers(computeUnclipped(proximal, k, length), proximal, k, epsilon);
    slope = f64x2.add(slope, f64x2.mul(f64x2.sub(before, beta), decisionStep));
    const curvatureTerm = f64x2.mul(loadPair(proximal.stepSize, k), f64x2.mul(decisionStep, decisionStep));
    curvature = f64x2.add(curvature, v128.and(curvatureTerm, areFree(beta, proximal, k)));
  }
  store<f64>(totals, sumLanes(slope));
  store<f64>(totals, sumLanes(curvature), 8);
}

/**
 * Takes a step for the rows from an even `from` to `to`, and keeps `sum` = Σβx up to date. Adds to two totals:
 * the free rows, which it lists, and Σ(β − center)²/stepSize.
 */
export function takeStep(
  from: i32,
  to: i32,
  rowsAddress: usize,
  dualAddress: usize,
  proximalAddress: usize,
  epsilon: f64,
  length: f64,
  sum: usize,
  totals: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const dual = changetype<DualArrays>(dualAddress);
  const proximal = changetype<ProximalArrays>(proximalAddress);
  let freeCount = <i32>load<f64>(totals);
  let proximalDistance = load<f64>(totals, 8);
  for (let pair = from; pair < to; pair += 2) {
    const unclipped = computeUnclipped(proximal, pair, length);
    v128.store(proximal.unclipped + <usize>pair * 8, unclipped);
    const betas = computeMultipliers(unclipped, proximal, pair, epsilon);
    const free = i64x2.bitmask(areFree(betas, proximal, pair));
    for (let k = pair; k < min(pair + 2, to); k++) {
      const row = loadAt<i32>(proximal.list, k);
      const beta = k == pair ? f64x2.extract_lane(betas, 0) : f64x2.extract_lane(betas, 1);
      const change = beta - loadAt<f64>(dual.multipliers, row);
      if (change != 0) addRow(sum, change, rows, row);
      storeAt<f64>(dual.multipliers, row, beta);
      storeAt<i32>(proximal.free, freeCount, row);
      freeCount += (free >> (k - pair)) & 1;
      const distance = beta - loadAt<f64>(proximal.centers, k);
      proximalDistance += (distance * distance) / loadAt<f64>(proximal.stepSize, k);
    }
  }
  store<f64>(totals, freeCount);
  store<f64>(totals, proximalDistance, 8);
}
