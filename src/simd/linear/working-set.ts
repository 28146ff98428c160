// The loops of solvers/linear/working-set.ts over all rows, for the hinge and ε-insensitive losses. Those that take a
// range of rows continue the totals and lists of the earlier ranges.
import { addAt, loadAt, storeAt } from '../lanes';
import { computeGoldenRatioPoint } from './vectors';

/** It matches `FullProblem` in solvers/linear/full-problem.ts, which describes the arrays. */
@unmanaged
class FullProblem {
  count: i32;
  isOneSided: i32;
  targets: usize;
  weights: usize;
  multipliers: usize;
  signs: usize;
  aggregateSigns: usize;
}

/** Classes are sampled separately: this is 1 for a positive row, and otherwise 0. */
function getStratum(problem: FullProblem, row: i32): i32 {
  return problem.isOneSided & i32(loadAt<f64>(problem.targets, row) > 0);
}

/** totals[stratum] += weight */
export function addStratumWeights(from: i32, to: i32, problem: FullProblem, totals: usize): void {
  for (let row = from; row < to; row++)
    addAt(totals, getStratum(problem, row), loadAt<f64>(problem.weights, row));
}

/**
 * Lists rows with weights that make them represent all rows: one for each sampleWeights[stratum] of weight. Returns
 * the list's new length.
 */
export function sampleRows(
  from: i32,
  to: i32,
  count: i32,
  problem: FullProblem,
  sampleWeights: usize,
  seed: f64,
  list: usize,
  weights: usize,
): i32 {
  for (let row = from; row < to; row++) {
    const sampleWeight = loadAt<f64>(sampleWeights, getStratum(problem, row));
    const weight = loadAt<f64>(problem.weights, row);
    if (weight <= computeGoldenRatioPoint(row + seed) * sampleWeight) continue;
    storeAt<i32>(list, count, row);
    storeAt<f64>(weights, count++, max(weight, sampleWeight));
  }
  return count;
}

/** total + 2·Σ weight·loss, at the decision values start + share·(end − start). */
export function addLosses(
  from: i32,
  to: i32,
  total: f64,
  problem: FullProblem,
  epsilon: f64,
  start: usize,
  end: usize,
  share: f64,
): f64 {
  for (let row = from; row < to; row++) {
    const target = loadAt<f64>(problem.targets, row);
    const residual = target - ((1 - share) * loadAt<f64>(start, row) + share * loadAt<f64>(end, row));
    const excess = (problem.isOneSided ? target * residual : abs(residual)) - epsilon;
    total += loadAt<f64>(problem.weights, row) * (excess + abs(excess));
  }
  return total;
}

/** Sets each row's sign to that of the multiplier which its decision value implies. */
export function setSigns(from: i32, to: i32, problem: FullProblem, epsilon: f64, decisions: usize): void {
  for (let row = from; row < to; row++) {
    const target = loadAt<f64>(problem.targets, row);
    const residual = target - loadAt<f64>(decisions, row);
    const sign = i32(residual > epsilon) - i32(residual < -epsilon);
    const isAllowed =
      i32(loadAt<f64>(problem.weights, row) > 0) & (i32(!problem.isOneSided) | i32(sign == target));
    storeAt<i8>(problem.signs, row, <i8>(sign * isAllowed));
  }
}

/** How far the row's decision value is from implying another sign. It is positive if it already does. */
function computeViolation(problem: FullProblem, epsilon: f64, decisions: usize, row: i32): f64 {
  if (loadAt<f64>(problem.weights, row) == 0) return -Infinity;
  const target = loadAt<f64>(problem.targets, row);
  const residual = target - loadAt<f64>(decisions, row);
  const sign = <f64>loadAt<i8>(problem.signs, row);
  const excess = problem.isOneSided ? target * residual : sign == 0 ? abs(residual) : sign * residual;
  return (1 - 2 * sign * sign) * (excess - epsilon);
}

export function sampleViolations(
  problem: FullProblem,
  epsilon: f64,
  decisions: usize,
  sample: usize,
  size: i32,
): void {
  for (let k = 0; k < size; k++) {
    const row = <i32>(computeGoldenRatioPoint(k) * problem.count);
    storeAt<f64>(sample, k, computeViolation(problem, epsilon, decisions, row));
  }
}

/** Lists the rows whose violation exceeds `threshold`, and `tiedShare` of those that equal it. Returns the new count. */
export function selectViolators(
  from: i32,
  to: i32,
  count: i32,
  problem: FullProblem,
  epsilon: f64,
  decisions: usize,
  threshold: f64,
  tiedShare: f64,
  list: usize,
): i32 {
  for (let row = from; row < to; row++) {
    const violation = computeViolation(problem, epsilon, decisions, row);
    storeAt<i32>(list, count, row);
    count += i32(violation > threshold);
    if (violation == threshold) count += i32(computeGoldenRatioPoint(row) < tiedShare);
  }
  return count;
}

/** Writes the working set's starting multipliers, and takes its rows out of the aggregates by clearing their signs. */
export function openWorkingSet(
  problem: FullProblem,
  C: f64,
  list: usize,
  size: i32,
  multipliers: usize,
): void {
  for (let k = 0; k < size; k++) {
    const row = loadAt<i32>(list, k);
    const sign = <f64>loadAt<i8>(problem.signs, row);
    const previous = loadAt<f64>(problem.multipliers, row);
    storeAt<f64>(
      multipliers,
      k,
      sign * previous > 0 ? previous : sign * C * loadAt<f64>(problem.weights, row),
    );
    storeAt<i8>(problem.signs, row, 0);
  }
}

/**
 * Lists the rows that join or leave the aggregate of one sign, with ±weight in `scales`, and returns the new count.
 * Adds to two totals over its new members: Σ weight·target and Σ weight.
 */
export function listAggregateChanges(
  from: i32,
  to: i32,
  count: i32,
  problem: FullProblem,
  sign: i32,
  list: usize,
  scales: usize,
  totals: usize,
): i32 {
  let targetSum = load<f64>(totals);
  let weightSum = load<f64>(totals, 8);
  for (let row = from; row < to; row++) {
    const isMember = i32(loadAt<i8>(problem.signs, row) == sign);
    const change = isMember - i32(loadAt<i8>(problem.aggregateSigns, row) == sign);
    const weight = loadAt<f64>(problem.weights, row);
    targetSum += isMember * weight * loadAt<f64>(problem.targets, row);
    weightSum += isMember * weight;
    storeAt<i32>(list, count, row);
    storeAt<f64>(scales, count, change * weight);
    count += change & 1;
  }
  store<f64>(totals, targetSum);
  store<f64>(totals, weightSum, 8);
  return count;
}

/**
 * Sets all multipliers from a reduced solution. `perWeight` holds a multiplier for each unit of weight, by sign + 1.
 */
export function closeWorkingSet(
  problem: FullProblem,
  perWeight: usize,
  list: usize,
  size: i32,
  multipliers: usize,
): void {
  for (let row = 0; row < problem.count; row++) {
    const scale = loadAt<f64>(perWeight, loadAt<i8>(problem.signs, row) + 1);
    storeAt<f64>(problem.multipliers, row, scale * loadAt<f64>(problem.weights, row));
  }
  for (let k = 0; k < size; k++) {
    const row = loadAt<i32>(list, k);
    const beta = loadAt<f64>(multipliers, k);
    storeAt<f64>(problem.multipliers, row, beta);
    storeAt<i8>(problem.signs, row, <i8>(i32(beta > 0) - i32(beta < 0)));
  }
}

/** Raises two maxima: the dual's largest up slope, and its largest down slope. */
export function findMaxSlopes(
  from: i32,
  to: i32,
  problem: FullProblem,
  C: f64,
  epsilon: f64,
  decisions: usize,
  maxima: usize,
): void {
  let maxUp = load<f64>(maxima);
  let maxDown = load<f64>(maxima, 8);
  for (let row = from; row < to; row++) {
    const target = loadAt<f64>(problem.targets, row);
    const residual = target - loadAt<f64>(decisions, row);
    const beta = loadAt<f64>(problem.multipliers, row);
    const bound = C * loadAt<f64>(problem.weights, row);
    const up = residual + epsilon * (2 * i32(beta < 0) - 1);
    const down = -residual + epsilon * (2 * i32(beta > 0) - 1);
    if (i32(up > maxUp) & i32(beta < bound * (1 - (problem.isOneSided & i32(target < 0))))) maxUp = up;
    if (i32(down > maxDown) & i32(beta > -bound * (1 - (problem.isOneSided & i32(target > 0)))))
      maxDown = down;
  }
  store<f64>(maxima, maxUp);
  store<f64>(maxima, maxDown, 8);
}
