// The runtime's costs and thresholds. They decide which thread does some work and how long memory is kept, never a
// result. "Estimate" marks an order of magnitude that no recorded measurement supports.

/** Work in one loop, in ns, above which it is split among threads that are already spinning. Estimate. */
export const LOOP_SPLIT_NS = 30_000;
/** Accumulated loop work, in ns, above which an idle worker is woken. Estimate. */
export const LOOP_WAKE_NS = 500_000;
/** Accumulated loop work, in ns, above which a worker is started. Measured: a start takes 18 ms of CPU time. */
export const LOOP_START_NS = 25_000_000;
/** The least work in one claim, in ns, which amortizes its atomic operations. Estimate. */
export const MIN_CLAIM_NS = 8_000;
/** The most work in one claim, in ns, which bounds the wait for the last thread. Estimate. */
export const MAX_CLAIM_NS = 600_000;
/** Polls of an atomic before a thread sleeps. A solver round usually ends sooner. Estimate. */
export const SPIN_COUNT = 100_000;

/** Work in a batch, in ns, above which idle workers are woken. It includes cloning the inputs. Estimate. */
export const BATCH_WAKE_NS = 3_000_000;
/** Work in a batch, in ns, above which workers are started. Estimate. */
export const BATCH_START_NS = 60_000_000;
/** Training rows from which one kernel fit keeps all threads busy. Estimate. */
export const PARALLEL_FIT_ROWS = 12_000;

/** The fits that one thread runs at once. Each memory reserves gigabytes of address space. A policy. */
export const MAX_ARENA_LEASES = 8;
/** The interval, in ms, at which a waiting call checks its signal, which need not be an event target. A policy. */
export const ABORT_POLL_MS = 10;
/** Idle time, in ms, after which workers stop and arenas are freed. A policy, not a cost. */
export const IDLE_TIMEOUT_MS = 5_000;
/** Time, in ms, after which a worker that has not finished its claim counts as failed. A policy. */
export const STALL_TIMEOUT_MS = 60_000;
/** Time, in ms, for which no worker is started after one failed to start. A policy. */
export const START_RETRY_MS = 60_000;
/** Duration of a page's call, in ms, above which its worker is stopped when idle, to free its memory. A policy. */
export const LONG_CALL_MS = 1_000;
/** The least interval between progress messages to a page, in ms: one frame at 60 Hz. */
export const PROGRESS_INTERVAL_MS = 16;
/** Size, in bytes, from which an unused arena is worth a garbage collection. A policy. */
export const LARGE_ARENA_BYTES = 2 ** 25;
/** The least interval between a worker's garbage collections of other threads' arenas, in ms. A policy. */
export const GC_INTERVAL_MS = 1_000;
