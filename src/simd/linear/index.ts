// The loops of the linear solvers. All arithmetic is float64.
export * from './cholesky';
export * from './coordinate-descent';
export {
  balanceMultipliers,
  clipMultipliers,
  evaluate,
  findMaxMultiplier,
  initializeRows,
  selectActiveRows,
} from './dual';
export * from './gram';
export * from './greedy-descent';
export * from './pack';
export { beginProximal, evaluateLineSearch, takeStep } from './proximal';
export {
  accumulate,
  accumulateSquares,
  countColumnEntries,
  interleave,
  multiply,
  multiplyInterleaved,
  scatterRows,
} from './rows';
export {
  accumulateCounts,
  addScaled,
  clear,
  dot,
  fillRange,
  findMaxMagnitude,
  interpolate,
  sumMagnitudes,
  gatherIndices,
  gatherValues,
  partitionByScore,
  resample,
  scaleAndShift,
  scatterValues,
} from './vectors';
export * from './working-set';
export * from './proximal-newton';
