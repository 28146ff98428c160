// The training pipeline. Plain training, model selection and svm-train all run these steps.
import type { KernelSource } from '../kernels/kernel.ts';
import type { ModelDescription } from '../models/description.ts';
import { assembleModel } from './assemble.ts';
import type { TrainingSettings } from './check-options.ts';
import type { Dataset } from './dataset.ts';
import { fitProblemBatches } from './fitting/fit.ts';
import type { Machine } from './fitting/problem.ts';
import { MAX_PLANNED_PAIRS, SMALL_PAIRS } from './fitting/tuning.ts';
import { fitMachineGroups, needsMachineGroups } from './machine-groups.ts';
import { createPlan, createPlanner, type FitPlan, type Planner } from './plan.ts';
import { preprocessDataset, type PreprocessedDataset } from './prepare.ts';
import { prestartLinearWorkers } from './prestart.ts';
import { resolveKernel } from './resolve-kernel.ts';

export interface PipelineOptions {
  /** In place of the dataset's sample weights. A row of weight 0 takes no part in any step. */
  readonly weights?: Float64Array;
  /** Chooses rows of weight 0 for which every machine also computes a decision value. */
  selectHeldOut?(prepared: PreprocessedDataset): Int32Array | undefined;
  /** Changes the problems before they are solved, such as into a path of C. */
  editPlan?(plan: FitPlan, prepared: PreprocessedDataset): FitPlan;
}

export interface SolvedPlan {
  readonly prepared: PreprocessedDataset;
  readonly source: KernelSource;
  /** As it was solved, after `editPlan`. */
  readonly plan: FitPlan;
  /** For each batch of the plan, a machine for each problem. */
  readonly fits: Machine[][];
}

interface PlannedDataset {
  readonly planner: Planner;
  readonly source: KernelSource;
}

/** Encodes and scales the rows, and resolves the parameters of the kernel and of the formulation. */
async function planDataset(
  dataset: Dataset,
  settings: TrainingSettings,
  { weights, selectHeldOut }: PipelineOptions,
): Promise<PlannedDataset> {
  const prepared = await preprocessDataset(dataset, settings, weights);
  const { classes, outputs, features } = prepared;
  const machineCount = outputs?.length ?? (classes.length > 2 ? classes.length : 1);
  if (features) prestartLinearWorkers(features.matrix, machineCount, settings);
  const source = await resolveKernel(prepared, settings);
  return { source, planner: await createPlanner(prepared, source, settings, selectHeldOut?.(prepared)) };
}

/** Creates the problems of all machines, and solves them. */
async function solvePlan(
  { planner, source }: PlannedDataset,
  settings: TrainingSettings,
  editPlan?: PipelineOptions['editPlan'],
): Promise<SolvedPlan> {
  const { prepared } = planner;
  const defaultPlan = await createPlan(planner, settings);
  const plan = editPlan?.(defaultPlan, prepared) ?? defaultPlan;
  return { prepared, source, plan, fits: await fitProblemBatches(source, plan.batches, settings) };
}

/** Collects the support vectors, and calibrates. */
function assembleSolvedPlan(
  { prepared, source, plan, fits }: SolvedPlan,
  settings: TrainingSettings,
): Promise<ModelDescription> {
  return assembleModel(prepared, source, plan, fits, settings);
}

export async function solveDataset(
  dataset: Dataset,
  settings: TrainingSettings,
  options: PipelineOptions = {},
): Promise<SolvedPlan> {
  return solvePlan(await planDataset(dataset, settings, options), settings, options.editPlan);
}

export async function fitDataset(
  dataset: Dataset,
  settings: TrainingSettings,
  options?: PipelineOptions,
): Promise<SolvedPlan & { readonly description: ModelDescription }> {
  const solved = await solveDataset(dataset, settings, options);
  return { ...solved, description: await assembleSolvedPlan(solved, settings) };
}

function hasManyClassPairs(
  planner: Planner,
  { calibration, approximate, device }: TrainingSettings,
): boolean {
  const { classRows, machineCount, entryCount, allowsSmallPairs } = planner;
  if (classRows.length === 0 || calibration === 'platt' || approximate || device === 'gpu') return false;
  const areSmall = allowsSmallPairs && entryCount <= SMALL_PAIRS.maxMeanRows * machineCount;
  return machineCount > (areSmall ? SMALL_PAIRS.minCount : MAX_PLANNED_PAIRS);
}

/** The description that `fitDataset` gives, to within the tolerance. With many classes it keeps no plan or machines. */
export async function trainModelDescription(
  dataset: Dataset,
  settings: TrainingSettings,
  weights?: Float64Array,
): Promise<ModelDescription> {
  const { planner, source } = await planDataset(dataset, settings, { weights });
  if (hasManyClassPairs(planner, settings)) {
    const { fitClassPairs } = await import('./class-pairs.ts');
    return fitClassPairs(planner, source, settings);
  }
  if (needsMachineGroups(planner, settings)) return fitMachineGroups(planner, source, settings);
  return assembleSolvedPlan(await solvePlan({ planner, source }, settings), settings);
}
