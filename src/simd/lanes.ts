// Vector helpers, generic over the lane type T (f32 or f64).
//
// Hot loops test at their end (do … while), because only then does V8 move what is constant out of them.
//
// V8's revectorizer merges two 128-bit operations into one of 256 bits. It starts from adjacent stores and follows
// their operands back, so the tile loops treat vectors in pairs, and load their constants with `load_splat`.

/** a·b + c, fused where the runtime has relaxed SIMD. */
export function multiplyAdd<T>(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return v128.relaxed_madd<T>(a, b, c);
  return v128.add<T>(v128.mul<T>(a, b), c);
}

/** Stores two adjacent vectors. In the other order, the revectorizer keeps an extra store for the sake of traps. */
export function storePair(address: usize, low: v128, high: v128): void {
  v128.store(address, high, 16);
  v128.store(address, low);
}

// The revectorizer sees that stores are adjacent only if they differ in their immediate offsets alone.

export function storeFour(address: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(address, d, 48);
  v128.store(address, c, 32);
  v128.store(address, b, 16);
  v128.store(address, a);
}

// prettier-ignore
export function storeEight(address: usize, a: v128, b: v128, c: v128, d: v128, e: v128, f: v128, g: v128, h: v128): void {
  v128.store(address, h, 112);
  v128.store(address, g, 96);
  v128.store(address, f, 80);
  v128.store(address, e, 64);
  storeFour(address, a, b, c, d);
}

/** The two upper float32 lanes as float64. */
export function promoteHigh(values: v128): v128 {
  return f64x2.promote_low_f32x4(v128.shuffle<f64>(values, values, 1, 1));
}

export function sumLanes(values: v128): f64 {
  return f64x2.extract_lane(values, 0) + f64x2.extract_lane(values, 1);
}

export function maxLane(values: v128): f64 {
  return max(f64x2.extract_lane(values, 0), f64x2.extract_lane(values, 1));
}

export function addToFloat64(address: usize, values: v128): void {
  v128.store(address, f64x2.add(v128.load(address), values));
}

export function loadAt<T>(array: usize, index: i32): T {
  return load<T>(array + <usize>index * sizeof<T>());
}

export function storeAt<T>(array: usize, index: i32, value: T): void {
  store<T>(array + <usize>index * sizeof<T>(), value);
}

export function addAt(array: usize, index: i32, value: f64): void {
  storeAt<f64>(array, index, loadAt<f64>(array, index) + value);
}
