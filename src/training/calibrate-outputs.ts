// The description fields that come from out-of-fold decision values, for several labels and for regression.
import { formatOption, option } from '../core/errors.ts';
import { gatherValues } from '../core/matrix.ts';
import type { MultiLabelDescription } from '../models/description.ts';
import { expandThreshold } from '../models/multi-label-outputs.ts';
import { computeErrorBounds } from './calibration.ts';
import type { TrainingSettings } from './check-options.ts';
import type { Machine, Problem } from './fitting/problem.ts';
import { getOutOfFoldDecisions, INNER_FOLDS, needsInnerFolds } from './inner-folds.ts';
import type { FitPlan } from './plan.ts';
import { fitPlattSigmoids } from './platt-scaling.ts';
import { getOutput, type PreprocessedDataset } from './prepare.ts';
import { chooseF1Probability } from './thresholds.ts';

type Fits = readonly (readonly Machine[])[];

/** The rows that `folds` hold out stand for all rows. Without folds, every row counts. */
function selectHeldOutWeights(weights: Float64Array, folds: readonly Problem[]): Float64Array {
  if (folds.length === 0 || folds.length === INNER_FOLDS) return weights;
  const factor = INNER_FOLDS / folds.length;
  return weights.map((weight, row) => (folds.some((fold) => fold.weights[row] === 0) ? factor * weight : 0));
}

/** Each label's threshold, and with `probability` its sigmoid. Class weights have no part in either. */
export async function calibrateLabels(
  prepared: PreprocessedDataset,
  { batches }: FitPlan,
  fits: Fits,
  settings: TrainingSettings,
): Promise<Pick<MultiLabelDescription, 'thresholds' | 'sigmoids'> & { notices: string[] }> {
  const { probability, scheduler } = settings;
  const threshold = settings.threshold as number | undefined;
  if (!needsInnerFolds(settings))
    return { thresholds: expandThreshold(threshold ?? 0, fits.length), notices: [] };
  const weights = gatherValues(prepared.weights, batches[0].rows);
  const scores = batches.map(({ problems }, m) => ({
    decisions: getOutOfFoldDecisions(problems, fits[m]),
    targets: problems[0].targets,
    weights: selectHeldOutWeights(weights, problems.slice(1)),
  }));
  const sigmoids = await fitPlattSigmoids(scores, scheduler);
  const minProbability = threshold ?? chooseF1Probability(scores, sigmoids);
  const notice =
    `Each label is predicted from a probability of ${minProbability.toFixed(2)}, which maximises the out-of-fold ` +
    `micro F1. ${formatOption(option('threshold'))} sets one threshold for all labels.`;
  return {
    thresholds: expandThreshold(minProbability, fits.length, sigmoids),
    ...(probability && { sigmoids }),
    notices: threshold === undefined ? [notice] : [],
  };
}

/** The error bounds of each regression target. */
export function calibrateTargets(
  prepared: PreprocessedDataset,
  { batches }: FitPlan,
  fits: Fits,
): Float64Array[] {
  return batches.map(({ problems }, m) =>
    computeErrorBounds(
      getOutOfFoldDecisions(problems, fits[m]),
      problems[0],
      getOutput(prepared, m).targetScale,
    ),
  );
}
