// Loads the problems of solvers/linear/greedy-descent.ts, sweeps until they converge, and stores their results.
import { loadAt, promoteHigh } from '../lanes';
import { clip, DualArrays, initializeRows, loadPair, storePair } from './dual';
import {
  addChange,
  applyChanges,
  computePrimal,
  DIAGONAL,
  getIntercept,
  getLane,
  GreedyState,
  LOWER,
  MULTIPLIERS,
  sumFloatLanes,
  sweep,
  TARGETS,
  UPPER,
} from './greedy-sweep';

/** The scratch begins with a `GreedyState`, has a `DualArrays` at 128, and the totals of `initializeRows` at 192. */
const STATE_BYTES: usize = 256;
/** A sweep takes as long as this many steps. */
const STEPS_PER_SWEEP = 8;

/** One problem. It matches `writeTask` in solvers/linear/greedy-descent.ts. */
@unmanaged
class GreedyTask {
  /** Results: b, the primal objective, the duality gap or ∞ if the budget ran out, and the count of sweeps. */
  intercept: f64;
  primal: f64;
  gap: f64;
  sweepCount: f64;
  /** The addresses of float64 arrays. The last two are results, of the Gram matrix's size. */
  targets: f64;
  weights: f64;
  multipliers: f64;
  decisions: f64;
  /** The address of an earlier task to start from, or 0 to start from `multipliers`. */
  start: f64;
  C: f64;
  epsilon: f64;
  isSquared: f64;
  isOneSided: f64;
  gapTolerance: f64;
}

/** Four rows of a float64 array, less `shift`, as float32. */
function loadDemoted(array: usize, row: i32, shift: f64 = 0): v128 {
  const low = f32x4.demote_f64x2_zero(f64x2.sub(loadPair(array, row), f64x2.splat(shift)));
  const high = f32x4.demote_f64x2_zero(f64x2.sub(loadPair(array, row + 2), f64x2.splat(shift)));
  return v128.shuffle<i64>(low, high, 0, 2);
}

/** Takes the start's multipliers, clipped to the bounds. An earlier task's w·x needs correcting only for that clipping. */
function loadStart(state: GreedyState, task: GreedyTask, dual: DualArrays, targetOffset: f64): void {
  const start = changetype<GreedyTask>(<usize>task.start);
  const hasProducts = task.start != 0;
  const multipliers = <usize>(hasProducts ? start.multipliers : task.multipliers);
  if (hasProducts) {
    state.intercept = <f32>(start.intercept - targetOffset);
    for (let row = 0; row < state.size; row += 4)
      v128.store(state.products + 4 * <usize>row, loadDemoted(<usize>start.decisions, row, start.intercept));
  }
  let sums = f32x4.splat(0);
  for (let row = 0; row < state.size; row += 4) {
    const block = getLane(state, row);
    const lower = loadDemoted(dual.lower, row);
    const upper = loadDemoted(dual.upper, row);
    const unclipped = loadDemoted(multipliers, row);
    const beta = clip<f32>(unclipped, lower, upper);
    v128.store(block, loadDemoted(dual.targets, row), TARGETS);
    v128.store(block, loadDemoted(dual.diagonal, row), DIAGONAL);
    v128.store(block, lower, LOWER);
    v128.store(block, upper, UPPER);
    v128.store(block, beta, MULTIPLIERS);
    sums = f32x4.add(sums, beta);
    const included = hasProducts ? unclipped : f32x4.splat(0);
    for (let mask = i32x4.bitmask(f32x4.ne(beta, included)); mask; mask &= mask - 1) {
      const changed = row + ctz(mask);
      const old: f32 = hasProducts ? <f32>loadAt<f64>(multipliers, changed) : 0;
      addChange(state, changed, load<f32>(getLane(state, changed), MULTIPLIERS) - old);
    }
  }
  applyChanges(state);
  state.multiplierSum = sumFloatLanes(sums);
  if (!hasProducts) state.intercept = estimateIntercept(state);
}

/** The b at which the free multipliers have no gradient on average, or 0 if there are none. */
function estimateIntercept(state: GreedyState): f32 {
  let sum: f32 = 0;
  let count: f32 = 0;
  for (let row = 0; row < state.size; row++) {
    const lane = getLane(state, row);
    const beta = load<f32>(lane, MULTIPLIERS);
    if (beta == 0 || beta == load<f32>(lane, LOWER) || beta == load<f32>(lane, UPPER)) continue;
    sum += load<f32>(lane, TARGETS) - loadAt<f32>(state.products, row) - load<f32>(lane, DIAGONAL) * beta;
    sum -= copysign(state.epsilon, beta);
    count++;
  }
  return sum / max<f32>(count, 1);
}

/** Stores two rows' results. A multiplier at a rounded bound takes the exact one. */
function storeResults(task: GreedyTask, dual: DualArrays, row: i32, beta: v128, product: v128): void {
  const bound = v128.bitselect(
    loadPair(dual.upper, row),
    loadPair(dual.lower, row),
    f64x2.gt(beta, f64x2.splat(0)),
  );
  const isAtBound = f64x2.eq(beta, f64x2.promote_low_f32x4(f32x4.demote_f64x2_zero(bound)));
  storePair(<usize>task.multipliers, row, v128.bitselect(bound, beta, isAtBound));
  storePair(<usize>task.decisions, row, f64x2.add(product, f64x2.splat(task.intercept)));
}

/** Sweeps until the gap is within the tolerance or the budget is spent. */
function runSweeps(state: GreedyState, task: GreedyTask, thresholdRatio: f32): void {
  // A sweep with steps overestimates the gap, and one without measures it.
  for (let isMeasuring = true; state.stepsLeft > 0; state.stepsLeft -= STEPS_PER_SWEEP) {
    if (!isMeasuring) state.intercept = getIntercept(state);
    sweep(state, isMeasuring ? Infinity : thresholdRatio * state.maxGap);
    task.sweepCount++;
    if (isMeasuring) task.primal = computePrimal(state);
    task.gap = state.gap + state.penalty * state.multiplierSum * state.multiplierSum;
    const isWithinTolerance = task.gap <= task.gapTolerance * task.primal;
    if (isMeasuring && isWithinTolerance) return;
    isMeasuring = isWithinTolerance;
  }
  task.primal = computePrimal(state);
  task.gap = Infinity;
}

/**
 * Solves the chains `from` to `to`. Chain k is the tasks from the address chains[k] up to chains[k + 1], in order. The
 * scratch takes STATE_BYTES + 56 × size.
 */
export function solveGreedily(
  from: i32,
  to: i32,
  scratch: usize,
  chains: usize,
  gram: usize,
  size: i32,
  count: i32,
  squaredNorms: usize,
  penaltyRatio: f64,
  thresholdRatio: f32,
  maxStepCount: i32,
): void {
  const state = changetype<GreedyState>(scratch);
  const dual = changetype<DualArrays>(scratch + 128);
  const totals = scratch + 192;
  const arrayBytes = 4 * <usize>size;
  for (
    let address = loadAt<usize>(chains, from);
    address < loadAt<usize>(chains, to);
    address += offsetof<GreedyTask>()
  ) {
    const task = changetype<GreedyTask>(address);
    memory.fill(scratch, 0, STATE_BYTES + 14 * arrayBytes);
    state.gram = gram;
    state.size = size;
    state.squaredNorms = squaredNorms;
    state.stepsLeft = maxStepCount;
    state.rows = scratch + STATE_BYTES;
    state.products = state.rows + 5 * arrayBytes;
    dual.targets = state.products + arrayBytes;
    dual.lower = dual.targets + 2 * arrayBytes;
    dual.upper = dual.lower + 2 * arrayBytes;
    dual.diagonal = dual.upper + 2 * arrayBytes;
    dual.weights = <usize>task.weights;
    memory.copy(dual.targets, <usize>task.targets, 8 * <usize>count);
    initializeRows(
      count,
      changetype<usize>(dual),
      task.C,
      task.isSquared != 0,
      task.isOneSided != 0,
      squaredNorms,
      totals,
    );
    const targetOffset = load<f64>(totals, 8);
    state.epsilon = <f32>task.epsilon;
    state.penalty = <f32>(penaltyRatio * load<f64>(totals, 24));
    loadStart(state, task, dual, targetOffset);
    runSweeps(state, task, thresholdRatio);

    task.intercept = <f64>getIntercept(state) + targetOffset;
    for (let row = 0; row < size; row += 4) {
      const beta = v128.load(getLane(state, row), MULTIPLIERS);
      const product = v128.load(state.products + 4 * <usize>row);
      storeResults(task, dual, row, f64x2.promote_low_f32x4(beta), f64x2.promote_low_f32x4(product));
      storeResults(task, dual, row + 2, promoteHigh(beta), promoteHigh(product));
    }
  }
}
