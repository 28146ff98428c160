export * from './calibration';
export { accumulateMoments, accumulateValues, finalizeDeviations, finalizeMeans } from './columns';
export * from './hashes';
export * from './machines';
export { convertToDistances, copyWeighted, selectQuantile } from './quantile';
export { computeTrimmedDeviation, findExtremes, summarizeTails } from './tails';
