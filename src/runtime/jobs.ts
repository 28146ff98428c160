import { CooperativeScheduler } from '../core/scheduler.ts';
import {
  adoptUsageRow,
  allocateUsageRow,
  freeUsageRow,
  type UsageRow,
  raiseCacheLimit,
} from './cache-budget.ts';
import { createSharedArray, shareArrays } from './share-arrays.ts';
import { ABORT_POLL_MS, BATCH_START_NS, BATCH_WAKE_NS } from './tuning.ts';
import { getWideModule } from './wasm-module.ts';
import { installWideModule } from './wide-module.ts';
import { acquireWorkers, hasIdleWorker, type PooledWorker } from './worker-pool.ts';

// Indices into a batch's shared counters.
const NEXT_INPUT = 0;
const IS_CANCELLED = 1;

/** What a piece of work may use. Only the scheduler's deadline can change the result. */
export interface Resources {
  readonly threads: number;
  readonly memoryMb: number;
  readonly scheduler: CooperativeScheduler;
  /** Other machines, which replace this one's threads in `runBatch`. */
  readonly cluster?: JobRunner;
}

export interface JobRunner {
  /** Outputs keep the inputs' order. */
  run<Context, Input, Output>(batch: Batch<Context, Input, Output>, resources: Resources): Promise<Output[]>;
}

/**
 * A pure function that can run on another thread or machine. The context, the inputs and the outputs are plain
 * data and typed arrays. Every job is registered in `src/jobs.ts`.
 */
export interface Job<Context, Input, Output> {
  readonly name: string;
  run(context: Context, input: Input, resources: Resources): Promise<Output>;
}

export type AnyJob = Job<unknown, unknown, unknown>;

export interface Batch<Context, Input, Output> {
  readonly job: Job<Context, Input, Output>;
  /** Common to all inputs. Arrays from `createSharedArray` reach other threads without a copy. */
  readonly context: Context;
  readonly inputs: readonly Input[];
  /** A rough estimate of the time for all inputs on one thread. */
  readonly totalNs: number;
  /** The most jobs to run at once on this machine, from `chooseConcurrency` (default: one for each thread). */
  readonly concurrency?: number;
  onOutput?(output: Output, index: number): void;
}

interface BatchRequest {
  readonly kind: 'batch';
  readonly name: string;
  readonly context: unknown;
  readonly inputs: readonly unknown[];
  readonly counters: Int32Array;
  readonly memoryMb: number;
  readonly deadline: number;
}

export interface WorkerBatchRequest extends BatchRequest {
  readonly usageRow: UsageRow;
  readonly wideModule?: WebAssembly.Module;
}

export interface BatchUpdate<Output> {
  readonly index: number;
  readonly output: Output;
}

function createRequest(
  job: { readonly name: string },
  context: unknown,
  inputs: readonly unknown[],
  memoryMb: number,
  { deadline }: CooperativeScheduler,
): BatchRequest {
  const counters = createSharedArray(Int32Array, 2);
  return { kind: 'batch', name: job.name, context, inputs, counters, memoryMb, deadline };
}

const usageRows = new WeakMap<PooledWorker, UsageRow>();

/** Sends a batch to a worker, with the worker's row in the usage table of the cache budget. */
function sendBatch(
  worker: PooledWorker,
  request: BatchRequest,
  onUpdate: (update: BatchUpdate<unknown>) => void,
): Promise<void> {
  const usageRow = usageRows.get(worker) ?? allocateUsageRow();
  usageRows.set(worker, usageRow);
  worker.onStopped = () => freeUsageRow(usageRow);
  const workerRequest: WorkerBatchRequest = { ...request, usageRow, wideModule: getWideModule() };
  return worker.sendRequest(workerRequest, onUpdate);
}

/** Claims and runs inputs until none is left. */
async function runUnclaimedInputs(
  job: AnyJob,
  { context, inputs, counters }: BatchRequest,
  resources: Resources,
  onUpdate: (update: BatchUpdate<unknown>) => void,
): Promise<void> {
  for (let index; (index = Atomics.add(counters, NEXT_INPUT, 1)) < inputs.length;) {
    await resources.scheduler.yieldIfDue();
    onUpdate({ index, output: await job.run(context, inputs[index], resources) });
  }
}

/** A worker's side of a batch. */
export function serveBatch(
  job: AnyJob,
  request: WorkerBatchRequest,
  onUpdate: (update: BatchUpdate<unknown>) => void,
): Promise<void> {
  const { counters, memoryMb, deadline, usageRow } = request;
  adoptUsageRow(usageRow);
  installWideModule(request.wideModule);
  const throwIfAborted = (): void => {
    if (Atomics.load(counters, IS_CANCELLED)) throw new Error('The batch was cancelled.');
  };
  const scheduler = new CooperativeScheduler({ signal: { throwIfAborted }, deadline });
  return runUnclaimedInputs(job, request, { threads: 1, memoryMb, scheduler }, onUpdate);
}

/** Runs a batch on this thread and, if it is large enough, on workers. Outputs keep the inputs' order. */
async function runOnThreads<Context, Input, Output>(
  batch: Batch<Context, Input, Output>,
  resources: Resources,
): Promise<Output[]> {
  const { job, context, inputs, concurrency = resources.threads } = batch;
  const shouldSplit = batch.totalNs > (hasIdleWorker() ? BATCH_WAKE_NS : BATCH_START_NS);
  const workers = acquireWorkers(shouldSplit ? Math.min(concurrency, inputs.length) - 1 : 0);
  const memoryMb = resources.memoryMb / (workers.length + 1);
  const { signal, deadline } = resources.scheduler;
  const request = createRequest(job, context, inputs, memoryMb, resources.scheduler);
  const outputs = new Array<Output>(inputs.length);
  let pendingCount = inputs.length;
  let failure: { error: unknown } | undefined;
  let wake = (): void => {};

  const fail = (error: unknown): void => {
    failure ??= { error };
    wake();
  };
  const storeOutput = ({ index, output }: BatchUpdate<unknown>): void => {
    outputs[index] = output as Output;
    pendingCount--;
    batch.onOutput?.(output as Output, index);
    wake();
  };
  const handleUpdate = (update: BatchUpdate<unknown>): void => {
    try {
      if (!request.counters[IS_CANCELLED]) storeOutput(update);
    } catch (error) {
      fail(error);
    }
  };
  const throwIfAborted = (): void => {
    if (failure) throw failure.error;
    signal?.throwIfAborted();
  };

  const restoreCacheLimit = raiseCacheLimit(resources.memoryMb);
  try {
    // Otherwise each worker would receive its own copy of the context and of all inputs.
    const posted = workers.length > 1 ? shareArrays(request) : request;
    for (const worker of workers) sendBatch(worker, posted, handleUpdate).catch(fail);
    const threads = workers.length > 0 ? 1 : resources.threads;
    const scheduler = new CooperativeScheduler({ signal: { throwIfAborted }, deadline });
    await runUnclaimedInputs(job, request, { threads, memoryMb, scheduler }, storeOutput);
    while (pendingCount > 0) {
      throwIfAborted();
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, ABORT_POLL_MS);
      });
    }
    throwIfAborted();
    return outputs;
  } finally {
    restoreCacheLimit();
    Atomics.store(request.counters, IS_CANCELLED, 1);
    for (const worker of workers) worker.unref();
  }
}

/** Runs a batch whose jobs write to no shared memory: on the cluster if there is one, or else on threads. */
export const runBatch: JobRunner['run'] = (batch, resources) =>
  resources.cluster ? resources.cluster.run(batch, resources) : runOnThreads(batch, resources);

/** Runs one job on a worker, out of a pool of `threads`. If none is available, it runs on this thread. */
export async function runJobInBackground(
  job: AnyJob,
  context: unknown,
  input: unknown,
  { threads, memoryMb, scheduler }: Resources,
): Promise<unknown> {
  const [worker, ...others] = acquireWorkers(threads);
  for (const other of others) other.release();
  let update: BatchUpdate<unknown> | undefined;
  const request = createRequest(job, context, [input], memoryMb, scheduler);
  if (worker) await sendBatch(worker, request, (received) => (update = received));
  return update ? update.output : job.run(context, input, { threads: 1, memoryMb, scheduler });
}
