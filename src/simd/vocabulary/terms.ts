// Chooses and spells the terms. From `listKeys` on, a node's tag is 1 + the index of its term, or 0.
import { CLASS_BITS, ROOT_COUNT } from '../codes';
import { loadAt, storeAt } from '../lanes';
import { getNode, Trie } from '../trie';
import { getCountedNode } from './count';

/** A key is a frequency whose lowest bits hold the complement of its node. */
const NODE_MASK: u64 = (1 << 24) - 1;

/**
 * Writes a key for each n-gram whose frequency exceeds `maxDroppedFrequency`. In descending order, ties are in the order
 * of the nodes. Writes two totals: the keys, and all n-grams.
 */
export function listKeys(trie: Trie, maxDroppedFrequency: f64, keys: usize, totals: usize): void {
  let keyCount = 0;
  let ngramCount = 0;
  for (let node = ROOT_COUNT; node < trie.nodeCount; node++) {
    const record = getCountedNode(trie, node);
    if (!record.tag) continue;
    record.tag = 0;
    ngramCount++;
    if (record.frequency > maxDroppedFrequency)
      storeAt<u64>(
        keys,
        keyCount++,
        (reinterpret<u64>(record.frequency) & ~NODE_MASK) | (~(<u64>node) & NODE_MASK),
      );
  }
  store<f64>(totals, keyCount);
  store<f64>(totals, ngramCount, 8);
}

function getKeyNode(keys: usize, index: i32): i32 {
  return <i32>(~loadAt<u64>(keys, index) & NODE_MASK);
}

/** The count of keys whose frequency is at most `frequency`, in the bits that keys keep. */
export function countKeysUpTo(keys: usize, count: i32, frequency: f64): i32 {
  const limit = reinterpret<u64>(frequency) | NODE_MASK;
  let lowCount = 0;
  for (let index = 0; index < count; index++) lowCount += i32(loadAt<u64>(keys, index) <= limit);
  return lowCount;
}

/** Writes UTF-16, and returns the address after it. */
function writeCodePoint(codePoint: i32, address: usize): usize {
  if (codePoint > 0xffff) address = writeCodePoint(0xd7c0 + (codePoint >> 10), address);
  store<u16>(address, codePoint > 0xffff ? 0xdc00 | (codePoint & 0x3ff) : codePoint);
  return address + 2;
}

/** Writes a node's n-gram, and returns the address after it. */
function writeTerm(trie: Trie, node: i32, address: usize): usize {
  if (node < ROOT_COUNT) return address;
  const symbol = getNode(trie, node).symbol;
  address = writeTerm(trie, getNode(trie, node).parent, address);
  address = writeCodePoint(symbol < 0 ? 0x20 : symbol >> CLASS_BITS, address);
  return symbol < 0 ? writeTerm(trie, ~symbol, address) : address;
}

/** The results of `writeTerms`: the last call's code units and runs, and all calls' terms and the rows' entries for them. */
@unmanaged
class TermTotals {
  textLength: f64;
  runCount: f64;
  termCount: f64;
  entryCount: f64;
}

/**
 * For the keys from `to` − 1 down to `from` whose n-grams descend from `root`, numbers each term, and writes it and a line
 * feed to `text`. Each run of equal frequencies goes to `runs`, as its term count and its frequency.
 */
export function writeTerms(
  trie: Trie,
  keys: usize,
  from: i32,
  to: i32,
  root: i32,
  text: usize,
  runs: usize,
  totals: TermTotals,
): void {
  let end = text;
  let runCount = 0;
  for (let index = to - 1; index >= from; index--) {
    const node = getKeyNode(keys, index);
    let ancestor = node;
    while (ancestor >= ROOT_COUNT) ancestor = getNode(trie, ancestor).parent;
    if (ancestor != root) continue;
    end = writeCodePoint(10, writeTerm(trie, node, end));
    const record = getCountedNode(trie, node);
    const frequency = record.frequency;
    record.tag = <i32>++totals.termCount;
    totals.entryCount += record.textCount;
    if (runCount == 0 || loadAt<f64>(runs, 2 * runCount - 1) != frequency) {
      storeAt<f64>(runs, 2 * runCount, 0);
      storeAt<f64>(runs, 2 * runCount++ + 1, frequency);
    }
    storeAt<f64>(runs, 2 * runCount - 2, loadAt<f64>(runs, 2 * runCount - 2) + 1);
  }
  totals.textLength = (end - text) >> 1;
  totals.runCount = runCount;
}
