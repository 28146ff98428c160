import { formatOption, formatValue, InputError, message, option } from '../core/errors.ts';
import { findIndices, findNonFinite, selectRows, toArray } from '../core/matrix.ts';
import type { KernelSource } from '../kernels/kernel.ts';
import type { Formulation, Machine } from './fitting/problem.ts';
import { DecisionEvaluator } from '../models/decision-evaluator.ts';
import { getModelOptions } from '../models/model-options.ts';
import type {
  ClassifierDescription,
  ModelDescription,
  NoveltyDescription,
  Parameters,
  RegressorDescription,
  Training,
} from '../models/description.ts';
import { computeSupportChecksum } from '../models/support-checksum.ts';
import { isStoppedByLimit } from '../solvers/progress.ts';
import { calibrateLabels, calibrateTargets } from './calibrate-outputs.ts';
import { fitSigmoids } from './calibration.ts';
import type { TrainingSettings } from './check-options.ts';
import { selectInputs } from './dataset.ts';
import { addThreshold, scoreClassifierFolds, scoreDetectorFolds } from './fit-threshold.ts';
import { countMaxSupportVectors, type MachineTable, tabulateMachines } from './machine-table.ts';
import { type FitPlan, scaleEpsilon } from './plan.ts';
import type { PreprocessedDataset } from './prepare.ts';
import { quantizeWeights } from './quantize.ts';
import { assignRoles } from './report.ts';

/** A linear model predicts without its support vectors, and keeps them only up to this many values. */
const MAX_LINEAR_VALUES = 250_000;
/** A machine is constant if all its decision values are this close to the same one of ±1. */
const DEGENERATE_DEVIATION = 0.05;

/** What the kernel needs of the training rows. */
function selectSupportVectors(
  { dataset: { inputs, rows } }: PreprocessedDataset,
  source: KernelSource,
  supportIndices: Int32Array,
): Pick<ModelDescription, 'kernel' | 'columns' | 'vectors' | 'items'> {
  if (inputs.kind === 'items') {
    return {
      kernel: { name: 'function' },
      columns: 0,
      items: Array.from(supportIndices, (row) => inputs.items[row]),
    };
  }
  if (source.kind !== 'features') return { kernel: { name: 'precomputed' }, columns: rows };
  const { kernel, matrix } = source;
  const { columns } = matrix;
  const keepsVectors = kernel.name !== 'linear' || supportIndices.length * columns <= MAX_LINEAR_VALUES;
  return { kernel, columns, vectors: keepsVectors ? selectRows(matrix, supportIndices) : undefined };
}

function collectParameters(
  prepared: PreprocessedDataset,
  formulation: Formulation,
  table: MachineTable,
  settings: TrainingSettings,
): Parameters {
  const { kind, ...hyperparameters } = formulation;
  const { scale, tolerance, approximate } = settings;
  const parameters = {
    scale,
    tolerance,
    ...(approximate && { approximate: countMaxSupportVectors(table.coefficients) }),
    ...hyperparameters,
  };
  if (kind !== 'epsilon-regression' && kind !== 'nu-regression') return parameters;
  const outputs = prepared.outputs ?? [prepared];
  const epsilons =
    table.epsilons ??
    outputs.map((output) => settings.epsilon ?? scaleEpsilon(output, settings) * output.targetScale);
  const targetScales = outputs.map(({ targetScale }) => targetScale);
  if (!prepared.outputs) return { ...parameters, epsilon: epsilons[0], targetScale: targetScales[0] };
  const { epsilon: _, ...shared }: Parameters = parameters;
  return { ...shared, epsilons, targetScales };
}

/**
 * Rows whose multipliers are below their bound lie on or inside the boundary, but only to the tolerance and to
 * rounding. The intercept is raised until prediction itself accepts them all, which leaves at most the share ν
 * of the training rows outside.
 */
function includeBoundaryRows(
  description: NoveltyDescription,
  { dataset }: PreprocessedDataset,
  { batches }: FitPlan,
  machine: Machine,
  settings: TrainingSettings,
): void {
  const [{ rows, problems }] = batches;
  const [{ weights }] = problems;
  const { coefficients, decisions, intercept, precision, report } = machine;
  const magnitude = decisions.reduce(
    (max, decision) => Math.max(max, Math.abs(decision)),
    Math.abs(intercept),
  );
  const boundaryRows = rows.filter(
    (_, i) =>
      coefficients[i] < weights[i] * (1 - 1e-9) && (coefficients[i] > 0 || decisions[i] < 1e-4 * magnitude),
  );
  if (boundaryRows.length === 0 || isStoppedByLimit(report.stopReason)) return;
  const evaluator = new DecisionEvaluator(description, getModelOptions(settings));
  const minDecision = evaluator
    .map(selectInputs(dataset, boundaryRows), toArray)
    .reduce((a, b) => Math.min(a, b));
  // Another runtime rounds differently.
  const roundingMargin = magnitude * (precision === 'float32' ? 2 ** -22 : 2 ** -46);
  description.intercepts[0] += Math.max(0, roundingMargin - minDecision);
}

/**
 * The hinge optimum of a rare class that overlaps the rest is w = 0 and b = ±1, so its decision values rank rows
 * by the solver's rounding. One-vs-one machines are not checked, because other pairs still rank the class.
 */
function describeDegenerateFit(
  { classes }: PreprocessedDataset,
  { formulation, multiclass }: FitPlan,
  machines: readonly Machine[],
  { kernel }: TrainingSettings,
): string[] {
  const isLinearHinge = kernel === 'linear' && 'loss' in formulation && formulation.loss === 'hinge';
  if (!isLinearHinge || (multiclass === 'one-vs-one' && classes.length > 2)) return [];
  const index = machines.findIndex(({ decisions, report }) => {
    const side = Math.sign(decisions[0]);
    const isConstant = decisions.every((decision) => Math.abs(decision - side) < DEGENERATE_DEVIATION);
    return side !== 0 && isConstant && report.stopReason === 'converged';
  });
  if (index < 0) return [];
  const label = classes.length > 2 ? classes[index] : classes[+(machines[0].decisions[0] < 0)];
  return [
    `The fit is degenerate for class ${formatValue(label)}: the hinge loss is minimal at w ≈ 0, so the decision ` +
      `values are nearly constant. Use ${formatOption(option('loss', 'squared-hinge'))} or ` +
      `${formatOption(option('classWeight', 'balanced'))}.`,
  ];
}

/** The part of a description that all tasks have. */
export function createBaseDescription(
  prepared: PreprocessedDataset,
  source: KernelSource,
  formulation: Formulation,
  table: MachineTable,
  settings: TrainingSettings,
): Omit<NoveltyDescription, 'task'> & { training: Training } {
  const { dataset, features, classWeights } = prepared;
  const { targetColumns, targetFormats, labelSeparator } = dataset;
  const { precision, supportIndices, coefficients, intercepts, normals, report } = table;
  // A finite objective has a finite w, unless the target's scale then multiplies it.
  const hasFiniteNormals = settings.task !== 'regression' && Number.isFinite(report.primalObjective);
  for (const values of [coefficients.values, intercepts, !hasFiniteNormals && normals?.values]) {
    if (!values || findNonFinite(values) < 0) continue;
    throw new InputError(
      message`The model's coefficients overflow. Scale the columns, or lower ${option('C')}, ${option('gamma')} or
        ${option('degree')}.`,
      { code: 'numeric-overflow' },
    );
  }
  const description = {
    ...selectSupportVectors(prepared, source, supportIndices),
    ...(normals && { normals }),
    target: dataset.target,
    ...(targetColumns && { targetColumns }),
    ...(targetFormats && { targetFormats }),
    ...(labelSeparator && { labelSeparator }),
    encoding: features?.encoding,
    ...(features?.columnMap && { columnMap: features.columnMap }),
    scaler: features?.scaler,
    precision,
    supportIndices,
    coefficients,
    intercepts,
    training: {
      rows: dataset.rows,
      ...(normals &&
        source.kind === 'features' && {
          supportChecksum: computeSupportChecksum(supportIndices, (rows) => selectRows(source.matrix, rows)),
        }),
      ...(dataset.weights.includes(0) && {
        unusedRows: findIndices(dataset.rows, (row) => dataset.weights[row] === 0),
      }),
      ...(classWeights.some((weight) => weight !== 1) && { classWeights }),
      parameters: collectParameters(prepared, formulation, table, settings),
      report,
    },
  };
  return quantizeWeights(description, settings);
}

export function selectTargetTransform({
  targetTransform,
}: TrainingSettings): Pick<RegressorDescription, 'targetTransform'> {
  return targetTransform === 'log' ? { targetTransform } : {};
}

/** `fits` holds the machines of each batch of the plan. */
export async function assembleModel(
  prepared: PreprocessedDataset,
  source: KernelSource,
  plan: FitPlan,
  fits: readonly (readonly Machine[])[],
  settings: TrainingSettings,
): Promise<ModelDescription> {
  const { dataset, classes, classSizes } = prepared;
  const { task, probability, tolerance, scheduler } = settings;
  const machines = fits.map(([machine]) => machine);
  const table = tabulateMachines(prepared, source, plan, fits, settings);
  await scheduler.yieldIfDue();
  const base = createBaseDescription(prepared, source, plan.formulation, table, settings);
  await scheduler.yieldIfDue();

  if (task === 'novelty') {
    const description = { task, ...base };
    includeBoundaryRows(description, prepared, plan, machines[0], settings);
    const createFoldDescription = (index: number): NoveltyDescription => {
      const foldTable = tabulateMachines(prepared, source, plan, [[fits[0][index]]], settings);
      return { task, ...createBaseDescription(prepared, source, plan.formulation, foldTable, settings) };
    };
    return addThreshold(description, settings, () =>
      scoreDetectorFolds(prepared, plan.batches[0], createFoldDescription, settings),
    );
  }
  if (task === 'regression') {
    const regressor = { ...base, ...selectTargetTransform(settings) };
    const bounds = probability ? calibrateTargets(prepared, plan, fits) : undefined;
    return prepared.outputs
      ? { task: 'multi-target', ...regressor, targetErrorBounds: bounds?.map(toArray) }
      : { task, ...regressor, errorBounds: bounds?.[0] };
  }
  const { report } = base.training;
  if (task === 'multi-label') {
    const { notices, ...calibration } = await calibrateLabels(prepared, plan, fits, settings);
    const training = {
      ...base.training,
      report: { ...report, notices: [...report.notices, ...notices] },
      classSizes,
    };
    return { task, classes, ...base, ...calibration, training };
  }
  const sigmoids = probability ? await fitSigmoids(prepared, plan, fits, settings) : undefined;
  const notices = [...report.notices, ...describeDegenerateFit(prepared, plan, machines, settings)];
  const roles =
    classes.length === 2 && !settings.approximate
      ? assignRoles(dataset.rows, plan.batches[0], machines[0], tolerance)
      : undefined;
  const classifier: ClassifierDescription = {
    task,
    classes,
    multiclass: plan.multiclass,
    ...base,
    sigmoids,
    training: { ...base.training, report: { ...report, notices }, roles, classSizes },
  };
  return addThreshold(classifier, settings, (positiveIndex) =>
    scoreClassifierFolds(classifier, prepared, plan.batches[0], fits[0], positiveIndex),
  );
}
