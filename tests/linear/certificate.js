// Checks one machine of a linear model in time linear in the data, which the kernel checker cannot.
import { expect } from 'vitest';

export const dot = (a, b) => a.reduce((sum, value, column) => sum + value * b[column], 0);

/** The total loss of some decisions. Without `epsilon`, the labels are 0 and 1. */
export function computeTotalLoss(decisions, y, { C = 1, loss, epsilon, sampleWeight }) {
  return decisions.reduce((sum, f, row) => {
    const excess = epsilon === undefined ? 1 - (2 * y[row] - 1) * f : Math.abs(y[row] - f) - epsilon;
    return sum + C * (sampleWeight?.[row] ?? 1) * Math.max(0, excess) ** (loss === 'squared-hinge' ? 2 : 1);
  }, 0);
}

/** Asserts that the multipliers are feasible, and returns the objectives of the plane and of the multipliers. */
export function computeObjectives(model, x, y, options, machine = 0) {
  const { C = 1, loss, penalty, epsilon, sampleWeight } = options;
  const { weights, intercept } = model.hyperplanes[machine];
  const { vectors, coefficients } = model.machines[machine];
  const normal = weights.map(() => 0);
  let [dualTerms, multiplierSum, absoluteSum, infeasibleCount] = [0, 0, 0, 0];
  coefficients.forEach((beta, index) => {
    const row = model.supportIndices[vectors[index]];
    const cost = C * (sampleWeight?.[row] ?? 1);
    const target = epsilon === undefined ? 2 * y[row] - 1 : y[row];
    x[row].forEach((value, column) => (normal[column] += beta * value));
    dualTerms += beta * target - (epsilon ?? 0) * Math.abs(beta);
    if (loss === 'squared-hinge') dualTerms -= beta ** 2 / (4 * cost);
    else if (Math.abs(beta) > cost * (1 + 1e-12)) infeasibleCount++;
    if (epsilon === undefined && beta * target < 0) infeasibleCount++;
    multiplierSum += beta;
    absoluteSum += Math.abs(beta);
  });
  expect(infeasibleCount, 'multipliers out of bounds').toBe(0);
  expect(Math.abs(multiplierSum), 'Σβ').toBeLessThanOrEqual(1e-10 * absoluteSum);
  const decisions = x.map((row) => dot(weights, row) + intercept);
  if (penalty === 'l1') {
    const maxGradient = normal.reduce((max, value) => Math.max(max, Math.abs(value)), 0);
    expect(maxGradient, '‖Σβx‖∞').toBeLessThanOrEqual(1 + 1e-6);
    const norm = weights.reduce((sum, weight) => sum + Math.abs(weight), 0);
    return { primal: norm + computeTotalLoss(decisions, y, options), dual: dualTerms };
  }
  return {
    primal: dot(weights, weights) / 2 + computeTotalLoss(decisions, y, options),
    dual: dualTerms - dot(normal, normal) / 2,
  };
}

/** Asserts that the model meets the stopping rule, and that its report is true. */
export function expectCertified(model, x, y, options) {
  const { primal, dual } = computeObjectives(model, x, y, options);
  expect(model.report.stopReason).toBe('converged');
  expect((primal - dual) / primal, 'relative gap').toBeLessThanOrEqual(
    (options.tolerance ?? 1e-3) / 10 + 1e-11,
  );
  expect(model.report.primalObjective / primal).toBeCloseTo(1, 7);
  expect(model.report.dualObjective / dual).toBeCloseTo(1, 7);
}
