// The linear kernel on the linear solvers.
import type { Matrix } from '../../core/matrix.ts';
import { type LinearSolverContext, withSolverContext } from '../../solvers/linear/context.ts';
import { DesignMatrix } from '../../solvers/linear/design-matrix.ts';
import { solveHardMargin } from '../../solvers/linear/hard-margin.ts';
import type {
  LinearFit,
  LinearSettings,
  LinearStart,
  LinearSvmProblem,
} from '../../solvers/linear/problem.ts';
import { createMatrixRowSource } from '../../solvers/linear/row-source.ts';
import {
  estimateLockstepBytes,
  getLockstepCapacity,
  type LinearTask,
  solveInLockstep,
  solvePacked,
} from '../../solvers/linear/solve.ts';
import { solveByGram } from '../../solvers/linear/solve-by-gram.ts';
import type { RowBlock } from '../../solvers/linear/staging.ts';
import { mayUseGram } from '../../solvers/linear/tuning.ts';
import { prefersWorkingSet, solveByWorkingSet } from '../../solvers/linear/working-set.ts';
import { withPartialProgress } from './distribute.ts';
import { type MatrixJob, runMatrixJob } from './matrix-job.ts';
import type { FitSettings, Machine, Problem, ProblemBatch } from './problem.ts';
import { COARSE_GAP } from './tuning.ts';

export function toLinearSvmProblem({ formulation, targets, weights }: Problem): LinearSvmProblem {
  if (formulation.kind === 'c-classification') {
    const isSquared = formulation.loss === 'squared-hinge';
    return {
      targets,
      weights,
      C: formulation.C,
      epsilon: 0,
      isSquared,
      isL1: formulation.penalty === 'l1',
      isOneSided: true,
    };
  }
  if (formulation.kind !== 'epsilon-regression')
    throw new Error(`No linear solver takes ${formulation.kind}.`);
  return {
    targets,
    weights,
    C: formulation.C,
    epsilon: formulation.epsilon,
    isSquared: false,
    isL1: formulation.penalty === 'l1',
    isOneSided: false,
  };
}

export function toMachine(fit: LinearFit): Machine {
  const { multipliers, normal, intercept, decisions, stopReason, iterations, kktGap } = fit;
  const objectives = { primalObjective: fit.primal, dualObjective: fit.dual };
  const report = { stopReason, iterations, ...objectives, kktGap, kernelEvaluations: 0 };
  return {
    coefficients: multipliers,
    intercept,
    normal,
    decisions,
    precision: 'float64',
    solver: 'linear',
    report,
  };
}

export function toLinearSettings({
  tolerance,
  seed,
  maxIterations,
  onProgress,
}: FitSettings): LinearSettings {
  return { gapTolerance: tolerance / 10, seed, maxIterations, onProgress };
}

/** Groups neighboring batches that have the same rows, as one-vs-rest makes them. */
function groupBySharedRows(batches: readonly ProblemBatch[]): ProblemBatch[][] {
  const groups: ProblemBatch[][] = [];
  batches.forEach((batch, i) =>
    batch.rows === batches[i - 1]?.rows ? groups.at(-1)?.push(batch) : groups.push([batch]),
  );
  return groups;
}

/** Solves up to `capacity` problems at a time on one set of rows. */
interface RowSolver {
  readonly capacity: number;
  solve(tasks: readonly LinearTask[]): Promise<LinearFit[]>;
}

async function createRowSolver(
  context: LinearSolverContext,
  block: RowBlock,
  problems: readonly LinearSvmProblem[],
): Promise<RowSolver> {
  const createSingleSolver = (solve: (task: LinearTask) => Promise<LinearFit>): RowSolver => ({
    capacity: 1,
    solve: async ([task]) => [await solve(task)],
  });
  const isSoftMargin = problems.every(({ C }) => C < Infinity);
  if (
    isSoftMargin &&
    problems.every(({ isSquared }) => !isSquared) &&
    prefersWorkingSet(block.rows.length, block.matrix.columns)
  ) {
    const source = createMatrixRowSource(context, block);
    return createSingleSolver(({ problem, settings }) => solveByWorkingSet(source, problem, settings));
  }
  const design = await DesignMatrix.create(context, [block]);
  if (isSoftMargin)
    return { capacity: getLockstepCapacity(design), solve: (tasks) => solveInLockstep(design, tasks) };
  return createSingleSolver(({ problem, settings }) =>
    (problem.C < Infinity ? solvePacked : solveHardMargin)(design, problem, settings),
  );
}

function getStart(
  { start, startHyperplane }: Problem,
  previousFits: readonly LinearFit[],
): LinearStart | undefined {
  return typeof start === 'number'
    ? previousFits[start]
    : start && { multipliers: start, ...startHyperplane };
}

function createTask(source: Problem, previousFits: readonly LinearFit[], usual: LinearSettings): LinearTask {
  const problem = toLinearSvmProblem(source);
  const settings = { ...usual, start: getStart(source, previousFits) };
  if (!source.isCoarse || problem.C === Infinity) return { problem, settings };
  const coarseGap = Math.min(COARSE_GAP.factor * usual.gapTolerance, COARSE_GAP.max);
  return {
    problem,
    settings: { ...settings, gapTolerance: Math.max(usual.gapTolerance, coarseGap), isFold: true },
  };
}

/** A batch's problems run in order, each beside those at the same index in other batches. */
async function fitSharedRows(
  context: LinearSolverContext,
  matrix: Matrix,
  batches: readonly ProblemBatch[],
  getNextSettings: (taskCount: number) => LinearSettings,
): Promise<Machine[][]> {
  using _scope = context.arena.openScope();
  const allProblems = batches.flatMap(({ problems }) => problems.map(toLinearSvmProblem));
  const solver = await createRowSolver(context, { matrix, rows: batches[0].rows }, allProblems);
  const states = batches.map(({ problems }) => ({ problems, fits: [] as LinearFit[] }));
  const chunkSize = Math.ceil(states.length / Math.ceil(states.length / solver.capacity));
  for (let first = 0; first < states.length; first += chunkSize) {
    let chunk = states.slice(first, first + chunkSize);
    for (
      let index = 0;
      (chunk = chunk.filter(({ problems }) => index < problems.length)).length > 0;
      index++
    ) {
      const settings = getNextSettings(chunk.length);
      const tasks = chunk.map(({ problems, fits }) => createTask(problems[index], fits, settings));
      (await solver.solve(tasks)).forEach((fit, k) => chunk[k].fits.push(fit));
    }
  }
  return states.map(({ fits }) => fits.map(toMachine));
}

function fitSequentially(
  matrix: Matrix,
  batches: readonly ProblemBatch[],
  settings: FitSettings,
): Promise<Machine[][]> {
  const count = batches.reduce((sum, { problems }) => sum + problems.length, 0);
  let startedCount = 0;
  const getNextSettings = (taskCount: number): LinearSettings => {
    startedCount += taskCount;
    return toLinearSettings(withPartialProgress(settings, startedCount / taskCount - 1, count / taskCount));
  };
  return withSolverContext(settings, async (context) => {
    const fitted: Machine[][] = [];
    for (const group of groupBySharedRows(batches))
      fitted.push(...(await fitSharedRows(context, matrix, group, getNextSettings)));
    return fitted;
  });
}

export const linearJob: MatrixJob<object> = {
  name: 'linear',
  run: ({ matrix, ...jobSettings }, bundle, resources) =>
    fitSequentially(matrix, bundle, { ...resources, ...jobSettings }),
};

/** The machines, unless a Gram matrix would not repay its cost. A cluster would not either, on so few rows. */
async function fitByGram(
  matrix: Matrix,
  batches: readonly ProblemBatch[],
  settings: FitSettings,
): Promise<Machine[][] | undefined> {
  const [{ rows }] = batches;
  const isEligible =
    mayUseGram(batches.length, rows.length, matrix.columns) &&
    batches.every((batch) => batch.rows === rows) &&
    !toLinearSvmProblem(batches[0].problems[0]).isL1 &&
    settings.maxIterations === undefined &&
    !settings.scheduler.isExpired;
  if (!isEligible) return undefined;
  const usual = { ...toLinearSettings(settings), onProgress: undefined };
  // The machines' normals lie side by side, so that the model can take them without a copy.
  const normals = new Float64Array(batches.length * matrix.columns);
  const getNormal = (m: number): Float64Array =>
    normals.subarray(m * matrix.columns, (m + 1) * matrix.columns);
  const chains = batches.map(({ problems }, m) =>
    problems.map((problem, index) => ({
      ...createTask(problem, [], index === 0 ? { ...usual, normal: getNormal(m) } : usual),
      startIndex: typeof problem.start === 'number' ? problem.start : undefined,
    })),
  );
  const fits = await solveByGram({ matrix, rows }, chains, settings);
  return fits && chains.map(({ length }) => fits.splice(0, length).map(toMachine));
}

export async function fitLinearBatches(
  matrix: Matrix,
  batches: readonly ProblemBatch[],
  settings: FitSettings,
): Promise<Machine[][]> {
  const machines = await fitByGram(matrix, batches, settings);
  if (machines) return machines;
  // A row has some arrays of the solver's beside its values, and a fit reads each of them some tens of times.
  const values = matrix.values.length / matrix.rows + 10;
  const extraBytes = estimateLockstepBytes(batches[0].rows.length, matrix.columns);
  return runMatrixJob(
    linearJob,
    { matrix },
    batches,
    { ns: 30 * values, bytes: 12 * values, extraBytes },
    settings,
  );
}
