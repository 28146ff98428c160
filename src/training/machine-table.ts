// A model's machines as flat arrays, with no object for each machine.
import type { SparseMatrix } from '../core/matrix.ts';
import type { KernelSource } from '../kernels/kernel.ts';
import type { ModelDescription, Report } from '../models/description.ts';
import type { TrainingSettings } from './check-options.ts';
import type { Machine } from './fitting/problem.ts';
import type { FitPlan } from './plan.ts';
import { unscaleDecision } from './prepare-outputs.ts';
import { getOutput, type PreprocessedDataset } from './prepare.ts';
import { describeApproximation, ReportBuilder } from './report.ts';
import { forEachBlock, withRowLoops } from './row-loops.ts';

/** Values are in the target's units. */
export interface MachineTable extends Pick<
  ModelDescription,
  'coefficients' | 'intercepts' | 'normals' | 'precision'
> {
  readonly supportIndices: Int32Array;
  readonly report: Report;
  /** For ν regression, the half-width of the tube that each machine found. */
  readonly epsilons?: readonly number[];
}

/** Drops the empty columns of a machines × training rows matrix. It renumbers `indices` in place. */
export function indexSupportVectors(
  byRow: SparseMatrix,
): Pick<MachineTable, 'coefficients' | 'supportIndices'> {
  const { indices, columns } = byRow;
  const supportIndices = withRowLoops((loops, arena) => {
    const table = arena.allocate(Int32Array, columns).fill(0).byteOffset;
    const marked = arena.allocate(Int32Array, columns);
    forEachBlock(arena, [indices], ([block]) => loops.markIndices(block.length, block.byteOffset, table));
    const count = loops.rankMarks(columns, table, marked.byteOffset);
    forEachBlock(arena, [indices], ([block], from) => {
      loops.mapIndices(block.length, block.byteOffset, table);
      indices.set(block, from);
    });
    return marked.slice(0, count);
  });
  return { supportIndices, coefficients: { ...byRow, columns: supportIndices.length } };
}

function gatherCoefficients(
  prepared: PreprocessedDataset,
  { batches }: FitPlan,
  machines: readonly Machine[],
): SparseMatrix {
  const offsets = new Int32Array(machines.length + 1);
  // Only the pages that are written become resident.
  const values = new Float64Array(batches.reduce((count, { rows }) => count + rows.length, 0));
  const indices = new Int32Array(values.length);
  let end = 0;
  withRowLoops((loops, arena) =>
    machines.forEach(({ coefficients }, m) => {
      const { targetScale } = getOutput(prepared, m);
      forEachBlock(arena, [coefficients, batches[m].rows], ([block, rows]) => {
        const count = loops.compactCoefficients(rows.length, block.byteOffset, rows.byteOffset, targetScale);
        values.set(block.subarray(0, count), end);
        indices.set(rows.subarray(0, count), end);
        end += count;
      });
      offsets[m + 1] = end;
    }),
  );
  const shape = { rows: machines.length, columns: prepared.dataset.rows };
  return { values: values.slice(0, end), indices: indices.slice(0, end), offsets, ...shape };
}

function gatherNormals(prepared: PreprocessedDataset, machines: readonly Machine[]): MachineTable['normals'] {
  const [{ normal: first }] = machines;
  if (!first) return undefined;
  const { buffer, byteLength, length: columns } = first;
  const isInPlace = ({ normal }: Machine, m: number): boolean =>
    normal?.buffer === buffer &&
    normal.byteOffset === m * byteLength &&
    getOutput(prepared, m).targetScale === 1;
  if (machines.length > 1 && buffer.byteLength === machines.length * byteLength && machines.every(isInPlace))
    return { values: new Float64Array(buffer), rows: machines.length, columns };
  const values = new Float64Array(machines.length * columns);
  machines.forEach(({ normal = [] }, m) => {
    const { targetScale } = getOutput(prepared, m);
    values.set(targetScale === 1 ? normal : normal.map((weight) => weight * targetScale), m * columns);
  });
  return { values, rows: machines.length, columns };
}

/** `fits` holds the machines of each batch of the plan. The first of each is the model's own. */
export function tabulateMachines(
  prepared: PreprocessedDataset,
  source: KernelSource,
  plan: FitPlan,
  fits: readonly (readonly Machine[])[],
  { approximate }: TrainingSettings,
): MachineTable {
  const machines = fits.map(([machine]) => machine);
  const report = new ReportBuilder();
  for (const fit of fits) report.addMachines(fit);
  const notices = [
    ...prepared.notices,
    ...(plan.notices ?? []),
    ...(approximate ? [describeApproximation(machines, approximate)] : []),
  ];
  return {
    ...indexSupportVectors(gatherCoefficients(prepared, plan, machines)),
    intercepts: Float64Array.from(machines, ({ intercept }, m) =>
      unscaleDecision(getOutput(prepared, m), intercept),
    ),
    normals: gatherNormals(prepared, machines),
    precision: machines.some(({ precision }) => precision === 'float64') ? 'float64' : 'float32',
    report: report.build(source, notices, approximate !== undefined),
    epsilons:
      plan.formulation.kind === 'nu-regression'
        ? machines.map(({ epsilon = 0 }, m) => epsilon * getOutput(prepared, m).targetScale)
        : undefined,
  };
}

/** The largest number of support vectors that one machine has. */
export function countMaxSupportVectors({ offsets }: SparseMatrix): number {
  return offsets.reduce((max, end, index) => Math.max(max, end - (offsets[index - 1] ?? 0)), 0);
}
