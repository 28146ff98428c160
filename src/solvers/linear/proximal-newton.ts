// A proximal Newton method for   min ‖w‖₁ + Σ cᵢ·max(0, 1 − tᵢf(xᵢ))²,   the problem of LIBLINEAR's solve_l1r_l2_svc
// with a free intercept. Each iteration replaces the loss by its quadratic model, which involves only the rows inside
// the margin, and minimizes that by coordinate descent over a working set of columns. A line search follows.
//
// Yuan, Ho and Lin, "An improved GLMNET for L1-regularized logistic regression", 2012.
// Johnson and Guestrin, "Blitz: a principled meta-algorithm for scaling sparse optimization", 2015.
import { gatherValues } from '../../core/matrix.ts';
import { estimateCholeskyNs } from './cholesky.ts';
import { allocateZeros } from './context.ts';
import type { Iterate } from './iterate.ts';
import type { IterationControl, Optimizer } from './optimizer.ts';
import { padLength, storeAddresses } from './pack.ts';
import type { PackedColumns } from './transpose.ts';
import { CALL_NS, PROXIMAL_NEWTON as TUNING, ROW_NS } from './tuning.ts';

/** A shorter step must lower the objective by this share, so that rounding does not shorten the last steps. */
const MIN_RELATIVE_GAIN = 1e-14;
const MIN_STEP_LENGTH = 2 ** -40;

/** The `QuadraticModel` in src/simd/linear/proximal-newton.ts. */
interface QuadraticModel {
  readonly address: number;
  readonly columnCount: number;
  readonly entryCount: number;
  /** [working set]: the visiting order, and each column's violation at its last visit. */
  readonly order: Int32Array;
  readonly violations: Float64Array;
  /** ‖q‖², q·(r − A·d), the random state, and the count of columns that are not shrunk. */
  readonly totals: Float64Array;
}

/** For sparse rows. Each iteration allocates its arrays in an arena scope of its own. */
export class ProximalNewton implements Optimizer {
  readonly #iterate: Iterate;
  readonly #control: IterationControl;
  readonly #transpose: PackedColumns;
  #random: number;
  #spentNs = 0;
  #budgetNs = Infinity;
  #best = { gap: Infinity, primal: Infinity, stagnantCount: 0 };

  constructor(iterate: Iterate, control: IterationControl, transpose: PackedColumns, seed: number) {
    this.#iterate = iterate;
    this.#control = control;
    this.#transpose = transpose;
    this.#random = seed >>> 0;
  }

  get isExhausted(): boolean {
    return this.#spentNs > this.#budgetNs || this.#best.stagnantCount >= TUNING.maxStagnantIterations;
  }

  /** It keeps the decision values up to date itself, so one outer iteration runs to the end. */
  async runOuterIteration(): Promise<boolean> {
    const iterate = this.#iterate;
    const { design, hyperplane } = iterate;
    const { arena, loops } = design.context;
    for (;;) {
      loops.deriveMultipliers(design.rows.count, iterate.address);
      await iterate.recomputeRowSum();
      const isConverged = iterate.evaluate(TUNING.toleranceFactor * this.#control.gapTolerance);
      this.#updateProgress();
      if (isConverged || this.isExhausted || !this.#control.tryStartIteration()) return isConverged;

      using _scope = arena.openScope();
      const columns = iterate.selectColumns(TUNING.minCandidates);
      const previous = gatherValues(hyperplane, columns);
      const interceptStep = await this.#minimizeModel(await this.#buildModel(columns), previous);
      await this.#takeStep(columns, previous, interceptStep);
    }
  }

  #updateProgress(): void {
    const { design, primal, gap } = this.#iterate;
    const best = this.#best;
    const hasImproved = gap < 0.9 * best.gap || primal < 0.999 * best.primal;
    if (hasImproved) this.#best = { gap: Math.min(gap, best.gap), primal, stagnantCount: 0 };
    else best.stagnantCount++;
    this.#spentNs += design.rows.count * design.rowNs;
  }

  async #buildModel(columns: Int32Array): Promise<QuadraticModel> {
    const { design, address: dualAddress } = this.#iterate;
    const { arena, loops, scheduler } = design.context;
    const { offsets: sourceOffsets, address: source } = this.#transpose;
    const columnCount = columns.length;
    let capacity = 1;
    for (const column of columns) capacity += sourceOffsets[column + 1] - sourceOffsets[column];
    const totals = arena.copy(Float64Array, [0, 0, this.#random, columnCount]);
    const order = arena.allocate(Int32Array, columnCount);
    const violations = arena.allocate(Float64Array, columnCount);
    const offsets = arena.allocate(Int32Array, columnCount + 1).fill(0, 0, 1);
    const address = storeAddresses(arena, [
      arena.reserve(8 * (design.rows.count + 1)),
      arena.reserve(8 * (design.rows.count + 1)),
      totals,
      columns,
      arena.reserve(8 * columnCount),
      arena.reserve(8 * columnCount),
      violations,
      order,
      offsets,
      arena.reserve(4 * capacity),
      arena.reserve(8 * capacity),
    ]);
    loops.fillRange(order.byteOffset, columnCount);
    loops.setModelRows(design.rows.count, dualAddress, address);
    await scheduler.forEachRange(columnCount, capacity / columnCount, (from, to) =>
      loops.appendModelColumns(from, to, source, address),
    );
    const newtonStepNs =
      estimateCholeskyNs(Math.max(columnCount, Math.min(design.rows.width, TUNING.minBudgetColumns))) +
      design.rows.count * design.rowNs;
    this.#budgetNs = TUNING.budgetSteps * newtonStepNs;
    return { address, columnCount, entryCount: offsets[columnCount], order, violations, totals };
  }

  /** Writes the model's minimiser to w, and returns the step of b. */
  async #minimizeModel(
    { address, columnCount, entryCount, order, violations, totals }: QuadraticModel,
    weights: Float64Array,
  ): Promise<number> {
    const { design, hyperplane, primal } = this.#iterate;
    const { loops, scheduler } = design.context;
    const columnNs = (2 * ROW_NS.sparseEntry * entryCount) / (columnCount || 1) + 20;
    // A violation v of the dual's constraint adds about v·‖w‖₁ to the gap.
    const norm = weights.reduce((sum, weight) => sum + Math.abs(weight), 0);
    const finalViolation = (TUNING.finalViolationShare * this.#control.gapTolerance * primal) / norm;
    const runRange = (from: number, to: number, size: number, shrinkThreshold: number): number => {
      this.#spentNs += (to - from) * columnNs + CALL_NS;
      return loops.runColumnEpoch(
        from,
        to,
        size,
        address,
        hyperplane.byteOffset,
        TUNING.relaxation,
        shrinkThreshold,
      );
    };
    const runEpoch = async (size: number, shrinkThreshold: number): Promise<number> => {
      let maxViolation = 0;
      await scheduler.forEachRange(size, columnNs, (from, to) => {
        maxViolation = Math.max(maxViolation, runRange(from, to, size, shrinkThreshold));
      });
      return maxViolation;
    };
    let [size, violation, tolerance] = [columnCount, Infinity, 0];
    for (let epoch = 0; epoch < TUNING.maxEpochs && !this.isExhausted && !scheduler.isExpired; epoch++) {
      violation = await runEpoch(size, TUNING.shrinkRatio * violation);
      size = totals[3];
      if (epoch === 0)
        tolerance = Math.max(TUNING.forcingTerm * violation, Math.min(finalViolation, violation / 2));
      if (violation <= tolerance) break;
      // A few nearly equal columns converge far more slowly than the rest, so they get extra epochs.
      const { violationShare, maxColumnShare, timeShare, maxEpochs } = TUNING.revisit;
      const count = loops.partitionByScore(
        order.byteOffset,
        size,
        violations.byteOffset,
        violationShare * violation,
      );
      const repeats = count > maxColumnShare * size ? 0 : Math.min(maxEpochs, (timeShare * size) / count);
      for (let i = 0; i < repeats && runRange(0, count, count, Infinity) > tolerance / 2; i++)
        if (scheduler.isYieldDue) await scheduler.yieldIfDue();
    }
    const [squaredNorm, residualSum, random] = totals;
    this.#random = random;
    return squaredNorm > 0 ? residualSum / squaredNorm : 0;
  }

  /** Moves from the `previous` weights toward the model's minimiser, by a step that a line search finds. */
  async #takeStep(columns: Int32Array, previous: Float64Array, interceptStep: number): Promise<void> {
    const { design, address, hyperplane, decisions } = this.#iterate;
    const { context, rows } = design;
    const { arena, loops, scheduler } = context;
    const direction = arena.copy(
      Float64Array,
      previous.map((weight, k) => hyperplane[columns[k]] - weight),
    );
    const steps = allocateZeros(context, padLength(rows.count));
    loops.scaleAndShift(steps.byteOffset, 0, steps.byteOffset, interceptStep, rows.count);
    await scheduler.forEachRange(columns.length, rows.count / 10, (from, to) =>
      loops.accumulate(
        from,
        to,
        this.#transpose.address,
        columns.byteOffset,
        direction.byteOffset,
        steps.byteOffset,
      ),
    );
    const computePrimal = (length: number): number =>
      previous.reduce(
        (sum, weight, k) => sum + Math.abs(weight + length * direction[k]),
        loops.computeLossAlong(rows.count, address, steps.byteOffset, length),
      );
    // The objective is convex, so halving may stop at the first step that does not lower it.
    let length = 1;
    for (let primal = computePrimal(1); length > MIN_STEP_LENGTH; length /= 2) {
      const next = computePrimal(length / 2);
      if (!(next < (1 - MIN_RELATIVE_GAIN) * primal)) break;
      primal = next;
    }
    if (length !== 1)
      columns.forEach((column, k) => (hyperplane[column] = previous[k] + length * direction[k]));
    hyperplane[hyperplane.length - 1] += length * interceptStep;
    loops.addScaled(decisions.byteOffset, length, steps.byteOffset, steps.length);
  }
}
