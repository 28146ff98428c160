// Dual coordinate descent on a float32 Gram matrix. A step updates every row's decision value, so each sweep knows all
// the rows' duality gaps, and steps only where they are large. On text that takes a fifth of the steps of a random order.
// Σβ = 0 is enforced as in coordinate-descent.ts. The result is a start, which solve.ts certifies in float64.
import type { ParallelFor } from '../../runtime/parallel-for.ts';
import type { Loops } from '../../simd/generated/linear.ts';
import type { DesignMatrix } from './design-matrix.ts';
import { getGramSize, type GramMatrix } from './gram-matrix.ts';
import type { LinearFit } from './problem.ts';
import type { LinearTask } from './solve.ts';
import { GRAM, GREEDY_DESCENT as TUNING } from './tuning.ts';

/** The float64 fields of `GreedyTask` in src/simd/linear/greedy-descent.ts. */
const TASK_FIELD_COUNT = 14;
const EMPTY = new Float64Array(0);

/** Tasks that run in order. One may start from an earlier one's result, in place of its `settings.start`. */
export type TaskChain = readonly (LinearTask & { readonly startIndex?: number })[];

/** The scratch that each thread needs for `solveGreedily`. */
export function getGreedyScratchBytes(rowCount: number): number {
  return 256 + 56 * getGramSize(rowCount);
}

/** The time for one problem. */
export function estimateGreedyNs(rowCount: number): number {
  return GRAM.greedyValueNs * rowCount ** 2;
}

/** One task's `GreedyTask` and arrays, in the arena. */
interface TaskSlot {
  readonly fields: Float64Array;
  readonly targets: Float64Array;
  readonly weights: Float64Array;
  readonly multipliers: Float64Array;
  readonly decisions: Float64Array;
}

/** Solves some chains at a time, on the workers. Its arrays are in the caller's arena scope. */
export class GreedySolver {
  readonly #design: DesignMatrix;
  readonly #gram: GramMatrix;
  readonly #parallelFor: ParallelFor<Loops>;
  readonly #slots: TaskSlot[];
  /** The address of each chain's first task, and the address after the last chain. */
  readonly #chainAddresses: Uint32Array;

  constructor(design: DesignMatrix, gram: GramMatrix, parallelFor: ParallelFor<Loops>, maxTaskCount: number) {
    const { arena } = design.context;
    const fields = arena.allocate(Float64Array, TASK_FIELD_COUNT * maxTaskCount);
    const allocateRows = (): Float64Array => arena.allocate(Float64Array, gram.size);
    this.#design = design;
    this.#gram = gram;
    this.#parallelFor = parallelFor;
    this.#chainAddresses = arena.allocate(Uint32Array, maxTaskCount + 1);
    this.#slots = Array.from({ length: maxTaskCount }, (_, index) => ({
      fields: fields.subarray(TASK_FIELD_COUNT * index),
      targets: allocateRows(),
      weights: allocateRows(),
      multipliers: allocateRows(),
      decisions: allocateRows(),
    }));
  }

  /**
   * Returns a function that completes the work and returns a fit for each task. A fit has no normal, its intercept is
   * that of the packed rows, and it is 'stalled' if it exceeded its budget.
   */
  start(chains: readonly TaskChain[]): () => Promise<LinearFit[]> {
    const { context, rows } = this.#design;
    const addresses = this.#chainAddresses;
    let taskCount = 0;
    addresses[0] = this.#slots[0].fields.byteOffset;
    chains.forEach((chain, index) => {
      const slots = this.#slots.slice(taskCount, (taskCount += chain.length));
      chain.forEach((task, k) => this.#writeTask(task, slots[k], slots[task.startIndex ?? -1]));
      addresses[index + 1] = addresses[0] + 8 * TASK_FIELD_COUNT * taskCount;
    });
    const complete = this.#parallelFor.start({
      loop: 'solveGreedily',
      arguments: [
        addresses.byteOffset,
        this.#gram.address,
        this.#gram.size,
        rows.count,
        rows.squaredNorms.byteOffset,
        TUNING.penaltyRatio,
        TUNING.thresholdRatio,
        context.scheduler.isExpired ? 0 : TUNING.maxStepsPerRow * rows.count,
      ],
      items: chains.length,
      itemNs: (estimateGreedyNs(rows.count) * taskCount) / chains.length,
    });
    return async () => {
      await complete(context.scheduler);
      return chains.flat().map((task, index) => this.#readFit(task, this.#slots[index]));
    };
  }

  #writeTask({ problem, settings }: LinearTask, slot: TaskSlot, start: TaskSlot | undefined): void {
    const { targets, weights, multipliers, decisions } = slot;
    targets.set(problem.targets);
    weights.set(problem.weights);
    if (!start) this.#design.context.loops.clear(multipliers.byteOffset, multipliers.length);
    if (settings.start) multipliers.set(settings.start.multipliers);
    const addresses = [targets, weights, multipliers, decisions, start?.fields].map(
      (array) => array?.byteOffset ?? 0,
    );
    const tolerance = Math.max(TUNING.minGapTolerance, TUNING.toleranceFactor * settings.gapTolerance);
    const { C, epsilon, isSquared, isOneSided } = problem;
    slot.fields.set([0, 0, 0, 0, ...addresses, C, epsilon, +isSquared, +isOneSided, tolerance]);
  }

  #readFit({ settings }: LinearTask, { fields, multipliers, decisions }: TaskSlot): LinearFit {
    const { count } = this.#design.rows;
    const { 0: intercept, 1: primal, 2: gap, 3: iterations } = fields;
    const isConverged = gap / primal <= settings.gapTolerance && primal < Infinity;
    const isFinal = isConverged && settings.isFold;
    return {
      multipliers: isFinal ? EMPTY : multipliers.slice(0, count),
      decisions: isFinal ? decisions.slice(0, count) : EMPTY,
      normal: EMPTY,
      intercept,
      primal,
      dual: primal - gap,
      kktGap: Infinity,
      iterations,
      stopReason: isConverged ? 'converged' : 'stalled',
    };
  }
}
