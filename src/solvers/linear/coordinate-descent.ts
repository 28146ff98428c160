// Dual coordinate descent with shrinking, as in LIBLINEAR's solve_l2r_l1l2_svc and solve_l2r_l1l2_svr, for the dual of
// problem.ts. The method of multipliers enforces Σβ = 0, which LIBLINEAR lacks: each epoch sees the penalty ½ρ(Σβ)² and
// the multiplier b, which then moves by ρΣβ. It is fast where rows are nearly orthogonal, as in text.
//
// Hsieh, Chang, Lin, Keerthi and Sundararajan, "A dual coordinate descent method for large-scale linear SVM", 2008.
import type { DesignMatrix } from './design-matrix.ts';
import type { Iterate } from './iterate.ts';
import type { IterationControl, Optimizer } from './optimizer.ts';
import type { LinearSettings } from './problem.ts';
import { CALL_NS, COORDINATE_DESCENT as TUNING } from './tuning.ts';

/** The indices of the fields of `EpochState` in src/simd/linear/coordinate-descent.ts. */
const EPOCH_STATE = {
  size: 0,
  keptCount: 1,
  shrinkThreshold: 2,
  penalty: 3,
  multiplierSum: 4,
  random: 5,
  updateCount: 6,
  gap: 7,
  squaredViolationSum: 8,
  inverseCurvatureSum: 9,
  prefetchSink: 10,
};

/** The time of one row's step. */
export function estimateUpdateNs(design: DesignMatrix): number {
  return 2 * design.rowNs + 25;
}

/** Its arrays are allocated in the arena scope of its solve. */
export class CoordinateDescent implements Optimizer {
  readonly #iterate: Iterate;
  readonly #control: IterationControl;
  /** [rows]: the indices of the rows that are not shrunk. */
  readonly #active: Int32Array;
  readonly #state: Float64Array;
  #budgetNs: number;
  /** An epoch only estimates the gap, so it aims at this share of the tolerance, and lower after each failed check. */
  #toleranceFactor: number;
  readonly #initialShrinkRatio: number;

  constructor(
    iterate: Iterate,
    control: IterationControl,
    { seed, isFold }: LinearSettings,
    budgetNs: number,
  ) {
    this.#toleranceFactor = TUNING.toleranceFactor[isFold ? 'fold' : 'usual'];
    this.#initialShrinkRatio = TUNING.shrinkRatio[isFold ? 'fold' : 'initial'];
    this.#iterate = iterate;
    this.#control = control;
    this.#budgetNs = budgetNs;
    this.#active = iterate.design.allocateIndices();
    this.#state = iterate.design.context.arena.allocate(Float64Array, Object.keys(EPOCH_STATE).length);
    this.#state[EPOCH_STATE.penalty] = 0.01 * iterate.meanSquaredNorm;
    this.#state[EPOCH_STATE.random] = seed >>> 0;
  }

  get isExhausted(): boolean {
    return this.#budgetNs <= 0;
  }

  async runOuterIteration(): Promise<boolean> {
    const iterate = this.#iterate;
    const state = this.#state;
    const { design, hyperplane, rowSum } = iterate;
    const last = hyperplane.length - 1;
    const finalGap = this.#toleranceFactor * this.#control.gapTolerance * iterate.dual;
    const targetGap = Math.max(TUNING.gapReduction * (iterate.primal - iterate.dual), finalGap);
    let [gap, isSample] = [Infinity, false];
    let shrinkThreshold = this.#initialShrinkRatio * iterate.kktGap;
    let active = iterate.selectActiveRows(shrinkThreshold, this.#active);
    if (iterate.dual === 0 && iterate.problem.isOneSided) {
      // At β = 0 every row violates, although few of the larger class will be support vectors.
      const { ratio, minShare } = TUNING.initialSample;
      const size = design.context.loops.sampleMajority(
        active.length,
        iterate.address,
        active.byteOffset,
        ratio,
        minShare,
      );
      if (size < active.length) [active, isSample] = [active.subarray(0, size), true];
    }
    iterate.setPrimalFromDual();
    state[EPOCH_STATE.multiplierSum] = rowSum[last];
    const passNs = design.rows.count * design.rowNs + CALL_NS;
    this.#budgetNs -= passNs;
    const endNs = Math.max(0, this.#budgetNs - TUNING.maxPassesPerIteration * passNs);
    while (gap > targetGap && this.#budgetNs > endNs && this.#control.tryStartIteration()) {
      active = await this.#runEpoch(active, shrinkThreshold);
      const shift = state[EPOCH_STATE.penalty] * state[EPOCH_STATE.multiplierSum];
      hyperplane[last] += shift;
      gap = state[EPOCH_STATE.gap] + shift * state[EPOCH_STATE.multiplierSum];
      if (state[EPOCH_STATE.updateCount] === 0) break;
      state[EPOCH_STATE.penalty] = Math.min(
        iterate.meanSquaredNorm,
        TUNING.penalty / state[EPOCH_STATE.inverseCurvatureSum],
      );
      shrinkThreshold = TUNING.shrinkRatio.later * this.#rmsViolation;
      await this.#revisitViolators(active);
      if (isSample) break;
    }
    design.copy(rowSum, hyperplane);
    rowSum[last] = state[EPOCH_STATE.multiplierSum];
    const isLikelyConverged = gap <= finalGap && !isSample;
    if (isLikelyConverged) this.#toleranceFactor /= 3;
    return isLikelyConverged;
  }

  /** The root mean square of the last epoch's violations. */
  get #rmsViolation(): number {
    return Math.sqrt(this.#state[EPOCH_STATE.squaredViolationSum] / this.#state[EPOCH_STATE.updateCount]);
  }

  /** Runs extra epochs on the largest violators: mostly near-duplicate rows, whose multipliers converge slowly. */
  async #revisitViolators(visited: Int32Array): Promise<void> {
    const { design, violations } = this.#iterate;
    const count = design.context.loops.partitionByScore(
      visited.byteOffset,
      visited.length,
      violations.byteOffset,
      this.#rmsViolation,
    );
    // With uniform violations, no small subset limits convergence.
    if (count === 0 || count > TUNING.revisit.maxRowShare * visited.length) return;
    const repeats = Math.min(TUNING.revisit.maxEpochs, (TUNING.revisit.timeShare * visited.length) / count);
    for (let i = 0; i < repeats; i++) await this.#runEpoch(visited.subarray(0, count), Infinity);
  }

  /** Takes a step for each listed row, and returns the rows that are not shrunk. */
  async #runEpoch(list: Int32Array, shrinkThreshold: number): Promise<Int32Array> {
    const { design, hyperplane, address, problem } = this.#iterate;
    const { rows, context } = design;
    const state = this.#state.fill(0, EPOCH_STATE.updateCount);
    state.set([list.length, 0, shrinkThreshold]);
    const [norms, order] = [rows.squaredNorms.byteOffset, list.byteOffset];
    await design.forEachRange(list.length, (from, to) =>
      context.loops.runEpoch(
        from,
        to,
        rows.address,
        address,
        problem.epsilon,
        norms,
        order,
        hyperplane.byteOffset,
        state.byteOffset,
      ),
    );
    this.#budgetNs -= list.length * estimateUpdateNs(design) + CALL_NS;
    return list.subarray(0, state[EPOCH_STATE.keptCount]);
  }
}
