// Jobs that run the linear solvers on a feature matrix.
import { isSparse, type Matrix, type NumericArray } from '../../core/matrix.ts';
import type { CooperativeScheduler } from '../../core/scheduler.ts';
import { chooseConcurrency } from '../../runtime/batch-policy.ts';
import type { Job } from '../../runtime/jobs.ts';
import { createSharedArray } from '../../runtime/share-arrays.ts';
import { computeRelativeGap } from '../../solvers/linear/problem.ts';
import { distributeBatches } from './distribute.ts';
import { countMaxRows, type FitSettings, type Machine, type ProblemBatch } from './problem.ts';
import { LINEAR_BUNDLES_PER_THREAD } from './tuning.ts';

/** Fits a bundle on the linear solvers. Where it runs on the calling thread alone, its context has `onProgress` too. */
export type MatrixJob<Extra> = Job<
  Extra & { readonly matrix: Matrix } & Pick<FitSettings, 'tolerance' | 'seed' | 'maxIterations'>,
  readonly ProblemBatch[],
  Machine[][]
>;

const sharedMatrices = new WeakSet<Matrix>();

/** The time and the memory that a fit takes for each of its rows, and any memory that it takes besides. */
interface FitCost {
  readonly ns: number;
  readonly bytes: number;
  readonly extraBytes?: number;
}

/** A copy that threads read in place, unless the matrix is such a copy already. */
export async function shareMatrix(matrix: Matrix, scheduler: CooperativeScheduler): Promise<Matrix> {
  if (sharedMatrices.has(matrix)) return matrix;
  const copy = async <T extends NumericArray>(source: NumericArray, target: T): Promise<T> => {
    await scheduler.forEachRange(source.length, 1, (from, to) => target.set(source.subarray(from, to), from));
    return target;
  };
  const { length } = matrix.values;
  const values = await copy(matrix.values, createSharedArray(Float64Array, length));
  const shared = isSparse(matrix)
    ? { ...matrix, values, indices: await copy(matrix.indices, createSharedArray(Int32Array, length)) }
    : { ...matrix, values };
  sharedMatrices.add(shared);
  return shared;
}

/** Each thread packs its own copy of the rows, and receives its own copy of all problems. */
function estimateThreadBytes(batches: readonly ProblemBatch[], { bytes, extraBytes = 0 }: FitCost): number {
  const maxRowCount = countMaxRows(batches);
  const arrays = new Set(
    batches.flatMap(({ rows, problems }) => [
      rows,
      ...problems.flatMap(({ targets, weights }) => [targets, weights]),
    ]),
  );
  return arrays
    .values()
    .reduce((total, { byteLength }) => total + byteLength, maxRowCount * bytes + extraBytes);
}

export async function runMatrixJob<Extra>(
  job: MatrixJob<Extra>,
  extra: Extra & { matrix: Matrix },
  batches: readonly ProblemBatch[],
  cost: FitCost,
  settings: FitSettings,
): Promise<Machine[][]> {
  const { tolerance, seed, maxIterations, cluster, onProgress, scheduler } = settings;
  const context = { ...extra, tolerance, seed, maxIterations };
  // Where the memory of two threads would not fit, all threads share each fit instead.
  const concurrency = chooseConcurrency({ bytesPerJob: estimateThreadBytes(batches, cost) }, settings);
  if (batches.length === 1 || (concurrency === 1 && !cluster))
    return job.run({ ...context, onProgress }, batches, settings);
  return distributeBatches(
    batches,
    {
      job,
      context: cluster ? context : { ...context, matrix: await shareMatrix(extra.matrix, scheduler) },
      concurrency,
      bundleCount: cluster ? batches.length : LINEAR_BUNDLES_PER_THREAD * concurrency,
      totalNs: batches.reduce((ns, { rows, problems }) => ns + problems.length * rows.length * cost.ns, 0),
      getReport: ({ report }) => report,
      getGap: ({ primalObjective, dualObjective }) =>
        computeRelativeGap({ primal: primalObjective, dual: dualObjective }),
    },
    settings,
  );
}
