// Numbers the n-grams of a corpus without creating their strings. A node extends its parent by one symbol: a character,
// or the complement of a word's node for the next word of a word n-gram. A hash table with linear probing finds it.
import { ROOT_COUNT } from './codes';
import { loadAt } from './lanes';

/** The result of a lookup that finds nothing. */
export const NO_NODE = -1;

@unmanaged
export class TrieNode {
  parent: i32;
  symbol: i32;
  /** 0 at first. The trie's user gives it a meaning. */
  tag: i32;
}

/** It matches `createTrie` in preprocessing/text/scanner.ts. */
@unmanaged
export class Trie {
  nodeCount: i32;
  /** Lookups add the nodes that they miss until there are this many. */
  maxNodeCount: i32;
  nodes: usize;
  /** 2^(32 − hashShift) nodes, with 0 for none. There is room for the table to double until it is half full at `maxNodeCount`. */
  slots: usize;
  hashShift: u32;
  /** A `TrieNode` may be followed by more fields. */
  nodeBytes: usize;
  /** The least and the greatest length of each kind of n-gram. */
  minWords: i32;
  maxWords: i32;
  minCharacters: i32;
  maxCharacters: i32;
  /** For each n, the node of the n words that end with the last one. */
  wordSuffixes: usize;
}

export function getNode(trie: Trie, node: i32): TrieNode {
  return changetype<TrieNode>(trie.nodes + <usize>node * trie.nodeBytes);
}

/** The address of the slot that has the child, or should have it. */
function findSlot(trie: Trie, parent: i32, symbol: i32): usize {
  const shift = trie.hashShift;
  let hash = (<u32>symbol * 0x85ebca6b + parent) * 0x9e3779b1;
  for (; loadAt<i32>(trie.slots, hash >>> shift); hash += 1 << shift) {
    const child = getNode(trie, loadAt<i32>(trie.slots, hash >>> shift));
    if (child.parent == parent && child.symbol == symbol) break;
  }
  return trie.slots + 4 * (hash >>> shift);
}

/** Builds the hash table anew, at most half full. */
export function rehash(trie: Trie): void {
  trie.hashShift = clz(2 * trie.nodeCount);
  memory.fill(trie.slots, 0, 4 << (32 - trie.hashShift));
  for (let node = ROOT_COUNT; node < trie.nodeCount; node++)
    store<i32>(findSlot(trie, getNode(trie, node).parent, getNode(trie, node).symbol), node);
}

export function getChild(trie: Trie, parent: i32, symbol: i32): i32 {
  if (parent == NO_NODE) return NO_NODE;
  const slot = findSlot(trie, parent, symbol);
  if (load<i32>(slot)) return load<i32>(slot);
  if (trie.nodeCount >= trie.maxNodeCount) return NO_NODE;
  const child = trie.nodeCount++;
  const node = getNode(trie, child);
  node.parent = parent;
  node.symbol = symbol;
  node.tag = 0;
  store<i32>(slot, child);
  if (<u32>clz(2 * trie.nodeCount) < trie.hashShift) rehash(trie);
  return child;
}
