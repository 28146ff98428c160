// From out-of-fold decision values to class probabilities, or to prediction intervals.
import { findNonZeroIndices, range, sum } from '../core/matrix.ts';
import { computeGoldenRatioPoint } from '../core/random.ts';
import type { Sigmoids } from '../models/probabilities.ts';
import { type ClassPair, listClassPairs } from '../models/voting.ts';
import type { TrainingSettings } from './check-options.ts';
import type { Machine, Problem, ProblemBatch } from './fitting/problem.ts';
import { countMinorityRows, getOutOfFoldDecisions } from './inner-folds.ts';
import type { FitPlan } from './plan.ts';
import { fitPlattSigmoids } from './platt-scaling.ts';
import type { PreprocessedDataset } from './prepare.ts';
import { type CalibrationSet, fitTemperatureScaling } from './temperature-scaling.ts';

const MAX_ERROR_BOUNDS = 1_999;
/** Of more rows, a sample of this size gives the quantiles. */
const MAX_SORTED_ERRORS = 50_000;
/** Prediction divides one-vs-rest sigmoids by their sum. Far below 0, logistic(z) = eᶻ, so this gives a softmax. */
const SOFTMAX_OFFSET = -1000;

type Fits = readonly (readonly Machine[])[];

/** Collects out-of-fold decision values one machine at a time, so that the machines need not be kept. */
export class CalibrationSetBuilder {
  readonly set: CalibrationSet;
  /** [dataset row]: its row in the set, or −1. */
  readonly #setIndices: Int32Array;

  constructor(
    { classes, classWeights, targets, weights: sampleWeights }: PreprocessedDataset,
    machineCount: number,
  ) {
    const rows = findNonZeroIndices(sampleWeights);
    this.#setIndices = new Int32Array(targets.length).fill(-1);
    rows.forEach((row, index) => (this.#setIndices[row] = index));
    const weights = Float64Array.from(rows, (row) => sampleWeights[row] * classWeights[targets[row]]);
    const meanWeight = sum(weights) / rows.length;
    const entryCount = rows.length * classes.length;
    this.set = {
      classCount: classes.length,
      machineCount,
      labels: rows.map((row) => targets[row]),
      weights: weights.map((weight) => weight / meanWeight),
      decisions: new Float64Array(entryCount),
      machines: new Int32Array(entryCount),
      signs: new Int8Array(entryCount),
      minorityCounts: new Int32Array(machineCount),
    };
  }

  /** `fits` has the decision values of each problem of the batch. */
  addMachine(
    machine: number,
    { positive, negative }: ClassPair,
    { rows, problems }: ProblemBatch,
    fits: readonly Pick<Machine, 'decisions'>[],
  ): void {
    const { set } = this;
    set.minorityCounts[machine] = countMinorityRows(problems[0]);
    getOutOfFoldDecisions(problems, fits).forEach((decision, i) => {
      const index = this.#setIndices[rows[i]];
      if (index < 0) return;
      const isAgainstNegative = negative !== undefined && set.labels[index] === positive;
      const entry = index * set.classCount + (isAgainstNegative ? negative : positive);
      set.decisions[entry] = decision;
      set.machines[entry] = machine;
      set.signs[entry] = isAgainstNegative ? -1 : 1;
    });
  }
}

async function gatherCalibrationSet(
  prepared: PreprocessedDataset,
  { multiclass, batches }: FitPlan,
  fits: Fits,
  { scheduler }: TrainingSettings,
): Promise<CalibrationSet> {
  const builder = new CalibrationSetBuilder(prepared, batches.length);
  const pairs = listClassPairs(prepared.classes.length, multiclass);
  await scheduler.forEachRange(
    pairs.length,
    (10 * builder.set.decisions.length) / pairs.length,
    (from, to) => {
      for (let m = from; m < to; m++) builder.addMachine(m, pairs[m], batches[m], fits[m]);
    },
  );
  return builder.set;
}

export async function fitSigmoids(
  prepared: PreprocessedDataset,
  plan: FitPlan,
  fits: Fits,
  settings: TrainingSettings,
): Promise<Sigmoids> {
  const { calibration, scheduler } = settings;
  if (calibration !== 'platt') {
    const set = await gatherCalibrationSet(prepared, plan, fits, settings);
    const { slopes, offsets } = await fitTemperatureScaling(set, scheduler);
    const shift = plan.multiclass === 'one-vs-rest' ? SOFTMAX_OFFSET : 0;
    return { slopes, offsets: offsets.map((offset) => offset + shift) };
  }
  const scores = plan.batches.map(({ problems }, m) => ({
    ...problems[0],
    decisions: getOutOfFoldDecisions(problems, fits[m]),
  }));
  return fitPlattSigmoids(scores, scheduler);
}

/** Weighted quantiles of the absolute errors, as `RegressorDescription.errorBounds` defines them. */
export function computeErrorBounds(
  decisions: Float64Array,
  { targets, weights }: Problem,
  targetScale: number,
): Float64Array {
  const weightedRows = findNonZeroIndices(weights);
  const order =
    weightedRows.length <= MAX_SORTED_ERRORS
      ? weightedRows
      : range(MAX_SORTED_ERRORS).map(
          (i) => weightedRows[Math.floor(computeGoldenRatioPoint(i) * weightedRows.length)],
        );
  const errors = new Float64Array(decisions.length);
  for (const i of order) errors[i] = Math.abs(decisions[i] - targets[i]) * targetScale;
  order.sort((a, b) => errors[a] - errors[b]);
  const meanWeight = order.reduce((total, i) => total + weights[i], 0) / order.length;
  const count = Math.min(order.length, MAX_ERROR_BOUNDS);
  let [next, cumulativeWeight] = [0, 0];
  return new Float64Array(count).map((_, bound) => {
    // The new row counts as one more, with an error above all others.
    const quantileWeight = ((bound + 1) / (count + 1)) * (order.length + 1) * meanWeight * (1 - 1e-9);
    while (cumulativeWeight < quantileWeight && next < order.length)
      cumulativeWeight += weights[order[next++]];
    return errors[order[next - 1]];
  });
}
