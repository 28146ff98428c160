import { allocateZeros } from './context.ts';
import type { DesignMatrix } from './design-matrix.ts';
import { storeAddresses } from './pack.ts';
import {
  computeRelativeGap,
  type LinearFit,
  type LinearSettings,
  type LinearStart,
  type LinearSvmProblem,
} from './problem.ts';
import { CANDIDATE_THRESHOLD } from './tuning.ts';

/** A relative error of this size is attributed to rounding. */
const ROUNDOFF = 1e-13;
/** A scaled hyperplane exceeds the margin by this, so that rounding in its decision values adds no loss. */
const MARGIN_CLEARANCE = 1e-10;

/** A primal point and a dual point of the problem in problem.ts. Its arrays are in the arena scope of its solve. */
export class Iterate {
  readonly design: DesignMatrix;
  readonly problem: LinearSvmProblem;
  /** The address of the `DualArrays` in src/simd/linear/dual.ts. */
  readonly address: number;
  /** [rows]: the sample weights, and β. */
  readonly weights: Float64Array;
  readonly multipliers: Float64Array;
  /** [width]: w, then b as the last element. */
  readonly hyperplane: Float64Array;
  /** [width]: Σβᵢxᵢ, then Σβᵢ as the last element. */
  readonly rowSum: Float64Array;
  /** [rows]: w·x + b. The solver's loop computes them before it calls `evaluate`. */
  readonly decisions: Float64Array;
  /** [rows]: the dual's largest slope along each multiplier, from the last `evaluate` or coordinate step. */
  readonly violations: Float64Array;
  /** The targets' weighted mean. It is subtracted from them, and so from b and the decision values. */
  readonly targetOffset: number;
  /** The targets' weighted standard deviation. */
  readonly targetDeviation: number;
  /** The weighted mean of ‖xᵢ‖², or 1 where that is 0. */
  readonly meanSquaredNorm: number;
  readonly totalWeight: number;
  /** The results of the last `evaluate`. */
  primal = Infinity;
  dual = 0;
  kktGap = Infinity;
  /** The factor that makes β satisfy the L1 penalty's constraint. `dual` and `toFit` include it. */
  #dualScale = 1;
  /** [5]:  the results of the last loop. */
  readonly #totals: Float64Array;

  constructor(design: DesignMatrix, problem: LinearSvmProblem) {
    const { context, rows } = design;
    const { C, isSquared, isOneSided } = problem;
    const arrays = Array.from({ length: 8 }, () => design.allocatePerRow());
    arrays[0].set(problem.targets);
    arrays[1].set(problem.weights);
    this.design = design;
    this.problem = problem;
    this.address = storeAddresses(context.arena, arrays);
    this.weights = arrays[1];
    this.multipliers = arrays[5];
    this.decisions = arrays[6];
    this.violations = arrays[7];
    this.hyperplane = design.allocatePerColumn();
    this.rowSum = design.allocatePerColumn();
    const totals = (this.#totals = allocateZeros(context, 5));
    const norms = rows.squaredNorms.byteOffset;
    context.loops.initializeRows(
      rows.count,
      this.address,
      C,
      isSquared,
      isOneSided,
      norms,
      totals.byteOffset,
    );
    this.totalWeight = totals[0];
    this.targetOffset = totals[1];
    this.targetDeviation = Math.sqrt(totals[2]);
    this.meanSquaredNorm = totals[3] || 1;
  }

  /** The relative duality gap. */
  get gap(): number {
    return computeRelativeGap(this);
  }

  /** Sets w to Σβᵢxᵢ and leaves b. Under the L1 penalty, β does not determine w. */
  setPrimalFromDual(): void {
    if (this.problem.isL1) return;
    const { hyperplane } = this;
    const intercept = hyperplane[hyperplane.length - 1];
    this.design.copy(hyperplane, this.rowSum);
    hyperplane[hyperplane.length - 1] = intercept;
  }

  /** Starts from a previous hyperplane, and from its multipliers clipped to the bounds. */
  async warmStart({ multipliers, normal, intercept = 0 }: LinearStart): Promise<void> {
    const { design, hyperplane } = this;
    const { centers, width, count } = design.rows;
    this.multipliers.set(multipliers);
    if (normal) {
      design.packNormal(normal, hyperplane);
      hyperplane[width - 1] = intercept - this.targetOffset + design.dot(hyperplane, centers);
    } else if (!this.problem.isL1) {
      await this.recomputeRowSum();
      this.setPrimalFromDual();
      hyperplane[width - 1] = await this.#estimateIntercept(multipliers);
    }
    design.context.loops.clipMultipliers(count, this.address);
    await this.recomputeRowSum();
  }

  /** Takes β and b. w is undefined until `enforceEqualityConstraint` and `setPrimalFromDual`. */
  setCandidate({ multipliers, intercept }: Pick<LinearFit, 'multipliers' | 'intercept'>): void {
    this.multipliers.set(multipliers);
    this.hyperplane[this.hyperplane.length - 1] = intercept - this.targetOffset;
  }

  /** Takes the decision values of the start's hyperplane, in place of a pass over the rows. */
  setDecisions(decisions: Float64Array): void {
    const { byteOffset } = this.decisions;
    this.decisions.set(decisions);
    this.design.context.loops.scaleAndShift(byteOffset, 1, byteOffset, -this.targetOffset, decisions.length);
  }

  /** The evaluated point on the heap, in the terms of the unpacked rows. It overwrites `decisions`. */
  toFit(
    termination: Pick<LinearFit, 'iterations' | 'stopReason'>,
    { isFold, normal }: Partial<LinearSettings> = {},
  ): LinearFit {
    const { design, hyperplane, decisions, targetOffset, primal, kktGap } = this;
    const { centers, count, width } = design.rows;
    design.context.loops.scaleAndShift(decisions.byteOffset, 1, decisions.byteOffset, targetOffset, count);
    const multipliers = this.multipliers.slice(0, isFold ? 0 : count);
    return {
      multipliers: this.#dualScale === 1 ? multipliers : multipliers.map((beta) => this.#dualScale * beta),
      normal: isFold ? new Float64Array(0) : design.unpackNormal(hyperplane, normal),
      intercept: hyperplane[width - 1] + targetOffset - design.dot(hyperplane, centers),
      decisions: decisions.slice(0, count),
      primal,
      dual: Math.min(primal, this.dual),
      kktGap,
      ...termination,
    };
  }

  /** Computes the objectives and each row's violation, and returns whether the gap is within the tolerance. */
  evaluate(gapTolerance: number): boolean {
    const { design, problem } = this;
    const [upSlope, downSlope] = this.#evaluateRows();
    if (upSlope + downSlope < 0 && Number.isFinite(upSlope - downSlope)) {
      // No row is on the margin, so b can move within an interval. Take its midpoint, as LIBSVM does.
      this.#applyAffineMap(1, (upSlope - downSlope) / 2);
    }
    const shortfall = Math.max(upSlope, downSlope);
    const isHinge = problem.isOneSided && !problem.isSquared;
    if (this.gap > gapTolerance && isHinge && shortfall > 0 && shortfall < gapTolerance / 4) {
      // A large C magnifies any shortfall from the margin. On separated classes, a slightly larger w has no loss.
      const scale = 1 / (1 - shortfall - Math.min(MARGIN_CLEARANCE, gapTolerance / 10));
      const maxMultiplier = design.context.loops.findMaxMultiplier(design.rows.count, this.address);
      if (scale * maxMultiplier <= problem.C) this.#applyAffineMap(scale, (scale - 1) * this.targetOffset);
    }
    return this.gap <= gapTolerance;
  }

  /** Lists the rows that are not shrunk. */
  selectActiveRows(shrinkThreshold: number, list: Int32Array): Int32Array {
    const { context, rows } = this.design;
    return list.subarray(
      0,
      context.loops.selectActiveRows(rows.count, this.address, shrinkThreshold, list.byteOffset),
    );
  }

  /**
   * For the L1 penalty: the packed columns with a non-zero weight, and those with the largest |Σβx|, up to as many
   * again or `minCandidates`. The list is allocated in the caller's arena scope.
   */
  selectColumns(minCandidates: number): Int32Array {
    const { arena, loops } = this.design.context;
    const list = arena.allocate(Int32Array, this.hyperplane.length);
    const vectors = [this.hyperplane.byteOffset, this.rowSum.byteOffset] as const;
    return list.subarray(
      0,
      loops.selectColumns(list.length, ...vectors, CANDIDATE_THRESHOLD, minCandidates, list.byteOffset),
    );
  }

  /** Makes Σβ = 0, and recomputes Σβx without the rounding errors of its updates. */
  enforceEqualityConstraint(): Promise<void> {
    const { context, rows } = this.design;
    context.loops.balanceMultipliers(rows.count, this.address, ROUNDOFF);
    return this.recomputeRowSum();
  }

  /** The b that puts the rows with intermediate multipliers, which are probably free, on the margin on average. */
  async #estimateIntercept(start: Float64Array): Promise<number> {
    const { design, decisions, weights, problem } = this;
    await design.multiply(design.allRows, this.hyperplane, decisions);
    const sizes = start.map((beta, row) => (weights[row] > 0 ? Math.abs(beta) / weights[row] : 0));
    const largest = sizes.reduce((max, size) => Math.max(max, size));
    let [residualSum, shareSum] = [0, 0];
    for (let row = 0; row < start.length; row++) {
      const share = sizes[row] * (largest * (1 + ROUNDOFF) - sizes[row]);
      residualSum +=
        share * (problem.targets[row] - Math.sign(start[row]) * problem.epsilon - decisions[row]);
      shareSum += share;
    }
    return shareSum > 0 ? residualSum / shareSum - this.targetOffset : 0;
  }

  recomputeRowSum(): Promise<void> {
    const { design, rowSum } = this;
    design.context.loops.clear(rowSum.byteOffset, rowSum.length);
    return design.accumulate(design.allRows, this.multipliers, rowSum);
  }

  /** Multiplies both points by `scale`, and adds `shift` to b. */
  #applyAffineMap(scale: number, shift: number): void {
    const { design, hyperplane, decisions } = this;
    for (const array of [hyperplane, this.rowSum, this.multipliers, decisions]) {
      const { byteOffset, length } = array;
      design.context.loops.scaleAndShift(
        byteOffset,
        scale,
        byteOffset,
        array === decisions ? shift : 0,
        length,
      );
    }
    hyperplane[hyperplane.length - 1] += shift;
    this.#evaluateRows();
  }

  /** Sets the objectives from the decision values, and returns the dual's largest up and down slopes. */
  #evaluateRows(): [number, number] {
    const { design, hyperplane, rowSum } = this;
    const totals = this.#totals;
    design.context.loops.evaluate(design.rows.count, this.address, this.problem.epsilon, totals.byteOffset);
    const [loss, dualTerms, upSlope, downSlope, quadraticTerms] = totals;
    const last = hyperplane.length - 1;
    // Until Σβ is 0, the term in b keeps the dual below the primal.
    const balancedTerms = dualTerms - hyperplane[last] * rowSum[last];
    this.kktGap = Math.max(0, upSlope + downSlope);
    if (this.problem.isL1) {
      const maxGradient = design.findMaxMagnitude(rowSum);
      const scale = (this.#dualScale = 1 / Math.max(1, maxGradient));
      this.primal = loss + design.sumMagnitudes(hyperplane);
      this.dual = scale * balancedTerms + (scale * (1 - scale) * quadraticTerms) / 2;
      this.kktGap = Math.max(this.kktGap, maxGradient - 1);
    } else {
      this.primal = loss + design.computeSquaredNorm(hyperplane) / 2;
      this.dual = balancedTerms - design.computeSquaredNorm(rowSum) / 2;
    }
    return [upSlope, downSlope];
  }
}
