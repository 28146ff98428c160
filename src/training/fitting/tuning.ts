// The costs and thresholds that choose a route for a fit. "Estimate" marks a value that no recorded measurement supports.

/** The rows from which float32 is worth trying. Estimate. */
export const MIN_FLOAT32_ROWS = 300;
/** The tolerance from which float32 is worth trying: about 300 times its unit roundoff. */
export const MIN_FLOAT32_TOLERANCE = 2e-5;
/** The most float64 refinements of a float32 fit, and the largest error that they take on, in tolerances. Estimate. */
export const MAX_REFINEMENTS = 3;
export const MAX_REFINABLE_NOISE = 100;
/** The terms of kernel values that a refinement computes between two chances to yield. Estimate. */
export const TERMS_PER_SLICE = 2 ** 27;

/**
 * The values of a matrix from which a fit packs its rows on demand: if it has one batch, and otherwise. Beyond the first,
 * packed copies would pass the memory bound, and beyond the second they might not fit an arena. A policy.
 */
export const MIN_STREAMED_VALUES = { oneBatch: 2 ** 25, batches: 1e8 };
/** The bytes of panels and cache for each local shard, and the fewest rows whose sums the shards keep. A policy. */
export const LOCAL_SHARDS = { bytes: 3.5e9, minRows: 4096 };

/** The bundles in which kernel batches go to threads. */
export const KERNEL_BUNDLE_COUNT = 128;
/** The bundles for each thread on the linear solvers. Each packs its rows once, so they are few. Estimate. */
export const LINEAR_BUNDLES_PER_THREAD = 3;
/**
 * The relative duality gap of a coarse problem: a multiple of the usual one, up to a limit. Measured on three
 * multi-label data sets: thresholds moved by up to 0.026, and micro F1 by up to 0.0005.
 */
export const COARSE_GAP = { factor: 300, max: 0.03 };
/** The time, in ns, to set up one kernel problem. Estimate. */
export const PROBLEM_SETUP_NS = 200_000;
/** The time, in ns, to store a value on a fresh page, or to fetch one that is in no cache. Estimate. */
export const MEMORY_ACCESS_NS = 3;
/** The kernel rows that a small problem computes at a time. It looks up its rare features for each such pass. Estimate. */
export const ROWS_PER_PASS = 12;
/** The share of a problem's kernel matrix that the solver computes. Measured: 0.02 to 0.8. */
export const TYPICAL_COMPUTED_SHARE = 0.2;
/** The share of `memoryMb` that a whole kernel matrix may take, and the largest `memoryMb` that counts. A policy. */
export const GRAM_BUDGET = { share: 0.75, maxMemoryMb: 2000 };

/** The time, in ns, for a value that the caller supplies, and the values between two reads of the clock. Estimate. */
export const LOOKUP_COSTS = {
  precomputed: { valueNs: 5, valuesPerSlice: 100_000 },
  function: { valueNs: 100, valuesPerSlice: 16 },
};

/**
 * The class pairs up to which a plan is made for all at once. Measured with 1,000 classes of 5 rows on two cores:
 * a planned pair took 70 µs and 6.6 kB, and one of `SmallPairsSolver` 4 µs.
 */
export const MAX_PLANNED_PAIRS = 16_384;
/** `SmallPairsSolver` is used above this many pairs, if the average pair has at most this many rows. Estimate. */
export const SMALL_PAIRS = { minCount: 500, maxMeanRows: 48 };
/** The rows in one chunk of planned pairs. */
export const MAX_CHUNK_ROWS = 2 ** 22;
/** The pairs in one chunk under a time limit. Each pair of a chunk is set up even after the deadline. */
export const MAX_TIMED_CHUNK_PAIRS = 512;
