// Hashes for finding equal and nearly equal rows.
import { loadAt, storeAt } from '../lanes';

function mixBits(bits: u32): u32 {
  bits = (bits ^ (bits >>> 16)) * 0x85ebca6b;
  bits = (bits ^ (bits >>> 13)) * 0xc2b2ae35;
  return bits ^ (bits >>> 16);
}

/**
 * Writes a hash for each entry, and for each row their sum. Zeros hash to 0, so dense and sparse rows agree. Dense rows
 * have `width` entries, and `indices` and `offsets` of 0.
 */
export function hashRows(
  count: i32,
  width: i32,
  values: usize,
  indices: usize,
  offsets: usize,
  entryHashes: usize,
  rowHashes: usize,
): void {
  for (let row = 0, entry = 0; row < count; row++) {
    let sum: u32 = 0;
    for (
      const start = entry, end = offsets ? loadAt<i32>(offsets, row + 1) : entry + width;
      entry < end;
      entry++
    ) {
      const column: u32 = offsets ? loadAt<i32>(indices, entry) : entry - start;
      const bits = loadAt<u64>(values, entry);
      const hash = select<u32>(
        mixBits(<u32>bits + mixBits(<u32>(bits >> 32) + (column + 1) * 0x9e3779b1)),
        0,
        bits << 1 != 0,
      );
      storeAt<u32>(entryHashes, entry, hash);
      sum += hash;
    }
    storeAt<u32>(rowHashes, row, sum);
  }
}
