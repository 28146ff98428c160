import type { Device } from '../kernels/kernel.ts';
import type { Resources } from '../runtime/jobs.ts';
import type { Rank } from './nystrom/ranks.ts';
import type { SolverProgress } from './progress.ts';

export interface FitSettings extends Resources {
  readonly tolerance: number;
  readonly seed: number;
  readonly device?: Device;
  /** Whether the machines have folds by default. The choice of solver assumes so either way, so that folds change no machine. */
  readonly expectsFolds?: boolean;
  /** For each machine. */
  readonly maxIterations?: number;
  /** The rank of a Nyström map that stands in for a built-in kernel. */
  readonly approximate?: Rank;
  onProgress?(progress: SolverProgress): void;
}
