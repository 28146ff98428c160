import { loadAt, storeAt } from '../lanes';
import {
  clip,
  computeDownSlope,
  computeDualTerm,
  computeLoss,
  computeUpSlope,
  DualArrays,
  stepCoordinate,
} from './dual';
import { addRow, dotRow, getEntryValue, LinearRowsStruct } from './rows';
import { computeGoldenRatioPoint, shuffleRange } from './vectors';

/** Rows that are fetched together, and the most entries of each. */
const PREFETCH_ROWS = 8;
const PREFETCH_ENTRIES = 96;

/** The state of an epoch. It matches `EPOCH_STATE` in solvers/linear/coordinate-descent.ts. */
@unmanaged
class EpochState {
  /** Rows in the list, and those of them that are not shrunk. */
  size: f64;
  keptCount: f64;
  /** Rows whose violation is below −shrinkThreshold leave the list. */
  shrinkThreshold: f64;
  /** The weight ρ of the penalty ½ρ(Σβ)², and Σβ. */
  penalty: f64;
  multiplierSum: f64;
  random: f64;
  /** Sums over the rows that were updated: of 1, their duality gaps, their squared violations and 1/curvature. */
  updateCount: f64;
  gap: f64;
  squaredViolationSum: f64;
  inverseCurvatureSum: f64;
  /** Receives what `prefetch` read, so that the reads are not optimized away. */
  prefetchSink: f64;
}

function loadSplat(array: usize, index: i32): v128 {
  return v128.load64_splat(array + <usize>index * 8);
}

/** Short sparse rows in random order wait mostly for memory. Reading a few ahead lets those waits overlap. */
function prefetch(
  from: i32,
  to: i32,
  rows: LinearRowsStruct,
  dual: DualArrays,
  list: usize,
  state: EpochState,
): void {
  let read: i64 = 0;
  for (let k = from; k < to; k++) {
    const row = loadAt<i32>(list, k);
    read ^=
      loadAt<i64>(dual.multipliers, row) ^ loadAt<i64>(dual.targets, row) ^ loadAt<i64>(dual.diagonal, row);
    read ^= loadAt<i64>(dual.lower, row) ^ loadAt<i64>(dual.upper, row);
    const start = loadAt<i32>(rows.offsets, row);
    const end = min(start + PREFETCH_ENTRIES, loadAt<i32>(rows.offsets, row + 1));
    for (let entry = start; entry < end; entry += 8) {
      read ^= reinterpret<i64>(getEntryValue(rows.values, entry)) ^ loadAt<i32>(rows.indices, entry);
    }
  }
  state.prefetchSink = <f64>read;
}

/** Maximizes the dual along one multiplier at a time, in random order, and keeps `hyperplane` up to date. */
export function runEpoch(
  from: i32,
  to: i32,
  rowsAddress: usize,
  dualAddress: usize,
  epsilon: f64,
  squaredNorms: usize,
  list: usize,
  hyperplane: usize,
  stateAddress: usize,
): void {
  const rows = changetype<LinearRowsStruct>(rowsAddress);
  const dual = changetype<DualArrays>(dualAddress);
  const state = changetype<EpochState>(stateAddress);
  const epsilons = f64x2.splat(epsilon);
  let keptCount = <i32>state.keptCount;
  state.random = shuffleRange(from, to, list, <i32>state.size, <u32>state.random);
  for (let k = from; k < to; k++) {
    if (rows.isSparse && (k - from) % PREFETCH_ROWS == 0)
      prefetch(k, min(to, k + PREFETCH_ROWS), rows, dual, list, state);
    const row = loadAt<i32>(list, k);
    const beta = loadSplat(dual.multipliers, row);
    const diagonal = loadSplat(dual.diagonal, row);
    const lower = loadSplat(dual.lower, row);
    const upper = loadSplat(dual.upper, row);
    const residual = f64x2.splat(loadAt<f64>(dual.targets, row) - dotRow(rows, row, hyperplane));
    const gradient = f64x2.sub(residual, f64x2.mul(diagonal, beta));
    const slopes = f64x2.pmax(
      computeUpSlope(beta, gradient, upper, epsilons),
      computeDownSlope(beta, gradient, lower, epsilons),
    );
    const violation = f64x2.extract_lane(slopes, 0);
    storeAt<f64>(dual.violations, row, violation);
    if (violation < -state.shrinkThreshold) continue;
    storeAt<i32>(list, keptCount++, row);
    if (violation <= 0) continue;

    const gap = f64x2.sub(
      computeLoss<f64>(residual, epsilons, diagonal, lower, upper),
      computeDualTerm<f64>(beta, residual, epsilons, diagonal),
    );
    state.gap += f64x2.extract_lane(gap, 0);
    state.squaredViolationSum += violation * violation;
    state.updateCount += 1;
    const curvature = f64x2.add(f64x2.splat(loadAt<f64>(squaredNorms, row) + state.penalty), diagonal);
    state.inverseCurvatureSum += 1 / f64x2.extract_lane(curvature, 0);
    const unconstrained = stepCoordinate<f64>(beta, gradient, curvature, epsilons);
    const next = f64x2.extract_lane(clip<f64>(unconstrained, lower, upper), 0);
    const change = next - f64x2.extract_lane(beta, 0);
    storeAt<f64>(dual.multipliers, row, next);
    const intercept = loadAt<f64>(hyperplane, rows.width - 1);
    addRow(hyperplane, change, rows, row);
    storeAt<f64>(hyperplane, rows.width - 1, intercept + state.penalty * change);
    state.multiplierSum += change;
  }
  state.keptCount = keptCount;
}

/**
 * Thins out the listed rows of the larger class, to `ratio` for each row of the smaller one but at least `minShare` of
 * them. Returns the new size, which is the old one if that would keep more than half.
 */
export function sampleMajority(size: i32, dualAddress: usize, list: usize, ratio: f64, minShare: f64): i32 {
  const dual = changetype<DualArrays>(dualAddress);
  let positiveCount = 0;
  for (let k = 0; k < size; k++) positiveCount += i32(loadAt<f64>(dual.upper, loadAt<i32>(list, k)) > 0);
  const minorityCount = min(positiveCount, size - positiveCount);
  const share = max(minShare, (ratio * minorityCount) / (size - minorityCount));
  if (!(share < 0.5)) return size;
  let count = 0;
  for (let k = 0; k < size; k++) {
    const row = loadAt<i32>(list, k);
    const isMinority = loadAt<f64>(dual.upper, row) > 0 == (positiveCount == minorityCount);
    if (isMinority || computeGoldenRatioPoint(k) < share) storeAt<i32>(list, count++, row);
  }
  return count;
}
