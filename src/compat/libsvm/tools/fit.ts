// Runs the training pipeline with LIBSVM's label order, calibration folds and log lines.
import { gatherValues, selectRows, sum } from '../../../core/matrix.ts';
import type { TrainingOptions } from '../../../models/options.ts';
import { checkOptions, type TrainingSettings } from '../../../training/check-options.ts';
import { readDataset } from '../../../training/dataset.ts';
import type { Machine, Problem, ProblemBatch } from '../../../training/fitting/problem.ts';
import { appendFoldProblems, getOutOfFoldDecisions } from '../../../training/inner-folds.ts';
import { fitDataset } from '../../../training/pipeline.ts';
import type { FitPlan } from '../../../training/plan.ts';
import { fitPlattSigmoids } from '../../../training/platt-scaling.ts';
import { estimateLaplaceScale, toLibsvmModel } from '../model/from-description.ts';
import { type LabelPair, type LibsvmModel, listLabelPairs, TASK_BY_SVM_TYPE } from '../model/layout.ts';
import { formatG } from '../model/printf.ts';
import { computeDensityMarks, formatLaplaceModel, TOO_FEW_DECISIONS_WARNING } from './calibration.ts';
import { groupByLabel, type Rand, splitIntoFolds } from './folds.ts';
import { checkFeasible, type LibsvmProblem } from './problem.ts';

const CALIBRATION_FOLD_COUNT = 5;

export interface LibsvmFitOptions extends Pick<TrainingOptions, 'onProgress'> {
  readonly probability: boolean;
  readonly rand: Rand;
  printWarning(text: string): void;
}

/** One of LIBSVM's machines. Its first problem is the fit to all its rows; each other holds out a fold. */
interface PairFit {
  readonly problems: readonly Problem[];
  readonly machines: readonly Machine[];
  readonly sign: number;
}

function formatSolverLog({ problems: [problem], machines: [machine], sign }: PairFit): string[] {
  const { formulation, weights } = problem;
  const { coefficients, intercept, epsilon, report } = machine;
  const alphas = coefficients.map(Math.abs);
  const meanAlpha = sum(alphas) / alphas.length;
  const lines = ['*', `optimization finished, #iter = ${report.iterations}`];
  let C = 'C' in formulation ? formulation.C : 1;
  if (formulation.kind === 'nu-classification') {
    C = meanAlpha / formulation.nu;
    lines.push(`C = ${C.toFixed(6)}`);
  } else if (formulation.kind === 'nu-regression') lines.push(`epsilon = ${(epsilon ?? 0).toFixed(6)}`);
  else if ('C' in formulation && weights.every((weight) => weight === weights[0])) {
    lines.push(`nu = ${(meanAlpha / (C * weights[0])).toFixed(6)}`);
  }
  const supportCount = alphas.filter((alpha) => alpha > 0).length;
  const boundedCount = alphas.filter((alpha, row) => alpha >= C * weights[row] * (1 - 1e-9)).length;
  return [
    ...lines,
    `obj = ${(-report.dualObjective).toFixed(6)}, rho = ${(-sign * intercept).toFixed(6)}`,
    `nSV = ${supportCount}, nBSV = ${boundedCount}`,
  ];
}

/** `strata` are the batch's rows, by class. A class that falls entirely into one fold is never held out. */
function appendCalibrationFolds(
  batch: ProblemBatch,
  strata: readonly (readonly number[])[],
  rowCount: number,
  rand: Rand,
): ProblemBatch {
  const folds = new Int32Array(rowCount);
  splitIntoFolds([strata.flat()], CALIBRATION_FOLD_COUNT, rand).forEach((rows, fold) =>
    rows.forEach((row) => (folds[row] = fold)),
  );
  for (const stratum of strata) {
    if (stratum.every((row) => folds[row] === folds[stratum[0]])) for (const row of stratum) folds[row] = -1;
  }
  return {
    ...batch,
    problems: appendFoldProblems(batch.problems[0], batch.rows, folds, CALIBRATION_FOLD_COUNT),
  };
}

async function fitPairSigmoids(
  pairFits: readonly PairFit[],
  { scheduler }: TrainingSettings,
): Promise<Pick<LibsvmModel, 'probA' | 'probB'>> {
  const scores = pairFits.map(({ problems, machines }) => ({
    decisions: getOutOfFoldDecisions(problems, machines),
    targets: problems[0].targets,
    // LIBSVM's class weights apply to the machines, but not to the fit of their sigmoids.
    weights: problems[0].weights.map(Math.sign),
  }));
  const { slopes, offsets } = await fitPlattSigmoids(scores, scheduler);
  return {
    probA: Array.from(slopes, (slope) => -slope),
    probB: pairFits.map(({ sign }, pair) => -sign * offsets[pair]),
  };
}

function fitLaplaceScale({ problems, machines }: PairFit): number {
  const decisions = getOutOfFoldDecisions(problems, machines);
  return estimateLaplaceScale(
    decisions.map((decision, row) => Math.abs(decision - problems[0].targets[row])),
  );
}

function createSingleLabelModel(
  { type, kernel }: LibsvmProblem,
  label: number,
  probability: boolean,
): LibsvmModel {
  const sigmoids = probability && { probA: [], probB: [] };
  const coefficients = new Float64Array();
  return {
    type,
    kernel,
    columns: 1,
    labels: [label],
    supportCounts: [0],
    coefficients,
    rho: [],
    ...sigmoids,
  };
}

function selectClassWeights(
  { type, classWeights, options }: LibsvmProblem,
  rowsByLabel: Map<number, number[]>,
  printWarning: (text: string) => void,
): Map<number, number> | undefined {
  const weights = new Map<number, number>();
  for (const [label, weight] of classWeights) {
    if (rowsByLabel.has(label)) weights.set(label, weight);
    else printWarning(`WARNING: class label ${label} specified in weight is not found`);
  }
  return type === 'c_svc' && options.C !== Infinity ? weights : undefined;
}

/** Trains on `rows` of the problem. Their order determines the order of the labels. */
export async function fitLibsvmModel(
  problem: LibsvmProblem,
  rows: readonly number[],
  { probability, rand, printWarning, onProgress }: LibsvmFitOptions,
): Promise<{ model: LibsvmModel; logLines: string[] }> {
  const { type, kernel, labels, matrix, inputs, serialIndices, firstIndex } = problem;
  const task = TASK_BY_SVM_TYPE[type];
  const rowsByLabel = task === 'classification' ? groupByLabel(labels, rows) : undefined;
  if (rowsByLabel?.size === 1) {
    const logLines = ['WARNING: training data in only one class. See README for details.', 'Total nSV = 0'];
    return { model: createSingleLabelModel(problem, labels[rows[0]], probability), logLines };
  }
  const sampleWeight = new Float64Array(matrix.rows);
  for (const row of rows) sampleWeight[row] = 1;
  const classWeight = rowsByLabel && selectClassWeights(problem, rowsByLabel, printWarning);
  const settings = checkOptions(task, { ...problem.options, onProgress, sampleWeight, classWeight });

  const sortedLabels = Float64Array.from(rowsByLabel?.keys() ?? []).sort();
  const precedence =
    rowsByLabel && Int32Array.from(rowsByLabel.keys(), (label) => sortedLabels.indexOf(label));
  const pairs: LabelPair[] = precedence ? listLabelPairs(precedence) : [{ a: 0, b: 0, machine: 0, sign: 1 }];
  const groups = [...(rowsByLabel?.values() ?? [])];
  const editPlan = (plan: FitPlan): FitPlan => {
    if (!probability || task === 'novelty') return plan;
    const batches = [...plan.batches];
    // In LIBSVM's order of the pairs, which determines the random numbers that each gets.
    for (const { a, b, machine } of pairs) {
      const strata = rowsByLabel ? [groups[a], groups[b]] : [rows];
      batches[machine] = appendCalibrationFolds(batches[machine], strata, matrix.rows, rand);
    }
    return { ...plan, batches };
  };
  const dataset = await readDataset(inputs, task === 'novelty' ? undefined : labels, settings);
  const { description, plan, fits } = await fitDataset(dataset, settings, { editPlan });
  checkFeasible(problem, description.coefficients.values);
  if (!description.training?.report.converged) printWarning('WARNING: training stopped before reaching -e');

  const { supportIndices = new Int32Array() } = description;
  let model = toLibsvmModel({
    ...description,
    ...(precedence && { precedence }),
    // LIBSVM does not raise a one-class model's intercept to include the rows on its boundary.
    intercepts: Float64Array.from(fits, ([{ intercept }]) => intercept),
    vectors: serialIndices ? undefined : selectRows(matrix, supportIndices),
    supportIndices: serialIndices && Int32Array.from(gatherValues(serialIndices, supportIndices)),
  });
  model = { ...model, type, kernel, columns: matrix.columns, firstIndex };
  const pairFits = pairs.map(({ machine, sign }) => ({
    problems: plan.batches[machine].problems,
    machines: fits[machine],
    sign,
  }));
  const logLines = pairFits.flatMap(formatSolverLog);
  if (task === 'classification') {
    logLines.push(`Total nSV = ${supportIndices.length}`);
    if (probability) model = { ...model, ...(await fitPairSigmoids(pairFits, settings)) };
  } else if (probability && task === 'regression') {
    const sigma = fitLaplaceScale(pairFits[0]);
    model = { ...model, probA: [sigma] };
    logLines.push(formatLaplaceModel(` ${formatG(sigma)}`));
  } else if (probability) {
    model = { ...model, densityMarks: computeDensityMarks(fits[0][0].decisions) };
    if (!model.densityMarks) printWarning(TOO_FEW_DECISIONS_WARNING);
  }
  return { model, logLines };
}
