// The two builds of a WebAssembly module differ in few instructions, so one is stored as pieces of the other.

/** The shortest run, in hexadecimal digits, that is worth a reference. */
const MIN_MATCH_LENGTH = 20;

/** `target` as a list of literal strings and ranges of `source`, as `WasmBinary.plain` defines them. Each match is the longest one. */
export function encodeDelta(source, target) {
  const byteOffsets = Array.from({ length: source.length / 2 }, (_, index) => 2 * index);
  const startsByPrefix = Map.groupBy(byteOffsets, (start) => source.slice(start, start + MIN_MATCH_LENGTH));
  const pieces = [];
  for (let offset = 0, end = 0; offset < target.length;) {
    let [bestStart, bestLength] = [0, 0];
    for (const start of startsByPrefix.get(target.slice(offset, offset + MIN_MATCH_LENGTH)) ?? []) {
      let length = 0;
      while (offset + length < target.length && source[start + length] === target[offset + length]) length++;
      if (length > bestLength) [bestStart, bestLength] = [start, length - (length % 2)];
    }
    if (bestLength > 0) {
      pieces.push([(bestStart - end) / 2, bestLength / 2]);
      end = bestStart + bestLength;
    } else
      pieces.push((typeof pieces.at(-1) === 'string' ? pieces.pop() : '') + target.slice(offset, offset + 2));
    offset += bestLength || 2;
  }
  return pieces;
}
