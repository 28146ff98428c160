// The linear solvers' costs and thresholds. They choose between methods and order their steps, so a change alters the
// last bits of a model, but never the stopping rule. Those that state no measurement are estimates.
// Costs are models in ns and never come from a clock, so that the same values always give the same model.

/** The time, in ns, to read one packed row: for the row, and for each dense or sparse entry. */
export const ROW_NS = { base: 4, denseEntry: 0.3, sparseEntry: 0.8 };
/** The time, in ns, of one multiply-add in a register tile. */
export const TILE_NS = 0.15;
/** The time, in ns, of one call from JavaScript into a loop, with its bookkeeping. */
export const CALL_NS = 2000;

/** The share of non-zeros from which rows are packed densely, since SIMD over all values then beats a scalar loop. */
export const MIN_DENSE_SHARE = 0.3;
/** The most columns for Cholesky on the columns. Up to it, packing keeps their order, as sparse Gram matrices need. */
export const MAX_FACTORED_COLUMNS = 3000;
/** The most free rows for Cholesky on the rows. */
export const MAX_FACTORED_ROWS = 4000;

/** The values that are copied into the arena at a time, and the most unneeded ones that may join two needed rows. */
export const STAGING = { spanValues: 16_384, maxGapValues: 1024 };
/**
 * The bytes that one of the solves in lockstep allocates for each row and each column, and the most for all of them.
 */
export const LOCKSTEP = { bytesPerRow: 76, bytesPerColumn: 32, maxBytes: 2 ** 27 };

export const COORDINATE_DESCENT = {
  /** Its budget, as a share of the estimated cost of Newton's method. */
  budgetShare: 0.3,
  /** The budget, in epochs, below which it is skipped. A fold needs few Newton steps, so it asks for more. */
  minEpochs: { usual: 5, fold: 20 },
  /** The largest budget, in epochs. Sparse rows shrink further, and conjugate gradients are slower on them. */
  maxEpochs: { dense: 40, sparse: 300 },
  /** An outer iteration ends when the active rows' gap falls to this share of the initial gap. */
  gapReduction: 0.01,
  /** It also ends after the cost of this many passes over all rows, since shrunk rows may have become violators. */
  maxPassesPerIteration: 2,
  /**
   * The shrinking threshold: initially a share of the KKT gap, then a share of the RMS violation. A fold's start lacks
   * the rows that replace its held-out support vectors, so it shrinks less.
   */
  shrinkRatio: { initial: 0.01, fold: 0.2, later: 0.5 },
  /** The share of the tolerance to aim at. An epoch measures each gap before its step, and so overestimates the gap after it. */
  toleranceFactor: { usual: 0.7, fold: 3 },
  /**
   * A cold start on a rare class: the other class's rows for each of its own, and their least share, in the first
   * epoch.
   */
  initialSample: { ratio: 4, minShare: 0.25 },
  /** ρ·Σ 1/curvature. Below it Σβ converges slowly, and above it the penalty shortens every step. */
  penalty: 20,
  /** Extra epochs over the largest violators: the most, their time as a share of an epoch, and the most rows' share. */
  revisit: { maxEpochs: 100, timeShare: 0.3, maxRowShare: 0.25 },
};

/** The choice between greedy descent on a Gram matrix and the other methods. Times are in ns, measured on 13 text corpora. */
export const GRAM = {
  /** The matrix then takes at most 67 MB. */
  maxRows: 4096,
  /** The scratch of all threads together, which grows with the columns. */
  maxScratchBytes: 2 ** 28,
  /** Fewer machines never repay it. */
  minMachines: 4,
  /** The largest C·‖x‖². Above it, float32 cannot resolve the gaps, and coordinate descent is slow. */
  maxCondition: 1e4,
  /** To compute the matrix: for each step of `addColumn`, and for each value. */
  stepNs: 1.6,
  valueNs: 3,
  /** Greedy descent on one problem, for each value of the matrix. */
  greedyValueNs: 0.08,
  /**
   * What random-order descent on one problem takes beyond a certificate: passes over the rows, a time for each column, and
   * its JavaScript in a first call.
   */
  descent: { passes: 6, columnNs: 10, callNs: 1e6 },
  /** The factor on the time that a machine saves, if it has folds. */
  foldFactor: 3,
};

/** Whether machines on the same rows have the shape for a Gram matrix. The rows' values decide the rest. */
export function mayUseGram(machineCount: number, rowCount: number, columnCount: number): boolean {
  return machineCount >= GRAM.minMachines && rowCount <= Math.min(GRAM.maxRows, columnCount);
}

export const GREEDY_DESCENT = {
  /** A sweep steps where the gap exceeds this share of the last sweep's largest. Measured: 0.3 takes 1.4 times the steps. */
  thresholdRatio: 0.48,
  /** ρ, as a share of the mean ‖x‖². */
  penaltyRatio: 0.02,
  /** The share of the tolerance to aim at, which leaves room for making Σβ exactly 0, and the least that float32 resolves. */
  toleranceFactor: 0.9,
  minGapTolerance: 1e-5,
  /** One problem's budget of steps, for each row. Measured: text takes about 1. */
  maxStepsPerRow: 10,
};

export const AUGMENTED_LAGRANGIAN = {
  /** The initial σ·‖x‖², unless C calls for less. */
  initialStep: 30,
  /** The factor on the initial σ for a non-zero start, which needs less smoothing. */
  warmStartFactor: 5,
  /** σ/C for a fold with the squared hinge. The method is then nearly Newton's on the primal. */
  foldStep: 100,
  /** The smallest smoothing width C/σ, as a share of the targets' standard deviation. */
  minSmoothing: 1e-8,
  /** The factor on σ after an outer iteration. It is squared after few Newton steps, and its root after many. */
  growth: 3,
  newtonSteps: { few: 2, many: 10, max: 50 },
  /** The inner stopping rule, ‖gradient‖² / proximal distance: at first, and near the end, where Σβx must match w. */
  innerTolerance: { coarse: 0.5, fine: 1e-5 },
  /** The fine tolerance applies once the gap is within this multiple of `gapTolerance`. */
  fineGapRatio: 100,
  /** The shrinking threshold, as a share of the RMS change of the decision values in the last outer iteration. */
  shrinkRatio: 0.7,
  /** The rows sampled to estimate that change. */
  sampleSize: 1000,
  /** A line search ends at this share of its initial slope. */
  lineSearchTolerance: 0.1,
  /** Outer iterations without improvement after which the method has stalled. */
  maxStagnantIterations: 15,
};

/** The augmented Lagrangian method's additions for the L1 penalty. */
export const L1_LAGRANGIAN = {
  /** The size that the multipliers are assumed to have at least, in units of 1/(the values' root mean square). */
  multiplierSize: 1,
  /** The initial σ over the multipliers' size, in inverse standard deviations of the targets. */
  initialStep: 1,
  /** The smoothing width of the loss over that of |w|, both in units of the decision value. */
  stepRatio: 4,
  /** The proximal weight μ at a smoothing width of one standard deviation. */
  proximalWeight: 0.01,
  /** The inner stopping rule: the error in the dual's constraints, as a share of the relative gap. */
  innerTolerance: 0.01,
  /** The most Newton steps in an outer iteration. Each may change the status of only one row or weight. */
  maxNewtonSteps: 250,
  /** The width, in columns, above which column generation is used, and the fewest columns that a round may add. */
  maxDirectWidth: 400,
  minCandidates: 64,
};

/** A zero weight may join a working set once |Σβx| exceeds this. It violates the dual's constraint above 1. */
export const CANDIDATE_THRESHOLD = 0.8;

export const PROXIMAL_NEWTON = {
  /** The fewest zero weights that a working set may take. Otherwise it takes as many as there are non-zero ones. */
  minCandidates: 64,
  /** Coordinate descent stops at this share of its initial violation, or after this many epochs. */
  forcingTerm: 0.15,
  maxEpochs: 500,
  /** The share of `gapTolerance` to aim at, which leaves room for making Σβ exactly 0. */
  toleranceFactor: 0.8,
  /** It also stops at this share of the violation that `gapTolerance` allows. */
  finalViolationShare: 0.5,
  /** The over-relaxation of a coordinate step, from 1 to 2. */
  relaxation: 1.4,
  /** Extra epochs over the columns above this share of the largest violation. The rest is as in `COORDINATE_DESCENT`. */
  revisit: { violationShare: 0.35, maxEpochs: 300, timeShare: 2, maxColumnShare: 0.25 },
  /** The shrinking threshold, as a share of the last epoch's largest violation. */
  shrinkRatio: 0.5,
  /**
   * Its budget: the estimated cost of this many steps of the augmented Lagrangian method, on at least this many
   * columns.
   */
  budgetSteps: 30,
  minBudgetColumns: 1000,
  /** Iterations without improvement after which the method has stalled. */
  maxStagnantIterations: 15,
};

export const NEWTON_SYSTEM = {
  /** The width, in columns, up to which Cholesky is always used. */
  alwaysFactoredWidth: 200,
  /** The share of the free rows that a typical Newton step replaces. */
  turnover: 0.1,
  /** The most conjugate gradient iterations for one system. */
  maxIterations: 1000,
  /** They stop at this share of the initial squared residual. */
  forcingTerm: 0.01,
  /** The diagonal's share in the preconditioner. All of it would spread the cluster of eigenvalues at 1. */
  diagonalShare: 0.01,
};

export const WORKING_SET = {
  /** The method applies from this many rows, and from this many rows for each row of the working set. */
  minRows: 10_000,
  minRowRatio: 5,
  /** The working set's size, as a multiple of the rows whose side of the margin the sample leaves uncertain. */
  sizeFactor: 2.5,
  /** The sample's size as a share of the working set, and the relative gap to which it is solved. */
  sampleShare: 0.6,
  sampleGapTolerance: 0.0003,
  /** The rows sampled to estimate a quantile of the violations. */
  quantileSampleSize: 4000,
};
