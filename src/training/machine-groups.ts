// A problem and its solution take 32 bytes for each row, so a million rows of 77 classes would hold 2.5 GB at once.
// Linear one-vs-rest machines are independent, and are therefore fitted in groups that keep only their support vectors.
import type { KernelSource } from '../kernels/kernel.ts';
import { gatherIndices } from '../core/arrays.ts';
import { findNonZeroIndices, gatherValues } from '../core/matrix.ts';
import type { ModelDescription } from '../models/description.ts';
import { listClassPairs } from '../models/voting.ts';
import { mayUseGram } from '../solvers/linear/tuning.ts';
import { assembleModel } from './assemble.ts';
import type { TrainingSettings } from './check-options.ts';
import { withPartialProgress } from './fitting/distribute.ts';
import { fitProblemBatches } from './fitting/fit.ts';
import type { Machine, ProblemBatch } from './fitting/problem.ts';
import type { Planner } from './plan.ts';

const BYTES_PER_ENTRY = 32;

/** A group takes a quarter of `memoryMb`. */
function countGroups({ entryCount }: Planner, { memoryMb }: TrainingSettings): number {
  return Math.ceil((4 * BYTES_PER_ENTRY * entryCount) / (memoryMb * 2 ** 20));
}

/** Calibration needs the decision values of all rows, so it rules out groups. */
export function needsMachineGroups(planner: Planner, settings: TrainingSettings): boolean {
  const { task, kernel, probability } = settings;
  const isLinearOneVsRest =
    task === 'classification' && kernel === 'linear' && planner.multiclass === 'one-vs-rest';
  const { machineCount, entryCount, prepared } = planner;
  // Groups would change the choice of a Gram matrix, and with it the last bits.
  const sharesGram = mayUseGram(
    machineCount,
    entryCount / machineCount,
    prepared.features?.matrix.columns ?? 0,
  );
  return isLinearOneVsRest && !probability && !sharesGram && countGroups(planner, settings) > 1;
}

async function shareSource(
  source: KernelSource,
  { threads, cluster, scheduler }: TrainingSettings,
): Promise<KernelSource> {
  if (source.kind !== 'features' || threads === 1 || cluster) return source;
  const { shareMatrix } = await import('./fitting/matrix-job.ts');
  return { ...source, matrix: await shareMatrix(source.matrix, scheduler) };
}

export async function fitMachineGroups(
  planner: Planner,
  source: KernelSource,
  settings: TrainingSettings,
): Promise<ModelDescription> {
  const { prepared, formulation, multiclass, machineCount, notices } = planner;
  const pairs = listClassPairs(machineCount, multiclass);
  const groupSize = Math.ceil(machineCount / countGroups(planner, settings));
  const groupCount = Math.ceil(machineCount / groupSize);
  const supportBatches: ProblemBatch[] = [];
  const fits: Machine[][] = [];
  // One copy serves the threads of all groups.
  const groupSource = await shareSource(source, settings);
  for (let group = 0; group < groupCount; group++) {
    const batches = pairs
      .slice(group * groupSize, (group + 1) * groupSize)
      .map((pair) => planner.createBatch(pair));
    const groupFits = await fitProblemBatches(
      groupSource,
      batches,
      withPartialProgress(settings, group, groupCount),
    );
    groupFits.forEach(([machine], index) => {
      const support = findNonZeroIndices(machine.coefficients);
      supportBatches.push({ rows: gatherIndices(batches[index].rows, support), problems: [] });
      const [coefficients, decisions] = [machine.coefficients, machine.decisions].map((values) =>
        gatherValues(values, support),
      );
      fits.push([{ ...machine, coefficients, decisions }]);
    });
  }
  return assembleModel(
    prepared,
    source,
    { formulation, multiclass, notices, batches: supportBatches },
    fits,
    settings,
  );
}
