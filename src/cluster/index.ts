export { type Cluster, type ClusterOptions, connectCluster } from './coordinator.ts';
export { type ClusterWorker, startWorker, type WorkerOptions } from './worker.ts';
