// From sums of terms (lane type Sum) to kernel values (lane type T).
import { EXPONENTIAL, POWER } from '../codes';
import { multiplyAdd, storePair } from '../lanes';
import { exp2 } from '../exp2';
import { KernelDescriptor } from './layout';

/** scale · (sum − both norms). Integer norms are whole, not halved, so their sums are doubled. */
function computeExponent<Sum, T>(sum: v128, normSum: v128, scale: v128, lowest: v128): v128 {
  const negativeDistance = isInteger<Sum>()
    ? f32x4.convert_i32x4_s(i32x4.sub(i32x4.add(sum, sum), normSum))
    : v128.sub<T>(sum, normSum);
  const exponent = v128.pmax<T>(lowest, v128.mul<T>(negativeDistance, scale));
  return sizeof<T>() == 8 ? f64x2.pmin(f64x2.splat(0), exponent) : exponent;
}

function applyExponential<Sum, T>(
  kernel: KernelDescriptor,
  sums: usize,
  out: usize,
  bytes: usize,
  norm: usize,
  norms: usize,
): void {
  const scale = v128.splat<T>(<T>kernel.scale);
  const lowest = v128.splat<T>(<T>kernel.lowestExponent);
  const rowNorm = v128.load_splat<Sum>(norm);
  let byteOffset: usize = 0;
  do {
    const lowNorms = v128.add<Sum>(v128.load(norms + byteOffset), rowNorm);
    const highNorms = v128.add<Sum>(v128.load(norms + byteOffset, 16), rowNorm);
    storePair(
      sums + byteOffset,
      computeExponent<Sum, T>(v128.load(sums + byteOffset), lowNorms, scale, lowest),
      computeExponent<Sum, T>(v128.load(sums + byteOffset, 16), highNorms, scale, lowest),
    );
  } while ((byteOffset += 32) < bytes);
  // One loop for both would be a longer chain of dependent steps, and slower.
  exp2<T>(sums, out, bytes, kernel.exp2Table);
}

function applyAffine<Sum, T>(sum: v128, scale: v128, offset: v128): v128 {
  return multiplyAdd<T>(isInteger<Sum>() ? f32x4.convert_i32x4_s(sum) : sum, scale, offset);
}

/** (scale · sum + offset)^degree */
function applyPower<Sum, T>(kernel: KernelDescriptor, sums: usize, out: usize, bytes: usize): void {
  const scale = v128.splat<T>(<T>kernel.scale);
  const offset = v128.splat<T>(<T>kernel.offset);
  const degree = kernel.degree;
  let byteOffset: usize = 0;
  do {
    const a = applyAffine<Sum, T>(v128.load(sums + byteOffset), scale, offset);
    const b = applyAffine<Sum, T>(v128.load(sums + byteOffset, 16), scale, offset);
    let powerOfA = a;
    let powerOfB = b;
    for (let factors = 1; factors < degree; factors++) {
      powerOfA = v128.mul<T>(powerOfA, a);
      powerOfB = v128.mul<T>(powerOfB, b);
    }
    storePair(out + byteOffset, powerOfA, powerOfB);
  } while ((byteOffset += 32) < bytes);
}

/** tanh(z) = (e^2z − 1) / (e^2z + 1), for z = scale · sum + offset. */
function applyTanh<Sum, T>(kernel: KernelDescriptor, sums: usize, out: usize, bytes: usize): void {
  const scale = v128.splat<T>(<T>(2 * Math.LOG2E * kernel.scale));
  const offset = v128.splat<T>(<T>(2 * Math.LOG2E * kernel.offset));
  const limit = v128.splat<T>(<T>-kernel.lowestExponent);
  const one = v128.splat<T>(1);
  let byteOffset: usize = 0;
  do {
    const x = applyAffine<Sum, T>(v128.load(sums + byteOffset), scale, offset);
    v128.store(sums + byteOffset, v128.pmax<T>(v128.neg<T>(limit), v128.pmin<T>(limit, x)));
  } while ((byteOffset += 16) < bytes);
  exp2<T>(sums, sums, bytes, kernel.exp2Table);
  byteOffset = 0;
  do {
    const power = v128.load(sums + byteOffset);
    v128.store(out + byteOffset, v128.div<T>(v128.sub<T>(power, one), v128.add<T>(power, one)));
  } while ((byteOffset += 16) < bytes);
}

/** `norm` is the address of the batch row's norm, and `norms` that of the columns'. */
export function transform<Sum, T>(
  kernel: KernelDescriptor,
  sums: usize,
  out: usize,
  bytes: usize,
  norm: usize,
  norms: usize,
): void {
  if (kernel.transform == EXPONENTIAL) applyExponential<Sum, T>(kernel, sums, out, bytes, norm, norms);
  else if (kernel.transform == POWER) applyPower<Sum, T>(kernel, sums, out, bytes);
  else applyTanh<Sum, T>(kernel, sums, out, bytes);
}
