// Calibration needs out-of-fold decision values. Each machine is therefore fitted again with one fold at a time
// held out, warm-started from its own solution.
import { assignFolds } from '../core/folds.ts';
import { stratifyIteratively } from '../core/iterative-stratification.ts';
import { sum } from '../core/matrix.ts';
import { createRandom } from '../core/random.ts';
import { selectIndicators } from '../core/target-lists.ts';
import type { TrainingSettings } from './check-options.ts';
import { describeCopies, findDatasetCopies } from './duplicate-rows.ts';
import type { Machine, Problem } from './fitting/problem.ts';
import type { PreprocessedDataset } from './prepare.ts';
import { forEachBlock, withRowLoops } from './row-loops.ts';

export const INNER_FOLDS = 3;
/** Rows are assigned in blocks of this size, between which the event loop runs. */
const BLOCK_ROWS = 100_000;
/** From this many rows on both sides, a fold changes the class ratio too little to matter. */
const MAX_REWEIGHTED_ROWS = 50;
/** A label with fewer rows on one side gets no folds. Its calibration uses the full machine's decision values. */
const MIN_FOLDED_LABEL_ROWS = 5;
/** This many held-out rows on a label's smaller side determine its sigmoid, so a frequent label needs fewer folds. */
const LABEL_CALIBRATION_ROWS = 200;

type WeightedTargets = Pick<Problem, 'targets' | 'weights'>;

/** Probabilities, intervals and chosen thresholds come from out-of-fold decision values. */
export function needsInnerFolds({ task, probability, threshold }: TrainingSettings): boolean {
  return (
    probability === true ||
    typeof threshold === 'object' ||
    (task === 'multi-label' && threshold === undefined)
  );
}

function sumSideWeights({ targets, weights }: WeightedTargets): [negative: number, positive: number] {
  const totals: [number, number] = [0, 0];
  for (let i = 0; i < targets.length; i++) totals[+(targets[i] > 0)] += weights[i];
  return totals;
}

/** ν cannot exceed twice the smaller side's fraction of the weight. */
export function computeMaxNu(problem: WeightedTargets): number {
  const [negative, positive] = sumSideWeights(problem);
  return (2 * Math.min(positive, negative)) / (positive + negative);
}

export function countMinorityRows({ targets, weights }: WeightedTargets): number {
  return withRowLoops((loops, arena) => {
    const counts = arena.allocate(Int32Array, 2).fill(0);
    forEachBlock(arena, [targets, weights], ([signs, block]) =>
      loops.addSideCounts(block.length, signs.byteOffset, block.byteOffset, counts.byteOffset),
    );
    return Math.min(counts[0], counts[1]);
  });
}

/**
 * Each row's fold, stratified by class, with copies in one fold. It is −1 for a row that is never held out,
 * because it has no weight or is the only distinct row of its class.
 */
async function assignInnerFolds(
  { dataset: { indicators }, targets, classes }: PreprocessedDataset,
  rows: Int32Array,
  originals: Int32Array | undefined,
  { seed, scheduler }: TrainingSettings,
): Promise<Int32Array> {
  const folds = new Int32Array(targets.length).fill(-1);
  const random = createRandom(seed);
  if (indicators) {
    const foldSizes = new Array<number>(INNER_FOLDS).fill(1);
    const selected = rows.length < indicators.rows ? selectIndicators(indicators, rows) : indicators;
    const assigned = stratifyIteratively(selected, foldSizes, random, originals);
    rows.forEach((row, index) => (folds[row] = assigned[index]));
    return folds;
  }
  const distinctRows = originals ? rows.filter((_, index) => originals[index] === index) : rows;
  for (let start = 0; start < distinctRows.length; start += BLOCK_ROWS) {
    const block = distinctRows.subarray(start, start + BLOCK_ROWS);
    const strata = block.map((row) => (classes.length > 0 ? targets[row] : 0));
    const sizes = new Int32Array(classes.length + 1);
    for (let i = 0; i < block.length; i++) sizes[strata[i]]++;
    const assigned = assignFolds(strata, INNER_FOLDS, random);
    for (let i = 0; i < block.length; i++) if (sizes[strata[i]] > 1) folds[block[i]] = assigned[i];
    await scheduler.yieldIfDue();
  }
  if (!originals) return folds;
  originals.forEach((original, index) => (folds[rows[index]] = folds[rows[original]]));
  // Copies with different labels can bring a whole class into one fold, which would leave its machines one side.
  for (const classRows of classes.length > 0 ? Map.groupBy(rows, (row) => targets[row]).values() : []) {
    if (classRows.every((row) => folds[row] === folds[classRows[0]]))
      for (const row of classRows) folds[row] = -1;
  }
  return folds;
}

/** The problem, followed by one for each fold that has some of its rows. */
export function appendFoldProblems(
  problem: Problem,
  rows: Int32Array,
  folds: Int32Array,
  foldCount = INNER_FOLDS,
  keepsSideWeights = false,
): Problem[] {
  const { targets } = problem;
  const problems = [problem];
  for (let fold = 0; fold < foldCount; fold++) {
    const weights = problem.weights.slice();
    let heldOutCount = 0;
    for (let i = 0; i < rows.length; i++) {
      if (folds[rows[i]] !== fold) continue;
      weights[i] = 0;
      heldOutCount++;
    }
    if (heldOutCount === 0 || !weights.some((weight) => weight > 0)) continue;
    if (keepsSideWeights) {
      const remaining = sumSideWeights({ targets, weights });
      const factors = sumSideWeights(problem).map((total, side) => total / remaining[side]);
      for (let i = 0; i < rows.length; i++) weights[i] *= factors[+(targets[i] > 0)];
    }
    let { formulation } = problem;
    if (formulation.kind === 'nu-classification') {
      formulation = {
        ...formulation,
        nu: Math.min(formulation.nu, 0.99 * computeMaxNu({ targets, weights })),
      };
    }
    problems.push({ formulation, targets, weights, start: 0 });
  }
  return problems;
}

function hasBothSides({ targets, weights }: WeightedTargets): boolean {
  return [-1, 1].every((side) => {
    let row = targets.indexOf(side);
    while (row >= 0 && weights[row] === 0) row = targets.indexOf(side, row + 1);
    return row >= 0;
  });
}

/** The folds that one label's machine is refitted on. */
function countLabelFolds(problem: WeightedTargets): number {
  const rowCount = countMinorityRows(problem);
  if (rowCount < MIN_FOLDED_LABEL_ROWS) return 0;
  return Math.min(INNER_FOLDS, Math.ceil((INNER_FOLDS * LABEL_CALIBRATION_ROWS) / rowCount));
}

/** The mean number of problems that a machine has: its own, and those of its folds. */
export function countProblemsPerMachine(
  { outputs = [] }: PreprocessedDataset,
  settings: TrainingSettings,
): number {
  if (!needsInnerFolds(settings)) return 1;
  return (
    1 + (settings.task === 'multi-label' ? sum(outputs.map(countLabelFolds)) / outputs.length : INNER_FOLDS)
  );
}

/** `appendFoldProblems` for one label after another. */
function createLabelExpander(
  folds: Int32Array,
  { classWeight, nu }: TrainingSettings,
): InnerFolds['expandProblem'] {
  // The labels' folds then differ only in their targets, and share their weights.
  const sharesFolds = !classWeight && nu === undefined;
  let templates: Problem[] | undefined;
  return (problem, rows) => {
    const { formulation, targets } = problem;
    if (!templates || !sharesFolds) templates = appendFoldProblems(problem, rows, folds).slice(1);
    // The search for the 'norm' penalty reads its trial machines' coefficients.
    const isCoarse = 'penalty' in formulation && formulation.penalty !== 'norm';
    const foldProblems = templates
      .slice(0, countLabelFolds(problem))
      .map((fold) => ({ ...fold, targets, isCoarse }));
    // Copies of a row can bring one side of a label into one fold.
    return foldProblems.every(hasBothSides) ? [problem, ...foldProblems] : [problem];
  };
}

export interface InnerFolds {
  readonly notices: readonly string[];
  /** `appendFoldProblems` for a machine on `rows`. */
  expandProblem(problem: Problem, rows: Int32Array): Problem[];
}

/** `weightedRows` are the rows of positive weight. */
export async function planInnerFolds(
  prepared: PreprocessedDataset,
  weightedRows: Int32Array,
  settings: TrainingSettings,
): Promise<InnerFolds> {
  const originals = await findDatasetCopies(prepared, weightedRows, settings);
  const folds = await assignInnerFolds(prepared, weightedRows, originals, settings);
  const notices = describeCopies(originals);
  if (settings.task === 'multi-label')
    return { notices, expandProblem: createLabelExpander(folds, settings) };
  // Holding out rows of a small class moves the intercept against exactly those rows, unless the rest take their weight.
  const mayReweight = settings.task === 'classification' && settings.calibration !== 'platt';
  return {
    notices,
    expandProblem(problem, rows) {
      // A threshold carries over to the full machine only from folds that are regularized like it.
      const keepsSideWeights =
        mayReweight &&
        (typeof settings.threshold === 'object' || countMinorityRows(problem) < MAX_REWEIGHTED_ROWS);
      return appendFoldProblems(problem, rows, folds, INNER_FOLDS, keepsSideWeights);
    },
  };
}

/** Each row's decision value from the machine that held it out, or else from the full one. */
export function getOutOfFoldDecisions(
  problems: readonly Problem[],
  machines: readonly Pick<Machine, 'decisions'>[],
): Float64Array {
  const decisions = machines[0].decisions.slice();
  withRowLoops((loops, arena) => {
    for (let fold = 1; fold < problems.length; fold++) {
      const arrays = [decisions, machines[fold].decisions, problems[fold].weights] as const;
      forEachBlock(arena, arrays, ([block, foldDecisions, weights], from) => {
        loops.takeHeldOutDecisions(
          block.length,
          block.byteOffset,
          foldDecisions.byteOffset,
          weights.byteOffset,
        );
        decisions.set(block, from);
      });
    }
  });
  return decisions;
}
