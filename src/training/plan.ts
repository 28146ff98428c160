import { formatValue, InputError, message, option } from '../core/errors.ts';
import { checkLimit } from '../core/limits.ts';
import { findNonZeroIndices, gatherValues } from '../core/matrix.ts';
import type { KernelSource } from '../kernels/kernel.ts';
import type { Formulation, Problem, ProblemBatch } from './fitting/problem.ts';
import type { Multiclass } from '../models/options.ts';
import { type ClassPair, listClassPairs } from '../models/voting.ts';
import { DEFAULT_DETECTOR_NU, type TrainingSettings } from './check-options.ts';
import {
  computeMaxNu,
  countMinorityRows,
  countProblemsPerMachine,
  needsInnerFolds,
  planInnerFolds,
} from './inner-folds.ts';
import type { PreparedOutput } from './prepare-outputs.ts';
import { getOutput, type PreprocessedDataset } from './prepare.ts';
import { computeSourceSelfSimilarity } from './resolve-kernel.ts';
import { createStartLookup } from './warm-start.ts';

export interface FitPlan {
  readonly formulation: Formulation;
  /** Several labels or targets are one-vs-rest: machine m has the output m as its positive class. */
  readonly multiclass: Multiclass;
  /**
   * One for each machine, in the model's order. The first problem is the machine's own fit; for calibration,
   * the others each hold out one inner fold. Rows ascend, apart from the held-out ones at the end.
   */
  readonly batches: readonly ProblemBatch[];
  readonly notices?: readonly string[];
}

/** n / Σ K(xᵢ, xᵢ), with weighted rows. */
async function computeHeuristicC(
  { weights }: PreprocessedDataset,
  source: KernelSource,
  { scheduler }: TrainingSettings,
): Promise<number> {
  let [count, trace] = [0, 0];
  const rowCost = source.kind === 'features' ? source.matrix.values.length / weights.length : 10_000;
  await scheduler.forEachRange(weights.length, rowCost, (from, to) => {
    for (let row = from; row < to; row++) {
      count += weights[row];
      if (weights[row] > 0) trace += weights[row] * computeSourceSelfSimilarity(source, row);
    }
  });
  const C = count / trace;
  if (C > 0 && C < Infinity) return C;
  throw new InputError(
    message`${option('C', 'heuristic')} needs a positive, finite sum of K(x, x) over the rows; the sum is ${trace}.
      Give ${option('C')} as a number.`,
    { code: 'invalid-option' },
  );
}

/** ε in the units of the scaled target. */
export function scaleEpsilon(
  { targetDeviation, targetScale }: PreparedOutput,
  { epsilon = targetDeviation / 10 }: TrainingSettings,
): number {
  return epsilon / targetScale;
}

async function chooseFormulation(
  prepared: PreprocessedDataset,
  source: KernelSource,
  settings: TrainingSettings,
): Promise<Formulation> {
  const {
    task,
    nu,
    penalty = 'squared-norm',
    loss = penalty === 'l1' ? 'squared-hinge' : 'hinge',
  } = settings;
  if (task === 'novelty') return { kind: 'novelty', nu: nu ?? DEFAULT_DETECTOR_NU };
  const C =
    settings.C === 'heuristic' ? await computeHeuristicC(prepared, source, settings) : (settings.C ?? 1);
  if (task !== 'regression') {
    return nu === undefined
      ? { kind: 'c-classification', C, loss, penalty }
      : { kind: 'nu-classification', nu };
  }
  return nu === undefined
    ? {
        kind: 'epsilon-regression',
        C,
        epsilon: scaleEpsilon(prepared, settings),
        ...(penalty === 'l1' && { penalty }),
      }
    : { kind: 'nu-regression', C, nu };
}

/** The weighted rows of each class, ascending. */
function groupByClass({ targets, classes }: PreprocessedDataset, rows: Int32Array): Int32Array[] {
  const counts = new Int32Array(classes.length);
  for (let i = 0; i < rows.length; i++) counts[targets[rows[i]]]++;
  const groups = Array.from(counts, (count) => new Int32Array(count));
  for (let i = rows.length - 1; i >= 0; i--) groups[targets[rows[i]]][--counts[targets[rows[i]]]] = rows[i];
  return groups;
}

/** Merges two ascending lists, and appends a third. */
function mergeRows(a: Int32Array, b: Int32Array, tail: Int32Array): Int32Array {
  const rows = new Int32Array(a.length + b.length + tail.length);
  let i = 0;
  let j = 0;
  while (i < a.length && j < b.length) rows[i + j] = a[i] < b[j] ? a[i++] : b[j++];
  while (i < a.length) rows[i + j] = a[i++];
  while (j < b.length) rows[i + j] = b[j++];
  if (tail.length > 0) rows.set(tail, i + j);
  return rows;
}

/** One machine's targets, and its row weights times the class weights. */
function selectTargets(
  prepared: PreprocessedDataset,
  rows: Int32Array,
  pair: ClassPair | undefined,
): Pick<Problem, 'targets' | 'weights'> {
  if (!pair || prepared.outputs) {
    const { targets, weights } = getOutput(prepared, pair?.positive ?? 0);
    // With every row weighted, `rows` is 0, 1, 2, … and the machines can share their weights.
    if (rows.length === weights.length && !prepared.weights.includes(0)) return { targets, weights };
    return { targets: gatherValues(targets, rows), weights: gatherValues(weights, rows) };
  }
  const { targets: labels, weights: rowWeights, classWeights } = prepared;
  const targets = new Float64Array(rows.length);
  const weights = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const label = labels[rows[i]] | 0;
    targets[i] = 2 * +(label === pair.positive) - 1;
    if (label >= 0) weights[i] = rowWeights[rows[i]] * classWeights[label];
  }
  return { targets, weights };
}

/** ν cannot exceed twice the smaller side's share of a machine's weight. Returns the tightest limit, and its machine. */
function findNuLimit(
  { classes, classSizes, classWeights, outputs }: PreprocessedDataset,
  multiclass: Multiclass,
): [maxNu: number, machine: string] {
  if (outputs) {
    const limits = outputs.map(computeMaxNu);
    const maxNu = Math.min(...limits);
    return [maxNu, `the label ${formatValue(classes[limits.indexOf(maxNu)])}`];
  }
  const weights = classSizes.map((size, c) => size * classWeights[c]);
  const minClass = weights.indexOf(Math.min(...weights));
  const maxClass = weights.lastIndexOf(Math.max(...weights));
  const isPairwise = multiclass === 'one-vs-one';
  const totalWeight = isPairwise ? weights[minClass] + weights[maxClass] : weights.reduce((a, b) => a + b);
  const [first, second] = [minClass, maxClass].sort((a, b) => a - b).map((c) => formatValue(classes[c]));
  const machine = isPairwise
    ? `the classes ${first} and ${second}`
    : `the class ${formatValue(classes[minClass])} against the rest`;
  return [(2 * weights[minClass]) / totalWeight, machine];
}

function checkNu(nu: number, prepared: PreprocessedDataset, multiclass: Multiclass): void {
  const [maxNu, machine] = findNuLimit(prepared, multiclass);
  if (nu <= maxNu * (1 + 1e-12)) return;
  const digits = 10 ** (3 - Math.floor(Math.log10(maxNu || 1)));
  throw new InputError(
    message`${option('nu')} is ${nu}, but the largest legal ν for ${machine} is
      ${Math.floor(maxNu * digits + 1e-9) / digits}: twice the smaller side's share of their weight.
      Lower ${option('nu')}, use ${option('classWeight', 'balanced')}, or use ${option('C')}.`,
    { code: 'infeasible' },
  );
}

function checkHardMarginLabels({ classes, outputs = [] }: PreprocessedDataset): void {
  const index = outputs.findIndex((output) => countMinorityRows(output) === 0);
  if (index < 0) return;
  throw new InputError(
    message`Every row has the label ${formatValue(classes[index])}, so it has no margin. Use a finite ${option('C')}.`,
    { code: 'infeasible' },
  );
}

/** Creates the `ProblemBatch` of one machine at a time. A machine is one binary SVM, such as a class pair's. */
export interface Planner extends Pick<FitPlan, 'formulation' | 'multiclass' | 'notices'> {
  readonly prepared: PreprocessedDataset;
  readonly machineCount: number;
  /** The rows of all machines together. */
  readonly entryCount: number;
  /** For one-vs-one with more than two classes, each class's weighted rows in ascending order. */
  readonly classRows: readonly Int32Array[];
  /** Whether `SmallPairsSolver` takes this formulation and kernel. */
  readonly allowsSmallPairs: boolean;
  /** The sample weight times the class weight. */
  getRowWeight(row: number): number;
  createBatch(pair: ClassPair | undefined): ProblemBatch;
}

/** `heldOut` are rows of weight 0 that every machine is to give a decision value for. */
export async function createPlanner(
  prepared: PreprocessedDataset,
  source: KernelSource,
  settings: TrainingSettings,
  heldOut: Int32Array = new Int32Array(0),
): Promise<Planner> {
  const { kernel } = settings;
  const { outputs } = prepared;
  const formulation = await chooseFormulation(prepared, source, settings);
  const classCount = outputs?.length ?? prepared.classes.length;
  const preferred = settings.multiclass ?? (kernel === 'linear' ? 'one-vs-rest' : 'one-vs-one');
  const multiclass = outputs ? 'one-vs-rest' : classCount > 2 ? preferred : 'one-vs-one';
  const machinesPerRow = multiclass === 'one-vs-rest' ? classCount : Math.max(classCount - 1, 1);
  const isPairwise = classCount > 2 && multiclass === 'one-vs-one';
  const machineCount = isPairwise ? (classCount * machinesPerRow) / 2 : machinesPerRow;

  const weightedRows = findNonZeroIndices(prepared.weights);
  const entryCount = weightedRows.length * machinesPerRow + heldOut.length * machineCount;
  checkLimit(
    'multipliers',
    Math.round(entryCount * countProblemsPerMachine(prepared, settings)),
    'The machines would have',
  );
  if (source.kind === 'features' && kernel === 'linear') {
    checkLimit('derivedValues', machineCount * source.matrix.columns, "The machines' hyperplanes would have");
  }
  if (formulation.kind === 'nu-classification') checkNu(formulation.nu, prepared, multiclass);
  if (settings.C === Infinity) checkHardMarginLabels(prepared);

  const allRows = heldOut.length > 0 ? mergeRows(weightedRows, new Int32Array(0), heldOut) : weightedRows;
  const classRows = isPairwise ? groupByClass(prepared, weightedRows) : [];
  const folds = needsInnerFolds(settings)
    ? await planInnerFolds(prepared, weightedRows, settings)
    : undefined;
  const getStart = createStartLookup(prepared, settings);
  const isSoftMargin =
    formulation.kind === 'c-classification' &&
    formulation.C < Infinity &&
    formulation.penalty === 'squared-norm';
  return {
    prepared,
    formulation,
    multiclass,
    machineCount,
    entryCount,
    classRows,
    notices: folds?.notices,
    allowsSmallPairs: isSoftMargin && kernel !== 'linear' && !getStart,
    getRowWeight: (row) => prepared.weights[row] * prepared.classWeights[prepared.targets[row]],
    createBatch(pair) {
      const rows =
        isPairwise && pair?.negative !== undefined
          ? mergeRows(classRows[pair.negative], classRows[pair.positive], heldOut)
          : allRows;
      const { targets, weights } = selectTargets(prepared, rows, pair);
      const output = getOutput(prepared, pair?.positive ?? 0);
      const machineFormulation =
        'epsilon' in formulation ? { ...formulation, epsilon: scaleEpsilon(output, settings) } : formulation;
      const problem = { formulation: machineFormulation, targets, weights, ...getStart?.(pair, rows) };
      return { rows, problems: folds?.expandProblem(problem, rows) ?? [problem] };
    },
  };
}

/** The problems of all machines at once. */
export async function createPlan(planner: Planner, { scheduler }: TrainingSettings): Promise<FitPlan> {
  const { prepared, formulation, multiclass, machineCount, entryCount } = planner;
  const classCount = prepared.outputs?.length ?? prepared.classes.length;
  const pairs = classCount > 0 ? listClassPairs(classCount, multiclass) : [undefined];
  const batches: ProblemBatch[] = [];
  await scheduler.forEachRange(machineCount, (10 * entryCount) / machineCount, (from, to) => {
    for (let machine = from; machine < to; machine++) batches.push(planner.createBatch(pairs[machine]));
  });
  return { formulation, multiclass, batches, notices: planner.notices };
}
