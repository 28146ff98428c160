// The loops over rows that prepare a fit and collect its machines. In JavaScript, each would run about a millisecond
// before V8 had optimized it.
import { loadAt, maxLane, storeAt } from '../lanes';

/** In `ROLES` of models/description.ts. */
const OUTSIDE_MARGIN = 1;
const ON_MARGIN = 2;
const INSIDE_MARGIN = 3;
const MISCLASSIFIED = 4;

/** totals[label] += weight. Labels that are not below `classCount` are skipped. */
export function addClassWeights(
  count: i32,
  labels: usize,
  weights: usize,
  totals: usize,
  classCount: i32,
): void {
  for (let row = 0; row < count; row++) {
    const label = loadAt<f64>(labels, row);
    if (!(label >= 0 && label < classCount)) continue;
    storeAt<f64>(totals, <i32>label, loadAt<f64>(totals, <i32>label) + loadAt<f64>(weights, row));
  }
}

/** Moves the non-zero coefficients, times `scale`, and their rows to the front. Returns their count. */
export function compactCoefficients(count: i32, coefficients: usize, rows: usize, scale: f64): i32 {
  let size = 0;
  for (let index = 0; index < count; index++) {
    const coefficient = loadAt<f64>(coefficients, index);
    storeAt<f64>(coefficients, size, coefficient * scale);
    storeAt<i32>(rows, size, loadAt<i32>(rows, index));
    size += i32(coefficient != 0);
  }
  return size;
}

/** Rounds the values to multiples of a step, which is their largest magnitude ÷ `levelCount`, or 1. Returns the step. */
export function roundToLevels(count: i32, values: usize, levelCount: f64): f64 {
  // An odd count leaves room in the allocation for the last vector's other lane.
  if (count & 1) storeAt<f64>(values, count, 0);
  const end = values + 8 * <usize>count;
  let largest = f64x2.splat(0);
  for (let address = values; address < end; address += 16)
    largest = f64x2.pmax(largest, f64x2.abs(v128.load(address)));
  const step = maxLane(largest) / levelCount || 1;
  const steps = f64x2.splat(step);
  for (let address = values; address < end; address += 16) {
    const rounded = f64x2.mul(f64x2.nearest(f64x2.div(v128.load(address), steps)), steps);
    // Adding 0 turns −0 into 0.
    v128.store(address, f64x2.add(rounded, f64x2.splat(0)));
  }
  return step;
}

/** table[index] = 1, for the listed indices. */
export function markIndices(count: i32, indices: usize, table: usize): void {
  for (let entry = 0; entry < count; entry++) storeAt<i32>(table, loadAt<i32>(indices, entry), 1);
}

/** Lists the marked indices, and replaces each mark by its position in that list. Returns the list's length. */
export function rankMarks(count: i32, table: usize, marked: usize): i32 {
  let size = 0;
  for (let index = 0; index < count; index++) {
    const mark = loadAt<i32>(table, index);
    storeAt<i32>(table, index, size);
    storeAt<i32>(marked, size, index);
    size += mark;
  }
  return size;
}

/** Replaces each index by table[index]. */
export function mapIndices(count: i32, indices: usize, table: usize): void {
  for (let entry = 0; entry < count; entry++)
    storeAt<i32>(indices, entry, loadAt<i32>(table, loadAt<i32>(indices, entry)));
}

/**
 * Writes the roles of a batch's weighted rows. A support vector is inside the margin if its multiplier reaches
 * bound × weight and its margin is below `maxMargin`.
 */
export function assignRoles(
  count: i32,
  rows: usize,
  targets: usize,
  weights: usize,
  coefficients: usize,
  decisions: usize,
  bound: f64,
  maxMargin: f64,
  roles: usize,
): void {
  for (let index = 0; index < count; index++) {
    const weight = loadAt<f64>(weights, index);
    if (weight == 0) continue;
    const target = loadAt<f64>(targets, index);
    const decision = loadAt<f64>(decisions, index);
    const multiplier = abs(loadAt<f64>(coefficients, index));
    const isInside = i32(multiplier >= bound * weight) & i32(target * decision < maxMargin);
    const role = select(OUTSIDE_MARGIN, select(INSIDE_MARGIN, ON_MARGIN, isInside), multiplier == 0);
    storeAt<u8>(roles, loadAt<i32>(rows, index), <u8>select(MISCLASSIFIED, role, decision > 0 != target > 0));
  }
}
