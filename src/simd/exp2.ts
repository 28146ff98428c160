// 2^x = 2^n · 2^f, for the nearest integer n, to within a few rounding errors.
//
// The constants come from a table in memory: V8 would rebuild literal vectors on every turn of a loop.
import { multiplyAdd, storeAt, storePair } from './lanes';

/** Writes six coefficients, then 1.5 · 2^(mantissa bits). */
export function fillExp2Table(table: usize, valueBytes: usize): void {
  if (valueBytes == 4) {
    // The minimax polynomial on −½ … ½, with 2^0 exactly 1.
    storeAt<f32>(table, 0, 1);
    storeAt<f32>(table, 1, 0.6931470036506653);
    storeAt<f32>(table, 2, 0.24022242426872253);
    storeAt<f32>(table, 3, 0.05550733581185341);
    storeAt<f32>(table, 4, 0.009671512991189957);
    storeAt<f32>(table, 5, 0.0013264729641377926);
    storeAt<f32>(table, 6, 1.5 * <f32>(1 << 23));
    return;
  }
  // The polynomial P of the Padé approximant 2^f ≈ P(f) / P(−f).
  for (let k = 0, term = 1.0; k <= 5; term *= (Math.LN2 * (5 - k)) / ((10 - k) * ++k))
    storeAt<f64>(table, k, term);
  storeAt<f64>(table, 6, 1.5 * <f64>((<i64>1) << 52));
}

// prettier-ignore
function computeExp2<T>(x: v128, c0: v128, c1: v128, c2: v128, c3: v128, c4: v128, c5: v128, rounding: v128): v128 {
  // Adding the last constant leaves n in the lowest bits.
  const shifted = v128.add<T>(x, rounding);
  const f = v128.sub<T>(x, v128.sub<T>(shifted, rounding));
  const square = v128.mul<T>(f, f);
  if (sizeof<T>() == 4) {
    const high = multiplyAdd<T>(multiplyAdd<T>(c5, f, c4), square, multiplyAdd<T>(c3, f, c2));
    const power = multiplyAdd<T>(high, square, multiplyAdd<T>(c1, f, c0));
    return i32x4.add(power, i32x4.shl(shifted, 23));
  }
  const even = multiplyAdd<T>(multiplyAdd<T>(c4, square, c2), square, c0);
  const odd = f64x2.mul(f, multiplyAdd<T>(multiplyAdd<T>(c5, square, c3), square, c1));
  const power = f64x2.div(f64x2.add(even, odd), f64x2.sub(even, odd));
  return i64x2.add(power, i64x2.shl(shifted, 52));
}

function loadConstant<T>(table: usize, index: i32): v128 {
  return v128.load_splat<T>(table + index * sizeof<T>());
}

/** target[i] = 2^source[i] */
export function exp2<T>(source: usize, target: usize, bytes: usize, table: usize): void {
  const c0 = loadConstant<T>(table, 0), c1 = loadConstant<T>(table, 1), c2 = loadConstant<T>(table, 2); // prettier-ignore
  const c3 = loadConstant<T>(table, 3), c4 = loadConstant<T>(table, 4), c5 = loadConstant<T>(table, 5); // prettier-ignore
  const rounding = loadConstant<T>(table, 6);
  let offset: usize = 0;
  do {
    const low = computeExp2<T>(v128.load(source + offset), c0, c1, c2, c3, c4, c5, rounding);
    const high = computeExp2<T>(v128.load(source + offset, 16), c0, c1, c2, c3, c4, c5, rounding);
    storePair(target + offset, low, high);
  } while ((offset += 32) < bytes);
}
