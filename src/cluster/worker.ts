// Jobs run on the pool's threads, so this thread renews their locks however long a fit takes. Without a free thread,
// a job runs here, and its scheduler yields for the renewals.
import type { Job as QueuedJob } from 'bullmq';
import { encodeData } from '../core/serialization.ts';
import { InputError, message, option } from '../core/errors.ts';
import { isObject } from '../core/input-types.ts';
import { CooperativeScheduler } from '../core/scheduler.ts';
import { loadJob } from '../jobs.ts';
import { raiseCacheLimit } from '../runtime/cache-budget.ts';
import { runJobInBackground } from '../runtime/jobs.ts';
import { createSharedArray } from '../runtime/share-arrays.ts';
import { checkOptions } from '../training/check-options.ts';
import { connect, formatErrorReply, isConnected, isErrorReply } from './connection.ts';
import { JobMessage, type ResultMessage, serializeWorkerError } from './messages.ts';
import { readPayload } from './payloads.ts';
import { ShardHost } from './shards/host.ts';
import { unregisterDeadWorkers } from './shards/registry.ts';
import {
  computeJobId,
  downloadChunks,
  getClockOffset,
  HEARTBEAT_INTERVAL_MS,
  HEARTBEAT_KEY,
  HEARTBEAT_TIMEOUT_MS,
  QUEUE_NAME,
  saveResult,
  splitIntoChunks,
  type StoredChunks,
  uploadChunks,
} from './store.ts';

/** A job during which this many workers have died fails. */
const MAX_ATTEMPTS = 3;

export interface WorkerOptions {
  /** Jobs to run at once, each on its own thread. A shard uses them all (default: the available cores). */
  threads?: number;
  /** The kernel caches of all threads together (default: a quarter of the memory, at most 2000). */
  memoryMb?: number;
  /** The jobs and shards of a worker that has been silent for this long go to others (default: 15). */
  lockSeconds?: number;
  /** Called when the connection changes, and for each job and shard. */
  onNotice?: (notice: string) => void;
}

export interface ClusterWorker {
  /** Leaves its shards to other workers, finishes the running jobs, then disconnects. */
  close(): Promise<void>;
}

/** The same data with its typed arrays in shared memory, which all threads read without a copy. */
function copyToSharedMemory(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(copyToSharedMemory);
  if (!ArrayBuffer.isView(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, copyToSharedMemory(member)]),
    );
  const source = value as Float64Array;
  const copy = createSharedArray(source.constructor as Float64ArrayConstructor, source.length);
  copy.set(source);
  return copy;
}

/** Serves jobs from Redis until it is closed. */
export async function startWorker(url: string, options: WorkerOptions = {}): Promise<ClusterWorker> {
  const { lockSeconds = 15, onNotice = () => {}, ...resources } = options;
  const { threads, memoryMb } = checkOptions('classification', resources);
  const connection = await connect(url, { maxRetriesPerRequest: null });
  const { redis, address, bullmq } = connection;

  /** The jobs of a batch have one context, so the last one is kept. */
  let cachedContext: { key: string; context: Promise<unknown> } | undefined;
  const loadContext = async (name: string, hashes: string[]): Promise<unknown> => {
    const key = [name, ...hashes].join();
    if (cachedContext?.key !== key) {
      cachedContext = {
        key,
        context: downloadChunks(redis, hashes).then(
          (bytes) => bytes && copyToSharedMemory(readPayload(name, 'context', bytes)),
        ),
      };
    }
    const context = await cachedContext.context;
    if (context === undefined) cachedContext = undefined;
    return context;
  };

  /** Undefined if the job's data is gone. The coordinator then sends both again. */
  const runJob = async (job: QueuedJob, jobMessage: JobMessage): Promise<ResultMessage | undefined> => {
    const { name } = job;
    if (job.id !== computeJobId(name, jobMessage.context, jobMessage.input))
      throw new Error('The job does not match its id.');
    if (job.attemptsStarted > MAX_ATTEMPTS) {
      throw new InputError(
        message`${MAX_ATTEMPTS} workers stopped while running one job. Lower their ${option('memoryMb')}.`,
        { code: 'limit-exceeded' },
      );
    }
    const [context, bytes] = await Promise.all([
      loadContext(name, jobMessage.context),
      downloadChunks(redis, jobMessage.input),
    ]);
    if (context === undefined || !bytes) return undefined;
    const input = readPayload(name, 'input', bytes, context);
    const deadline =
      jobMessage.deadline === undefined ? Infinity : jobMessage.deadline - (await getClockOffset(redis));
    const output = await runJobInBackground(await loadJob(name), context, input, {
      threads,
      memoryMb: memoryMb / threads,
      scheduler: new CooperativeScheduler({ deadline }),
    });
    const batch = Date.now() >= deadline ? jobMessage.batch : undefined;
    const chunks: StoredChunks = new Map();
    const hashes = splitIntoChunks(encodeData(output), chunks);
    await uploadChunks(redis, chunks, hashes);
    return { output: hashes, batch };
  };

  const processJob = async (job: QueuedJob): Promise<void> => {
    const id = String(job.id);
    const { data: jobMessage } = JobMessage.safeParse(job.data);
    if (!jobMessage) return onNotice('Dropped a job that is not valid.');
    onNotice(`Started job ${id.slice(0, 8)}.`);
    const startTime = performance.now();
    const result = await runJob(job, jobMessage).catch((error: Error): ResultMessage => ({
      error: serializeWorkerError(error),
      batch: jobMessage.batch,
    }));
    if (!result) return onNotice(`Dropped job ${id.slice(0, 8)}, whose data is gone.`);
    await saveResult(redis, id, result);
    const seconds = ((performance.now() - startTime) / 1000).toFixed(2);
    onNotice(`${'error' in result ? 'Failed' : 'Finished'} job ${id.slice(0, 8)} in ${seconds} s.`);
  };

  const queueOptions = {
    ...connection.queueOptions,
    lockDuration: lockSeconds * 1000,
    runRetryDelay: HEARTBEAT_INTERVAL_MS,
  };
  const worker = new bullmq.Worker(QUEUE_NAME, processJob, {
    ...queueOptions,
    concurrency: threads,
    stalledInterval: lockSeconds * 500,
    maxStalledCount: Number.MAX_SAFE_INTEGER,
  });
  let lastNotice: string;
  const notifyOnce = (notice: string): void => {
    if (notice !== lastNotice) onNotice((lastNotice = notice));
  };
  const notifyErrorReply = (error: unknown): void => {
    if (isErrorReply(error)) notifyOnce(formatErrorReply(error, address));
  };
  const notifyReady = (): void =>
    notifyOnce(`Serving Redis at ${address} with widemargin ${QUEUE_NAME}, ${threads} at a time.`);
  worker.on('error', notifyErrorReply);
  redis.on('ready', notifyReady);
  redis.on('reconnecting', () => notifyOnce(`The connection to Redis at ${address} is lost. Trying again.`));

  const shardHost = new ShardHost(connection, {
    threads,
    memoryMb,
    queueOptions,
    onNotice,
    onError: notifyErrorReply,
  });

  const sendHeartbeat = async (): Promise<void> => {
    if (!isConnected(redis)) return;
    // In this order, a coordinator that has waited for a worker finds it in the registry.
    await shardHost.sendHeartbeat().catch(notifyErrorReply);
    await redis.set(HEARTBEAT_KEY, '', 'PX', HEARTBEAT_TIMEOUT_MS).catch(notifyErrorReply);
  };
  const heartbeatTimer = setInterval(sendHeartbeat, HEARTBEAT_INTERVAL_MS);
  await Promise.all([
    sendHeartbeat(),
    unregisterDeadWorkers(connection).catch(notifyErrorReply),
    worker.waitUntilReady(),
  ]);
  notifyReady();
  const restoreCacheLimit = raiseCacheLimit(memoryMb);
  return {
    async close() {
      await Promise.all([shardHost.close(), worker.close(!isConnected(redis))]);
      clearInterval(heartbeatTimer);
      restoreCacheLimit();
      redis.disconnect();
    },
  };
}
