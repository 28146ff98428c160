import type { SolverProgress, StopReason } from '../progress.ts';

/**
 * The primal is   min ½‖w‖² + Σ lossᵢ(tᵢ − w·xᵢ − b),   with b free, and the dual is
 *
 *   max Σ (tᵢβᵢ − ε|βᵢ| − ½δᵢβᵢ²) − ½‖Σβᵢxᵢ‖²,   with Σβᵢ = 0 and lowerᵢ ≤ βᵢ ≤ upperᵢ.
 *
 * With cᵢ = C·weightᵢ, the hinge and ε-insensitive losses (LIBLINEAR's L1 loss) have |βᵢ| ≤ cᵢ and δᵢ = 0.
 * The squared hinge (L2 loss) has no such bound, and δᵢ = 1/(2cᵢ).
 *
 * The L1 penalty puts ‖w‖₁ in place of ½‖w‖². In the dual, the constraint ‖Σβᵢxᵢ‖∞ ≤ 1 then replaces −½‖Σβᵢxᵢ‖².
 */
export interface LinearSvmProblem {
  readonly targets: Float64Array;
  readonly weights: Float64Array;
  readonly C: number;
  readonly epsilon: number;
  readonly isSquared: boolean;
  readonly isL1: boolean;
  /** Whether βᵢ must have the sign of tᵢ, as for classes. */
  readonly isOneSided: boolean;
}

/** A point to start from. It need not be feasible. */
export interface LinearStart {
  /** It may be empty if `normal` is given. */
  readonly multipliers: Float64Array;
  /** Without these, the hyperplane is the one that the multipliers give. Under the L1 penalty they give none. */
  readonly normal?: Float64Array;
  readonly intercept?: number;
  /** That hyperplane's decision values, which save a fold one pass over the rows. */
  readonly decisions?: Float64Array;
}

export interface LinearSettings {
  /** The relative duality gap to reach. */
  readonly gapTolerance: number;
  readonly seed: number;
  /** An iteration is an epoch of coordinate descent or a Newton step. */
  readonly maxIterations?: number;
  /** The solver stops once the dual objective exceeds this. */
  readonly maxDual?: number;
  readonly start?: LinearStart;
  /** In place of `start`: multipliers that are probably optimal, with the b of the packed rows. They are checked first. */
  readonly candidate?: Pick<LinearFit, 'multipliers' | 'intercept'>;
  /** The array to write the fit's `normal` to. */
  readonly normal?: Float64Array;
  /** Marks a subproblem of column generation, which only the augmented Lagrangian method solves. */
  readonly isColumnSubset?: boolean;
  /**
   * Marks a refit of `start` with some rows held out, of which only the decision values are needed. Its gap is
   * evaluated without making Σβ exactly 0, and the fit's `multipliers` and `normal` may be empty.
   */
  readonly isFold?: boolean;
  onProgress?(progress: SolverProgress): void;
}

export interface LinearFit extends Required<LinearStart> {
  readonly primal: number;
  readonly dual: number;
  readonly kktGap: number;
  readonly iterations: number;
  readonly stopReason: StopReason;
}

export function computeRelativeGap({ primal, dual }: Pick<LinearFit, 'primal' | 'dual'>): number {
  return primal === 0 ? 0 : (primal - dual) / primal;
}

/** The gap falls about geometrically, from 1 to the tolerance. */
export function estimateProgress(gap: number, gapTolerance: number, iterations: number): SolverProgress {
  const fraction = gap <= gapTolerance ? 1 : Math.max(0, Math.log(gap) / Math.log(gapTolerance)) || 0;
  return { fraction, iterations, gap };
}
