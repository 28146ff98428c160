// Turns the terms of one text into a sparse row.
import { loadAt, storeAt } from './lanes';

/** The terms of one row. It matches `createTermCounter` in preprocessing/text/vectorizer.ts. */
@unmanaged
export class TermCounter {
  termCount: i32;
  wordTermCount: i32;
  /** [terms]: float64. */
  idf: usize;
  /** [terms] */
  counts: usize;
  /** A bit for each term of the row, and a bit for each of those integers that is not 0. They sort the terms. */
  termBits: usize;
  groupBits: usize;
}

function setBit(bits: usize, index: i32): void {
  storeAt<i32>(bits, index >> 5, loadAt<i32>(bits, index >> 5) | (1 << index));
}

/** Returns an integer, and clears it. */
function takeAt(array: usize, index: i32): i32 {
  const value = loadAt<i32>(array, index);
  storeAt<i32>(array, index, 0);
  return value;
}

export function addTerm(counter: TermCounter, term: i32): void {
  storeAt<i32>(counter.counts, term, loadAt<i32>(counter.counts, term) + 1);
  setBit(counter.termBits, term);
  setBit(counter.groupBits, term >> 5);
}

/** ln(2^k·m) = k·ln 2 + 2·atanh((m − 1) / (m + 1)). `Math.log` would need a data segment. */
function computeLog(count: i32): f64 {
  const exponent = 31 - clz(count);
  const s = <f64>(count - (1 << exponent)) / (count + (1 << exponent));
  let sum = exponent * Math.LN2;
  for (let power = 2 * s, k = 1; power > 1e-16; power *= s * s, k += 2) sum += power / k;
  return sum;
}

/**
 * Writes the counted terms, in ascending order and plus `offset`, and their values. Returns their count, and clears the
 * counter. The values are rounded to float32, in which the solvers can then store them without loss.
 */
export function writeRow(counter: TermCounter, offset: i32, indices: usize, values: usize): i32 {
  let count = 0;
  let wordSquares: f64 = 0;
  let characterSquares: f64 = 0;
  for (let block = 0; block <= counter.termCount >> 10; block++) {
    for (let groups = takeAt(counter.groupBits, block); groups; groups &= groups - 1) {
      const group = 32 * block + ctz(groups);
      for (let bits = takeAt(counter.termBits, group); bits; bits &= bits - 1) {
        const term = 32 * group + ctz(bits);
        const value = (1 + computeLog(takeAt(counter.counts, term))) * loadAt<f64>(counter.idf, term);
        if (term < counter.wordTermCount) wordSquares += value * value;
        else characterSquares += value * value;
        storeAt<i32>(indices, count, offset + term);
        storeAt<f64>(values, count++, value);
      }
    }
  }
  const wordFactor = 1 / sqrt(wordSquares);
  const characterFactor = 1 / sqrt(characterSquares);
  for (let entry = 0; entry < count; entry++) {
    const factor =
      loadAt<i32>(indices, entry) - offset < counter.wordTermCount ? wordFactor : characterFactor;
    storeAt<f64>(values, entry, <f32>(factor * loadAt<f64>(values, entry)));
  }
  return count;
}
