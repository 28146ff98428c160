// Starts workers ahead of a fit that will outlast their start, which then overlaps with its preparation.
import type { Matrix } from '../core/matrix.ts';
import { prestartWorkers } from '../runtime/worker-pool.ts';
import type { TrainingSettings } from './check-options.ts';

/**
 * A kernel fit is long if rows² × (values in a row + `transformTerms`) is at least `minTerms`. Measured on first fits
 * with two cores, where V8's compiler threads need the second one too: a worker cost 10 ms at 1.0e9 (3,681 × 57) and
 * broke even at 1.5e9 (5,148 × 36).
 */
const LONG_KERNEL_FIT = { minTerms: 2e9, transformTerms: 20 };
/** The values in all linear machines' rows from which their fits are long. Measured: a worker saved 20 ms at 9e6. */
const MIN_LINEAR_VALUES = 4e6;

export function prestartKernelWorkers(
  rowCount: number,
  rowLength: number,
  { kernel, threads }: TrainingSettings,
): void {
  const { minTerms, transformTerms } = LONG_KERNEL_FIT;
  if (kernel !== 'linear' && rowCount ** 2 * (rowLength + transformTerms) >= minTerms)
    prestartWorkers(threads - 1);
}

/** One linear machine seldom gains from threads. */
export function prestartLinearWorkers(
  { values }: Matrix,
  machineCount: number,
  { kernel, threads, cluster }: TrainingSettings,
): void {
  const isLong = machineCount > 1 && machineCount * values.length >= MIN_LINEAR_VALUES;
  if (kernel === 'linear' && isLong && !cluster) prestartWorkers(threads - 1);
}
