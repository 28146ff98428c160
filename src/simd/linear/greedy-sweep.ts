// One sweep of solvers/linear/greedy-descent.ts. It works in float32, on four rows at a time.
import { loadAt, multiplyAdd, storeAt } from '../lanes';
import { clip, computeLoss, softThreshold, stepCoordinate } from './dual';

/** The method's parameters and a problem's state. The arrays are float32, and follow it in the scratch. */
@unmanaged
export class GreedyState {
  gram: usize;
  size: i32;
  squaredNorms: usize;
  /** Blocks of four rows. */
  rows: usize;
  /** w·x, without the intercept. */
  products: usize;
  epsilon: f32;
  /** The weight ρ of the penalty ½ρ(Σβ)², Σβ, and b without the term ρΣβ. */
  penalty: f32;
  multiplierSum: f32;
  intercept: f32;
  /** Over the last sweep's rows: the sum of the gaps, and the largest. */
  gap: f32;
  maxGap: f32;
  /** The steps that are left in the budget. */
  stepsLeft: i32;
  /** The changes of multipliers that `products` lacks. */
  pendingCount: i32;
}

/** The offset from the state of four pending changes: each the address of a row of the Gram matrix, and a float32. */
const PENDING: usize = 96;

// The offsets in a block, which holds one vector of each.
export const TARGETS = 0;
export const LOWER = 16;
export const UPPER = 32;
export const DIAGONAL = 48;
export const MULTIPLIERS = 64;
const BLOCK_BYTES: usize = 80;

/** The address of a row's lane in the first vector of its block. */
export function getLane(state: GreedyState, row: i32): usize {
  return state.rows + BLOCK_BYTES * <usize>(row >> 2) + 4 * <usize>(row & 3);
}

export function sumFloatLanes(values: v128): f32 {
  const pairs = f32x4.add(values, v128.shuffle<f32>(values, values, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

function maxFloatLane(values: v128): f32 {
  const pairs = f32x4.pmax(values, v128.shuffle<f32>(values, values, 2, 3, 0, 1));
  return max(f32x4.extract_lane(pairs, 0), f32x4.extract_lane(pairs, 1));
}

function getGramRow(state: GreedyState, row: i32): usize {
  return state.gram + 4 * <usize>(row * state.size);
}

/** Adds the pending changes to `products`. Four rows of the Gram matrix stream from memory faster together than in turn. */
export function applyChanges(state: GreedyState): void {
  const pending = changetype<usize>(state) + PENDING;
  if (state.pendingCount == 0) return;
  for (let k = state.pendingCount; k < 4; k++) storeAt<u64>(pending, k, load<u32>(pending));
  state.pendingCount = 0;
  const a = load<usize>(pending), b = load<usize>(pending, 8), c = load<usize>(pending, 16), d = load<usize>(pending, 24); // prettier-ignore
  const changeA = v128.load32_splat(pending, 4), changeB = v128.load32_splat(pending, 12); // prettier-ignore
  const changeC = v128.load32_splat(pending, 20), changeD = v128.load32_splat(pending, 28); // prettier-ignore
  const products = state.products;
  const end: usize = 4 * state.size;
  let offset: usize = 0;
  do {
    let sum = multiplyAdd<f32>(v128.load(a + offset), changeA, v128.load(products + offset));
    sum = multiplyAdd<f32>(v128.load(b + offset), changeB, sum);
    sum = multiplyAdd<f32>(v128.load(c + offset), changeC, sum);
    v128.store(products + offset, multiplyAdd<f32>(v128.load(d + offset), changeD, sum));
  } while ((offset += 16) < end);
}

/** Notes that a multiplier has changed. */
export function addChange(state: GreedyState, row: i32, change: f32): void {
  const entry = changetype<usize>(state) + PENDING + 8 * state.pendingCount;
  store<usize>(entry, getGramRow(state, row));
  store<f32>(entry, change, 4);
  if (++state.pendingCount == 4) applyChanges(state);
}

/** w·x of one row, with the pending changes. */
function computeProduct(state: GreedyState, row: i32): f32 {
  let product = loadAt<f32>(state.products, row);
  for (let k = 0; k < state.pendingCount; k++) {
    const entry = changetype<usize>(state) + PENDING + 8 * k;
    product += load<f32>(entry, 4) * loadAt<f32>(load<usize>(entry), row);
  }
  return product;
}

export function getIntercept(state: GreedyState): f32 {
  return state.intercept + state.penalty * state.multiplierSum;
}

/** Maximizes the dual along one multiplier. */
function updateRow(state: GreedyState, row: i32): void {
  const lane = getLane(state, row);
  const beta = load<f32>(lane, MULTIPLIERS);
  const diagonal = load<f32>(lane, DIAGONAL);
  const residual = load<f32>(lane, TARGETS) - computeProduct(state, row) - getIntercept(state);
  const curvature = <f32>loadAt<f64>(state.squaredNorms, row) + state.penalty + diagonal;
  const unconstrained = stepCoordinate<f32>(
    f32x4.splat(beta),
    f32x4.splat(residual - diagonal * beta),
    f32x4.splat(curvature),
    f32x4.splat(state.epsilon),
  );
  const clipped = clip<f32>(unconstrained, v128.load32_splat(lane, LOWER), v128.load32_splat(lane, UPPER));
  const next = f32x4.extract_lane(clipped, 0);
  store<f32>(lane, next, MULTIPLIERS);
  addChange(state, row, next - beta);
  state.multiplierSum += next - beta;
  state.stepsLeft--;
}

/** Four rows' t − f(x). */
function loadResiduals(block: usize, products: usize, intercepts: v128): v128 {
  return f32x4.sub(f32x4.sub(v128.load(block, TARGETS), v128.load(products)), intercepts);
}

export function computePrimal(state: GreedyState): f32 {
  const epsilons = f32x4.splat(state.epsilon);
  let sums = f32x4.splat(0);
  for (let row = 0; row < state.size; row += 4) {
    const block = getLane(state, row);
    const products = state.products + 4 * <usize>row;
    const residual = loadResiduals(block, products, f32x4.splat(getIntercept(state)));
    const loss = computeLoss<f32>(
      residual,
      epsilons,
      v128.load(block, DIAGONAL),
      v128.load(block, LOWER),
      v128.load(block, UPPER),
    );
    // ‖w‖² = Σβ·(w·x)
    const halfBeta = f32x4.mul(f32x4.splat(0.5), v128.load(block, MULTIPLIERS));
    sums = f32x4.add(sums, multiplyAdd<f32>(halfBeta, v128.load(products), loss));
  }
  return sumFloatLanes(sums);
}

/**
 * Twice the duality gaps of four rows. With the β′ that attains the loss, a gap is the difference of two dual terms:
 * (β′ − β)·(r − ½δ(β′ + β)) − ε(|β′| − |β|).
 */
function computeDoubleGaps(block: usize, residual: v128, epsilons: v128, hasEpsilon: bool): v128 {
  const beta = v128.load(block, MULTIPLIERS);
  const diagonal = v128.load(block, DIAGONAL);
  const excess = hasEpsilon ? softThreshold<f32>(residual, epsilons) : residual;
  const best = clip<f32>(f32x4.div(excess, diagonal), v128.load(block, LOWER), v128.load(block, UPPER));
  const slope = f32x4.sub(f32x4.add(residual, residual), f32x4.mul(diagonal, f32x4.add(best, beta)));
  const gaps = f32x4.mul(f32x4.sub(best, beta), slope);
  if (!hasEpsilon) return gaps;
  return f32x4.sub(
    gaps,
    f32x4.mul(f32x4.add(epsilons, epsilons), f32x4.sub(f32x4.abs(best), f32x4.abs(beta))),
  );
}

/** Visits the rows in order, and updates those whose duality gap exceeds `threshold`. */
export function sweep(state: GreedyState, threshold: f32): void {
  const epsilons = f32x4.splat(state.epsilon);
  const hasEpsilon = state.epsilon > 0;
  const thresholds = f32x4.splat(2 * threshold);
  const end = getLane(state, state.size);
  let gaps = f32x4.splat(0);
  let maxGaps = gaps;
  let block = state.rows;
  let products = state.products;
  while (block < end) {
    const intercepts = f32x4.splat(getIntercept(state));
    let mask = 0;
    do {
      const gap = computeDoubleGaps(block, loadResiduals(block, products, intercepts), epsilons, hasEpsilon);
      gaps = f32x4.add(gaps, gap);
      maxGaps = f32x4.pmax(maxGaps, gap);
      mask = i32x4.bitmask(f32x4.gt(gap, thresholds));
      block += BLOCK_BYTES;
      products += 16;
    } while (!mask && block < end);
    for (const first = <i32>((products - state.products) >> 2) - 4; mask; mask &= mask - 1)
      updateRow(state, first + ctz(mask));
  }
  applyChanges(state);
  state.gap = sumFloatLanes(gaps) / 2;
  state.maxGap = maxFloatLane(maxGaps) / 2;
}
