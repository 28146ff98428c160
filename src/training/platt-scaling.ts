import type { CooperativeScheduler } from '../core/scheduler.ts';
import type { Sigmoids } from '../models/probabilities.ts';
import { withArena } from '../runtime/arena-pool.ts';
import type { WasmArena } from '../runtime/wasm-arena.ts';
import { binary } from '../simd/generated/statistics.ts';
import type { OutOfFoldScores } from './thresholds.ts';

/** The slope of a machine whose out-of-fold decisions are uninformative. It keeps the rows in the order of their margins. */
const MIN_SLOPE = 1e-6;
const BIN_COUNT = 128;
/** The Newton decrement, as a share of the loss, from which one more step ends the search. */
const FINAL_DECREMENT = 1e-6;
/** For `evaluateSigmoid` in src/simd/statistics/calibration.ts. */
const SCRATCH_BYTES = 128 + 2048;

type Parameters = Readonly<Record<'a' | 'b', number>>;
/** The cross-entropy of logistic(a·u + b), the Newton step, and the Newton decrement. */
type NewtonStep = Readonly<Record<'loss' | 'da' | 'db' | 'decrement', number>>;

/** `sums` are the results of `evaluateSigmoid`. */
function computeNewtonStep(sums: Float64Array): NewtonStep {
  const { 0: loss, 1: ga, 2: gb, 4: hab } = sums;
  const haa = sums[3] + 1e-12;
  const hbb = sums[5] + 1e-12;
  const determinant = haa * hbb - hab * hab;
  const da = (hab * gb - hbb * ga) / determinant;
  const db = (hab * ga - haa * gb) / determinant;
  return { loss, da, db, decrement: -(ga * da + gb * db) };
}

/** Newton's method with backtracking. */
async function minimizeLoss(
  evaluate: (parameters: Parameters) => NewtonStep,
  parameters: Parameters,
  scheduler: CooperativeScheduler,
): Promise<Parameters> {
  let current = evaluate(parameters);
  for (let evaluations = 0, stepSize = 1; evaluations < 200 && current.decrement > 1e-12; evaluations++) {
    if (scheduler.isYieldDue) await scheduler.yieldIfDue();
    const next = { a: parameters.a + stepSize * current.da, b: parameters.b + stepSize * current.db };
    // Convergence is quadratic here, so the last step needs no evaluation.
    if (current.decrement < FINAL_DECREMENT * current.loss) return next;
    const candidate = evaluate(next);
    if (candidate.loss > current.loss - 1e-4 * stepSize * current.decrement) stepSize /= 2;
    else [parameters, current, stepSize] = [next, candidate, 1];
  }
  return parameters;
}

async function fitSigmoid(
  arena: WasmArena,
  { decisions, targets, weights }: OutOfFoldScores,
  scheduler: CooperativeScheduler,
): Promise<{ slope: number; offset: number }> {
  using _scope = arena.openScope();
  const loops = arena.getLoops(binary);
  const paddedCount = 4 * Math.ceil(decisions.length / 4);
  const [u, softTargets, shares] = [decisions, targets, weights].map((values) => {
    const padded = arena.allocate(Float64Array, paddedCount).fill(0, values.length);
    padded.set(values);
    return padded.byteOffset;
  });
  const results = arena.allocate(Float64Array, 6);
  const scratch = arena.reserve(SCRATCH_BYTES);
  loops.prepareSigmoidPoints(decisions.length, u, softTargets, shares, results.byteOffset);
  const [mean, deviation, prior] = results;
  const constantSigmoid = {
    slope: MIN_SLOPE / Math.max(deviation, 1),
    offset: Math.log(prior / (1 - prior)),
  };
  // Decisions that differ only by rounding are equal.
  if (!(deviation > 1e-9 * Math.abs(mean))) return constantSigmoid;

  const createObjective =
    (count: number, ...points: [u: number, targets: number, weights: number]) =>
    ({ a, b }: Parameters): NewtonStep => {
      loops.evaluateSigmoid(count, ...points, a, b, scratch, results.byteOffset);
      return computeNewtonStep(results);
    };
  let start: Parameters = { a: 0, b: constantSigmoid.offset };
  if (paddedCount > 2 * BIN_COUNT) {
    // The optimum of the bins is a cheap start near the exact one.
    const bins = arena.reserve(24 * BIN_COUNT);
    loops.mergeIntoBins(decisions.length, u, softTargets, shares, BIN_COUNT, bins);
    const evaluateBins = createObjective(BIN_COUNT, bins, bins + 8 * BIN_COUNT, bins + 16 * BIN_COUNT);
    start = await minimizeLoss(evaluateBins, start, scheduler);
  }
  const { a, b } = await minimizeLoss(createObjective(paddedCount, u, softTargets, shares), start, scheduler);
  return a > MIN_SLOPE ? { slope: a / deviation, offset: b - (a * mean) / deviation } : constantSigmoid;
}

/**
 * Platt scaling: for each machine, the weighted maximum-likelihood fit of P(positive) = logistic(slope·f + offset). The
 * slope stays positive, so that the probability never falls as the margin rises.
 */
export function fitPlattSigmoids(
  scores: readonly OutOfFoldScores[],
  scheduler: CooperativeScheduler,
): Promise<Sigmoids> {
  return withArena(async (arena) => {
    const sigmoids = { slopes: new Float64Array(scores.length), offsets: new Float64Array(scores.length) };
    for (const [m, machine] of scores.entries()) {
      ({ slope: sigmoids.slopes[m], offset: sigmoids.offsets[m] } = await fitSigmoid(
        arena,
        machine,
        scheduler,
      ));
      await scheduler.yieldIfDue();
    }
    return sigmoids;
  }, scheduler);
}
