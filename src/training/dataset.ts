import { createNoEffectError, InputError, message, option } from '../core/errors.ts';
import { isArrayLike, type Label, type Rows } from '../core/input-types.ts';
import { checkOnePerRow, readLabels, readNumbers } from '../core/read-labels.ts';
import { checkLimit } from '../core/limits.ts';
import { type DenseMatrix, type Matrix, selectRows, type SparseMatrix, sum } from '../core/matrix.ts';
import { readRowsAsync } from '../core/read-rows.ts';
import {
  extractTarget,
  findRarestLabels,
  readLabelSets,
  readTargetMatrix,
  type TargetValue,
} from '../core/target-lists.ts';
import { selectTableRows } from '../preprocessing/table/select.ts';
import { formatNames, isTabular, isTextList, type Table, toTextTable } from '../preprocessing/table/table.ts';
import { toTableAsync } from '../preprocessing/table/table-async.ts';
import {
  readTargetColumns,
  type TargetColumns,
  type TargetTask,
} from '../preprocessing/table/target-columns.ts';
import { computeWeightedQuantile } from '../preprocessing/weighted-sample.ts';
import { findKernelDefinition } from '../kernels/kernel.ts';
import { readItems } from '../models/inputs.ts';
import type { TrainingSettings } from './check-options.ts';
import { readPrecomputed } from './precomputed.ts';
import { prestartKernelWorkers } from './prestart.ts';

export type Inputs =
  | { readonly kind: 'matrix'; readonly matrix: Matrix }
  | { readonly kind: 'table'; readonly table: Table }
  | { readonly kind: 'precomputed'; readonly matrix: DenseMatrix }
  | { readonly kind: 'items'; readonly items: readonly unknown[] };

/** The caller's data, validated but not yet encoded or scaled. */
export interface Dataset extends TargetColumns {
  readonly rows: number;
  readonly inputs: Inputs;
  /** For classification, also multi-label: every label that occurs, sorted. */
  readonly classes?: readonly Label[];
  /**
   * Indices into `classes`, regression targets, or all 1 for novelty detection. With several labels or targets,
   * one number that stands for them in stratification and in the detection of outliers.
   */
  readonly targets: Float64Array;
  /** For several labels: rows × classes. */
  readonly indicators?: SparseMatrix;
  /** For several targets: rows × targets, with NaN for a missing value. */
  readonly targetMatrix?: DenseMatrix;
  /** The sample weights. A table's rows without a target have weight 0. */
  readonly weights: Float64Array;
  readonly notices: readonly string[];
}

const TABLE_OPTIONS = [
  'target',
  'labelSeparator',
  'ignore',
  'categorical',
  'keep',
  'missingValues',
  'mergeCategories',
  'text',
  'wordNgrams',
  'characterNgrams',
  'maxVocabularySize',
  'quantization',
] as const;

async function readTrainingInputs(x: unknown, settings: TrainingSettings): Promise<Inputs> {
  const { kernel, scheduler } = settings;
  const takesFeatures = findKernelDefinition(kernel) !== undefined;
  if (takesFeatures && isTabular(x)) return { kind: 'table', table: await toTableAsync(x, scheduler) };
  if (takesFeatures && isTextList(x)) return { kind: 'table', table: toTextTable(x) };
  const tableOption = TABLE_OPTIONS.find((name) => settings[name] !== undefined);
  if (tableOption && !(Array.isArray(x) && x.length === 0)) {
    const cause = takesFeatures
      ? 'the rows have no named columns'
      : 'this kernel does not read named columns';
    const remedy = tableOption === 'target' ? 'Pass the targets as the second argument.' : 'Omit it.';
    throw new InputError(message`${option(tableOption)} is for records and tables, but ${cause}. ${remedy}`, {
      code: 'conflicting-options',
    });
  }
  if (typeof kernel === 'function') return { kind: 'items', items: readItems(x) };
  const matrix = await readRowsAsync(x, scheduler);
  if (matrix.rows > 0 && matrix.columns === 0) {
    throw new InputError('x must have at least 1 column; received 0.', { code: 'invalid-data' });
  }
  return kernel === 'precomputed'
    ? { kind: 'precomputed', matrix: await readPrecomputed(matrix, scheduler) }
    : { kind: 'matrix', matrix };
}

/** One number for each row that stands for all its targets: the robust z-score of the most extreme one. */
function computeExtremeScores(matrix: DenseMatrix, rowWeights: Float64Array): Float64Array {
  const scores = new Float64Array(matrix.rows);
  for (let target = 0; target < matrix.columns; target++) {
    const { targets, weights } = extractTarget(matrix, target, rowWeights);
    const [lower, median, upper] = [0.1, 0.5, 0.9].map(
      (fraction) => computeWeightedQuantile(targets, weights, fraction).lower,
    );
    for (let row = 0; row < matrix.rows && upper > lower; row++) {
      const score = (targets[row] - median) / (upper - lower);
      if (weights[row] > 0 && Math.abs(score) > Math.abs(scores[row])) scores[row] = score;
    }
  }
  return scores;
}

export function readTargets(
  values: ArrayLike<unknown>,
  weights: Float64Array,
  task: TargetTask,
): Pick<Dataset, 'classes' | 'targets' | 'indicators' | 'targetMatrix'> {
  if (task === 'multi-label') {
    const { classes, indicators } = readLabelSets(values);
    return { classes, indicators, targets: findRarestLabels(indicators) };
  }
  if (task === 'classification') {
    const { classes, positions } = readLabels(values);
    return { classes, targets: positions };
  }
  if (!isArrayLike(values[0])) return { targets: readNumbers(values, 'target') };
  const targetMatrix = readTargetMatrix(values);
  return { targetMatrix, targets: computeExtremeScores(targetMatrix, weights) };
}

function readWeights(rows: number, { sampleWeight }: TrainingSettings): Float64Array {
  if (!sampleWeight) return new Float64Array(rows).fill(1);
  checkOnePerRow(sampleWeight, rows, 'weight');
  const weights = readNumbers(sampleWeight, 'sampleWeight', 0);
  if (sum(weights) === Infinity)
    throw new InputError(message`The sum of ${option('sampleWeight')} overflows. Use smaller weights.`, {
      code: 'numeric-overflow',
    });
  return weights;
}

/** `y` is undefined for novelty detection, and where the option `target` names a column. */
export async function readDataset(x: unknown, y: unknown, settings: TrainingSettings): Promise<Dataset> {
  const { task, scheduler } = settings;
  const inputs = await readTrainingInputs(x, settings);
  const rows =
    inputs.kind === 'items'
      ? inputs.items.length
      : (inputs.kind === 'table' ? inputs.table : inputs.matrix).rows;
  if (rows === 0) throw new InputError('x must have at least 1 row; received 0.', { code: 'invalid-data' });
  checkLimit('rows', rows, 'There are');
  if (inputs.kind === 'table') prestartKernelWorkers(rows, inputs.table.columns.length, settings);
  if (inputs.kind === 'matrix') prestartKernelWorkers(rows, inputs.matrix.values.length / rows, settings);
  await scheduler.yieldIfDue();
  const weights = readWeights(rows, settings);
  if (task === 'novelty')
    return { rows, inputs, targets: new Float64Array(rows).fill(1), weights, notices: [] };

  const noun = task === 'regression' ? 'target' : 'label';
  if (inputs.kind !== 'table' || settings.target === undefined) {
    if (y === undefined) {
      const alternative =
        inputs.kind === 'table' ? message`, or name their column with ${option('target')}` : '';
      throw new InputError(
        message`The ${noun}s are missing. Pass them as the second argument${alternative}.`,
        { code: 'missing-option' },
      );
    }
    checkOnePerRow(y, rows, noun);
    if (settings.labelSeparator)
      throw createNoEffectError(option('labelSeparator'), message`without ${option('target')}`);
    return { rows, inputs, ...readTargets(y, weights, task), weights, notices: [] };
  }
  if (y !== undefined) {
    throw new InputError(
      message`The ${noun}s are given both as an array and as ${option('target')} ${formatNames([settings.target].flat())}. Pass only one.`,
      { code: 'conflicting-options' },
    );
  }
  const {
    columns,
    rows: knownRows,
    values,
    notices,
  } = readTargetColumns(inputs.table, settings.target, task, settings);
  await scheduler.yieldIfDue();
  const knownWeights = new Float64Array(rows);
  // A row without a target has weight 0, so any valid value can stand in for its own.
  const allValues = new Array<TargetValue>(rows).fill(values[0]);
  knownRows.forEach((row, index) => {
    allValues[row] = values[index];
    knownWeights[row] = weights[row];
  });
  return {
    rows,
    inputs,
    ...readTargets(allValues, knownWeights, task),
    weights: knownWeights,
    ...columns,
    notices,
  };
}

/** The settings by which columns become features, with the dataset's target columns left out. */
export function excludeTargets(
  { target, targetColumns = [] }: Dataset,
  settings: TrainingSettings,
): TrainingSettings & { target?: string; ignore: readonly string[] } {
  return { ...settings, target, ignore: [...(settings.ignore ?? []), ...targetColumns] };
}

/** Some of the rows, in a form that a model trained on the dataset predicts from. */
export function selectInputs({ inputs }: Dataset, rows: Int32Array): Rows<never> {
  if (inputs.kind === 'table') return selectTableRows(inputs.table, rows);
  if (inputs.kind === 'items') return Array.from(rows, (row) => inputs.items[row] as never);
  return selectRows(inputs.matrix, rows);
}
