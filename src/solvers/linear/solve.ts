// The main loop for the problem of problem.ts on packed rows: evaluate, check the duality gap, run an outer iteration.
import type { StopReason } from '../progress.ts';
import { AugmentedLagrangian } from './augmented-lagrangian.ts';
import { estimateCholeskyNs } from './cholesky.ts';
import { solveByColumnGeneration } from './column-generation.ts';
import { estimateGramRowNs } from './column-system.ts';
import { CoordinateDescent, estimateUpdateNs } from './coordinate-descent.ts';
import { type DesignMatrix, MAX_SHARED_VECTORS } from './design-matrix.ts';
import { Iterate } from './iterate.ts';
import type { IterationControl, Optimizer } from './optimizer.ts';
import { estimateProgress, type LinearFit, type LinearSettings, type LinearSvmProblem } from './problem.ts';
import { ProximalNewton } from './proximal-newton.ts';
import { createL1Regularizer, createL2Regularizer } from './regularizer.ts';
import { COORDINATE_DESCENT, L1_LAGRANGIAN, LOCKSTEP } from './tuning.ts';

/** Outer iterations within the tolerance that may be spent on making Σβx as good a hyperplane as w. */
const MAX_POLISHING_ITERATIONS = 2;
/** The optimizers stop by themselves far earlier. This bounds the loop even where the objectives are NaN. */
const MAX_OUTER_ITERATIONS = 10_000;

export interface LinearTask {
  readonly problem: LinearSvmProblem;
  readonly settings: LinearSettings;
}

/**
 * A solve, which suspends itself with a request. 'decisions' asks for its iterate's decision values. 'exclusive' asks
 * to be resumed once no other solve is running, because it is about to allocate the matrices of Newton's method.
 */
type Solve = AsyncGenerator<'decisions' | 'exclusive', LinearFit>;

/**
 * Newton's method has a predictable cost, which rises steeply with the width. Coordinate descent may be far cheaper
 * or never finish. So it goes first, on this budget, and Newton's method continues from its iterate.
 */
function computeDescentBudgetNs(
  design: DesignMatrix,
  minEpochs = COORDINATE_DESCENT.minEpochs.usual,
): number {
  const { rows } = design;
  const { budgetShare, maxEpochs } = COORDINATE_DESCENT;
  const epochNs = rows.count * estimateUpdateNs(design);
  const newtonNs = 50 * estimateCholeskyNs(rows.width) + 2 * rows.count * estimateGramRowNs(rows);
  const epochCount = Math.min(
    (budgetShare * newtonNs) / epochNs,
    maxEpochs[rows.isDense ? 'dense' : 'sparse'],
  );
  return epochCount < minEpochs ? 0 : epochCount * epochNs;
}

/** The optimizer that goes before the augmented Lagrangian method, if there is one. */
function createDescent(
  iterate: Iterate,
  control: IterationControl,
  settings: LinearSettings,
): Optimizer | undefined {
  const { seed, isFold } = settings;
  const { problem, design } = iterate;
  if (problem.isL1) {
    return problem.isSquared && design.transpose
      ? new ProximalNewton(iterate, control, design.transpose, seed)
      : undefined;
  }
  const budgetNs = computeDescentBudgetNs(design, COORDINATE_DESCENT.minEpochs[isFold ? 'fold' : 'usual']);
  return budgetNs > 0 ? new CoordinateDescent(iterate, control, settings, budgetNs) : undefined;
}

/** Iterates until the gap between a hyperplane and feasible multipliers is within the tolerance. */
async function* solve(iterate: Iterate, settings: LinearSettings): Solve {
  const { design, problem } = iterate;
  const { gapTolerance, maxIterations = Infinity, maxDual = Infinity, isFold } = settings;
  const { scheduler } = design.context;
  const best = {
    primal: Infinity,
    hyperplane: design.allocatePerColumn(),
    multipliers: design.allocatePerRow(),
  };
  let iterations = 0;
  const isInterrupted = (): boolean => scheduler.isExpired || iterations >= maxIterations;
  const control: IterationControl = {
    gapTolerance,
    tryStartIteration: () => !isInterrupted() && ++iterations > 0,
  };
  const evaluate = (): boolean => {
    const isConverged = iterate.evaluate(gapTolerance);
    if (iterate.primal < best.primal) {
      best.primal = iterate.primal;
      design.copy(best.hyperplane, iterate.hyperplane);
      design.copy(best.multipliers, iterate.multipliers);
    }
    return isConverged;
  };
  const finish = (stopReason: StopReason): LinearFit => iterate.toFit({ iterations, stopReason }, settings);

  if (settings.candidate) iterate.setCandidate(settings.candidate);
  if (settings.start) await iterate.warmStart(settings.start);
  const startDecisions = isFold ? settings.start?.decisions : undefined;
  if (startDecisions) iterate.setDecisions(startDecisions);
  let descent = settings.isColumnSubset ? undefined : createDescent(iterate, control, settings);
  let optimizer = descent;
  let isLikelyConverged = settings.candidate !== undefined;
  for (let outer = 1, polishCount = 0; ; outer++, isLikelyConverged = await optimizer.runOuterIteration()) {
    if (!optimizer || descent?.isExhausted) {
      yield 'exclusive';
      if (problem.isL1 && design.rows.width > L1_LAGRANGIAN.maxDirectWidth && !settings.isColumnSubset) {
        return await solveByColumnGeneration(iterate, settings, iterations, (subset, subsetSettings) =>
          solvePacked(subset, problem, subsetSettings),
        );
      }
      const regularizer = await (problem.isL1 ? createL1Regularizer : createL2Regularizer)(
        iterate,
        gapTolerance,
      );
      [descent, optimizer] = [undefined, new AugmentedLagrangian(iterate, control, regularizer, isFold)];
    }
    const mustStop =
      isInterrupted() || optimizer.isExhausted || iterate.dual > maxDual || outer >= MAX_OUTER_ITERATIONS;
    if (isFold && outer > 1 && !mustStop) {
      yield 'decisions';
      if (evaluate()) return finish('converged');
      continue;
    }
    // Without a warm start, the hyperplane and the decision values begin as 0.
    if (!isLikelyConverged && (outer > 1 || (settings.start && !startDecisions))) yield 'decisions';
    if (isLikelyConverged || evaluate() || mustStop) {
      // Once rounding has stopped progress, further iterations can degrade the multipliers.
      if (optimizer.isExhausted) iterate.multipliers.set(best.multipliers);
      await iterate.enforceEqualityConstraint();
      iterate.setPrimalFromDual();
      yield 'decisions';
      if (evaluate()) return finish('converged');
      if (isLikelyConverged && !mustStop) continue;
      // On badly scaled columns, rounding in β can corrupt Σβx. The best hyperplane so far then replaces it.
      iterate.hyperplane.set(best.hyperplane);
      yield 'decisions';
      if (evaluate() && (mustStop || polishCount++ === MAX_POLISHING_ITERATIONS)) return finish('converged');
      if (scheduler.isExpired) return finish('time-limit');
      if (mustStop) return finish(iterations >= maxIterations ? 'iteration-limit' : 'stalled');
    }
    settings.onProgress?.(estimateProgress(iterate.gap, gapTolerance, iterations));
  }
}

function estimateTaskBytes(rowCount: number, width: number): number {
  return LOCKSTEP.bytesPerRow * rowCount + LOCKSTEP.bytesPerColumn * width;
}

/** An upper bound on the memory of the solves that share passes over the rows. */
export function estimateLockstepBytes(rowCount: number, width: number): number {
  return Math.min(LOCKSTEP.maxBytes, MAX_SHARED_VECTORS * estimateTaskBytes(rowCount, width));
}

/** The most tasks that `solveInLockstep` should get at a time. Only coordinate descent gains from sharing passes. */
export function getLockstepCapacity(design: DesignMatrix): number {
  if (computeDescentBudgetNs(design) === 0) return 1;
  const taskBytes = estimateTaskBytes(design.rows.count, design.rows.width);
  return Math.max(1, Math.min(MAX_SHARED_VECTORS, Math.floor(LOCKSTEP.maxBytes / taskBytes)));
}

/**
 * Solves problems on the same rows, with one pass over the rows for all their decision values. Each gets the bits
 * that it would get alone.
 */
export async function solveInLockstep(
  design: DesignMatrix,
  tasks: readonly LinearTask[],
): Promise<LinearFit[]> {
  const { arena } = design.context;
  const needsColumns = tasks.some(
    ({ problem, settings }) => problem.isL1 && problem.isSquared && !settings.isColumnSubset,
  );
  if (needsColumns && !design.rows.isDense && computeDescentBudgetNs(design) > 0)
    await design.prepareTranspose();
  using _scope = arena.openScope();
  const fits: LinearFit[] = [];
  const solves = tasks.map(({ problem, settings }, index) => {
    const iterate = new Iterate(design, problem);
    return { index, iterate, steps: solve(iterate, settings) };
  });
  const queue = [solves];
  for (let running of queue) {
    // The first group's scope must outlive the others, which continue with its arrays.
    using _groupScope = running === solves ? undefined : arena.openScope();
    while (running.length > 0) {
      const waiting = [];
      for (const current of running) {
        const { done, value } = await current.steps.next();
        if (done) fits[current.index] = value;
        else if (value === 'decisions') waiting.push(current);
        else queue.push([current]);
      }
      await design.multiplyAll(
        waiting.map(({ iterate }) => iterate.hyperplane),
        waiting.map(({ iterate }) => iterate.decisions),
      );
      running = waiting;
    }
  }
  return fits;
}

export async function solvePacked(
  design: DesignMatrix,
  problem: LinearSvmProblem,
  settings: LinearSettings,
): Promise<LinearFit> {
  return (await solveInLockstep(design, [{ problem, settings }]))[0];
}
