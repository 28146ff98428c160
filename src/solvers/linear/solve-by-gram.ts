// Many problems on few, wide rows: greedy descent on their shared Gram matrix, then a certificate in float64.
import { ParallelFor } from '../../runtime/parallel-for.ts';
import { binary } from '../../simd/generated/linear.ts';
import type { FitSettings } from '../settings.ts';
import { withSolverContext } from './context.ts';
import { DesignMatrix, MAX_SHARED_VECTORS } from './design-matrix.ts';
import { computeGramMatrix, getGramScratchBytes } from './gram-matrix.ts';
import { estimateGreedyNs, getGreedyScratchBytes, GreedySolver, type TaskChain } from './greedy-descent.ts';
import { computeRelativeGap, type LinearFit } from './problem.ts';
import { getLockstepCapacity, type LinearTask, solveInLockstep } from './solve.ts';
import type { RowBlock } from './staging.ts';
import { GRAM } from './tuning.ts';

/** The time that greedy descent saves over random-order descent. It does not depend on whether the folds are fitted. */
function estimateSavedNs(
  { rows, rowNs }: DesignMatrix,
  machineCount: number,
  { expectsFolds }: FitSettings,
): number {
  const { passes, columnNs, callNs } = GRAM.descent;
  const descentNs = passes * rows.count * rowNs + columnNs * rows.width + callNs;
  return (expectsFolds ? GRAM.foldFactor : 1) * machineCount * (descentNs - estimateGreedyNs(rows.count));
}

function isWellConditioned(design: DesignMatrix, chains: readonly TaskChain[]): boolean {
  const maxSquaredNorm = design.rows.squaredNorms.reduce((a, b) => Math.max(a, b));
  return chains.flat().every(({ problem }) => problem.C * maxSquaredNorm <= GRAM.maxCondition);
}

/** Replaces the fits of greedy descent by complete ones. A fold that has converged needs no more than it has. */
async function certifyFits(
  design: DesignMatrix,
  tasks: readonly LinearTask[],
  fits: LinearFit[],
): Promise<void> {
  const pending = [...tasks.keys()].filter(
    (index) => !tasks[index].settings.isFold || fits[index].stopReason !== 'converged',
  );
  while (pending.length > 0) {
    const indices = pending.splice(0, getLockstepCapacity(design));
    const continued = indices.map((index): LinearTask => {
      const { problem, settings } = tasks[index];
      // Extreme weights can overflow float32.
      const candidate = Number.isFinite(fits[index].primal + fits[index].intercept) ? fits[index] : undefined;
      return { problem, settings: { ...settings, start: undefined, candidate } };
    });
    (await solveInLockstep(design, continued)).forEach((fit, k) => {
      fits[indices[k]] = { ...fit, iterations: fit.iterations + fits[indices[k]].iterations };
    });
  }
}

/** This thread certifies one chunk of chains while the workers solve the next. */
async function solveChunks(
  design: DesignMatrix,
  solver: GreedySolver,
  chunks: readonly (readonly TaskChain[])[],
  { onProgress }: FitSettings,
): Promise<LinearFit[]> {
  const allFits: LinearFit[] = [];
  let iterations = 0;
  let complete = solver.start(chunks[0]);
  for (const [index, chunk] of chunks.entries()) {
    const fits = await complete();
    if (index + 1 < chunks.length) complete = solver.start(chunks[index + 1]);
    await certifyFits(design, chunk.flat(), fits);
    allFits.push(...fits);
    for (const fit of fits) iterations += fit.iterations;
    onProgress?.({ fraction: (index + 1) / chunks.length, iterations, gap: computeRelativeGap(fits[0]) });
  }
  return allFits;
}

/** A fit for each task of each chain, in order. Undefined if the packed rows show that other methods are faster. */
export function solveByGram(
  block: RowBlock,
  chains: readonly TaskChain[],
  settings: FitSettings,
): Promise<LinearFit[] | undefined> {
  const rowCount = block.rows.length;
  const scratchBytes = Math.max(
    getGreedyScratchBytes(rowCount),
    getGramScratchBytes(rowCount, block.matrix.columns + 4),
  );
  const threads = Math.min(settings.threads, Math.ceil(GRAM.maxScratchBytes / scratchBytes));
  return withSolverContext(
    { ...settings, threads },
    async (context) => {
      // The threads are busy during certification, so the rows get none.
      const serialContext = { ...context, parallelFor: new ParallelFor(context.arena, binary, 1) };
      const design = await DesignMatrix.create(serialContext, [block]);
      if (!isWellConditioned(design, chains)) return undefined;
      const savedNs = estimateSavedNs(design, chains.length, settings);
      const gram = await computeGramMatrix(design, context.parallelFor, savedNs);
      if (!gram) return undefined;
      const chunkSize = MAX_SHARED_VECTORS * Math.ceil(threads / MAX_SHARED_VECTORS);
      const chunks = Array.from({ length: Math.ceil(chains.length / chunkSize) }, (_, index) =>
        chains.slice(index * chunkSize, (index + 1) * chunkSize),
      );
      const maxTaskCount = Math.max(...chunks.map((chunk) => chunk.flat().length));
      return solveChunks(
        design,
        new GreedySolver(design, gram, context.parallelFor, maxTaskCount),
        chunks,
        settings,
      );
    },
    scratchBytes,
  );
}
