// Chooses decision thresholds from out-of-fold decision values.
import { invertSigmoids } from '../models/multi-label-outputs.ts';
import type { Sigmoids } from '../models/probabilities.ts';
import { forEachBlock, withRowLoops } from './row-loops.ts';

const MAX_ITERATIONS = 20;

/** One machine's out-of-fold decision values, with the rows' ±1 targets and their sample weights. */
export interface OutOfFoldScores {
  readonly decisions: Float64Array;
  readonly targets: Float64Array;
  readonly weights: Float64Array;
}

/** The F1 of all machines together, where machine m predicts the rows from `thresholds[m]` up. */
function computeMicroF1(machines: readonly OutOfFoldScores[], thresholds: ArrayLike<number>): number {
  return withRowLoops((loops, arena) => {
    const totals = arena.allocate(Float64Array, 2).fill(0);
    machines.forEach(({ decisions, targets, weights }, m) =>
      forEachBlock(arena, [decisions, targets, weights], ([block, signs, blockWeights]) =>
        loops.addOutcomeWeights(
          block.length,
          block.byteOffset,
          signs.byteOffset,
          blockWeights.byteOffset,
          thresholds[m],
          totals.byteOffset,
        ),
      ),
    );
    const [truePositives, errors] = totals;
    return (2 * truePositives) / (2 * truePositives + errors);
  });
}

/**
 * The probability from which to predict a label for the highest micro F1. For calibrated probabilities it is half
 * of that F1 (Lipton, Elkan and Naryanaswamy, 2014), so this iterates p ← F1(p) / 2 while the F1 rises. Searching
 * each label's own scores for its best cut instead would overfit the labels that have few rows.
 */
export function chooseF1Probability(machines: readonly OutOfFoldScores[], sigmoids: Sigmoids): number {
  const computeHalfF1 = (probability: number): number =>
    computeMicroF1(machines, invertSigmoids(sigmoids, probability)) / 2;
  let probability = Math.max(computeHalfF1(0), computeHalfF1(0.5));
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const halfF1 = computeHalfF1(probability);
    if (!(halfF1 > probability)) break;
    probability = halfF1;
  }
  return probability;
}
