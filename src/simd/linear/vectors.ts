// Loops over plain arrays. JavaScript would run them in its interpreter during a first fit.
import { addAt, loadAt, maxLane, multiplyAdd, storeAt, sumLanes } from '../lanes';

/** The same as `computeGoldenRatioPoint` in core/random.ts. */
export function computeGoldenRatioPoint(i: f64): f64 {
  const multiple = i * 0.6180339887498949;
  return multiple - floor(multiple);
}

/** a·b, for a length that is a multiple of 4. */
export function dot(a: usize, b: usize, length: i32): f64 {
  let low = f64x2.splat(0);
  let high = low;
  for (const end = a + <usize>length * 8; a < end; a += 32, b += 32) {
    low = multiplyAdd<f64>(v128.load(a), v128.load(b), low);
    high = multiplyAdd<f64>(v128.load(a, 16), v128.load(b, 16), high);
  }
  return sumLanes(f64x2.add(low, high));
}

/** target += scale·source, for a length that is a multiple of 4. */
export function addScaled(target: usize, scale: f64, source: usize, length: i32): void {
  const scales = f64x2.splat(scale);
  for (const end = source + <usize>length * 8; source < end; source += 32, target += 32) {
    v128.store(target, multiplyAdd<f64>(v128.load(source), scales, v128.load(target)));
    v128.store(target, multiplyAdd<f64>(v128.load(source, 16), scales, v128.load(target, 16)), 16);
  }
}

/** target = scale·source + shift, for the first `length` values rounded up to an even count. */
export function scaleAndShift(target: usize, scale: f64, source: usize, shift: f64, length: i32): void {
  const scales = f64x2.splat(scale);
  const shifts = f64x2.splat(shift);
  for (const end = source + <usize>length * 8; source < end; source += 16, target += 16) {
    v128.store(target, f64x2.add(f64x2.mul(v128.load(source), scales), shifts));
  }
}

/** target = from + share·(to − from), for the first `length` values rounded up to an even count. */
export function interpolate(target: usize, from: usize, to: usize, share: f64, length: i32): void {
  for (let offset: usize = 0; offset < <usize>length * 8; offset += 16) {
    const start = v128.load(from + offset);
    v128.store(
      target + offset,
      f64x2.add(start, f64x2.mul(f64x2.splat(share), f64x2.sub(v128.load(to + offset), start))),
    );
  }
}

/** list[k] = k */
export function fillRange(list: usize, count: i32): void {
  for (let k = 0; k < count; k++) storeAt<i32>(list, k, k);
}

/** Replaces each count by the sum up to it. */
export function accumulateCounts(counts: usize, length: i32): void {
  for (let k = 1; k < length; k++)
    storeAt<i32>(counts, k, loadAt<i32>(counts, k) + loadAt<i32>(counts, k - 1));
}

function gather<T>(target: usize, source: usize, list: usize, count: i32): void {
  for (let k = 0; k < count; k++) storeAt<T>(target, k, loadAt<T>(source, loadAt<i32>(list, k)));
}

/** target[k] = source[list[k]] */
export function gatherIndices(target: usize, source: usize, list: usize, count: i32): void {
  gather<i32>(target, source, list, count);
}

export function gatherValues(target: usize, source: usize, list: usize, count: i32): void {
  gather<f64>(target, source, list, count);
}

/** target[list[k]] = source[k] */
export function scatterValues(target: usize, source: usize, list: usize, count: i32): void {
  for (let k = 0; k < count; k++) storeAt<f64>(target, loadAt<i32>(list, k), loadAt<f64>(source, k));
}

/** Replaces `sample` by evenly spaced values of `source`, and returns the root mean square of its change. */
export function resample(sample: usize, size: i32, source: usize, length: i32): f64 {
  let squares: f64 = 0;
  for (let k = 0; k < size; k++) {
    const value = loadAt<f64>(source, <i32>((<i64>k * length) / size));
    const change = value - loadAt<f64>(sample, k);
    squares += change * change;
    storeAt<f64>(sample, k, value);
  }
  return sqrt(squares / size);
}

/** Sets `length` values to 0. */
export function clear(array: usize, length: i32): void {
  memory.fill(array, 0, <usize>length * 8);
}

/** Σ|values|, for a length that is a multiple of 4. */
export function sumMagnitudes(values: usize, length: i32): f64 {
  let sums = f64x2.splat(0);
  for (const end = values + <usize>length * 8; values < end; values += 16)
    sums = f64x2.add(sums, f64x2.abs(v128.load(values)));
  return sumLanes(sums);
}

/** max |values|, for a length that is a multiple of 4. */
export function findMaxMagnitude(values: usize, length: i32): f64 {
  let largest = f64x2.splat(0);
  for (const end = values + <usize>length * 8; values < end; values += 16)
    largest = f64x2.pmax(largest, f64x2.abs(v128.load(values)));
  return maxLane(largest);
}

/** The product of a dense vector with the sparse one in the entries `start` to `end`. */
export function dotSparse(indices: usize, values: usize, start: i32, end: i32, vector: usize): f64 {
  let index = indices + <usize>start * 4;
  let value = values + <usize>start * 8;
  const endIndex = indices + <usize>end * 4;
  let even: f64 = 0;
  let odd: f64 = 0;
  for (; index + 4 < endIndex; index += 8, value += 16) {
    even += load<f64>(value) * loadAt<f64>(vector, load<i32>(index));
    odd += load<f64>(value, 8) * loadAt<f64>(vector, load<i32>(index, 4));
  }
  if (index < endIndex) even += load<f64>(value) * loadAt<f64>(vector, load<i32>(index));
  return even + odd;
}

/** vector += scale·(the sparse vector in the entries `start` to `end`) */
export function addSparse(
  vector: usize,
  scale: f64,
  indices: usize,
  values: usize,
  start: i32,
  end: i32,
): void {
  for (let entry = start; entry < end; entry++)
    addAt(vector, loadAt<i32>(indices, entry), scale * loadAt<f64>(values, entry));
}

/** `dotSparse` where all values are 1, with the same bits. */
export function sumListed(indices: usize, start: i32, end: i32, vector: usize): f64 {
  let index = indices + <usize>start * 4;
  const endIndex = indices + <usize>end * 4;
  let even: f64 = 0;
  let odd: f64 = 0;
  for (; index + 4 < endIndex; index += 8) {
    even += loadAt<f64>(vector, load<i32>(index));
    odd += loadAt<f64>(vector, load<i32>(index, 4));
  }
  if (index < endIndex) even += loadAt<f64>(vector, load<i32>(index));
  return even + odd;
}

/** `addSparse` where all values are 1. */
export function addToListed(vector: usize, scale: f64, indices: usize, start: i32, end: i32): void {
  for (let entry = start; entry < end; entry++) addAt(vector, loadAt<i32>(indices, entry), scale);
}

/** Fisher–Yates: fills a range of the list with elements drawn from the rest of it. Returns the next random state. */
export function shuffleRange(from: i32, to: i32, list: usize, size: i32, random: u32): u32 {
  for (let k = from; k < to; k++) {
    random = random * 1664525 + 1013904223;
    const drawn = k + <i32>((<u64>random * <u64>(size - k)) >> 32);
    const element = loadAt<i32>(list, drawn);
    storeAt<i32>(list, drawn, loadAt<i32>(list, k));
    storeAt<i32>(list, k, element);
  }
  return random;
}

/** Moves the list's elements whose score exceeds `threshold` to its front, and returns their count. */
export function partitionByScore(list: usize, size: i32, scores: usize, threshold: f64): i32 {
  let count = 0;
  for (let k = 0; k < size; k++) {
    const element = loadAt<i32>(list, k);
    if (!(loadAt<f64>(scores, element) > threshold)) continue;
    storeAt<i32>(list, k, loadAt<i32>(list, count));
    storeAt<i32>(list, count++, element);
  }
  return count;
}
