// Prepares texts and tries for the loops of src/simd/ngrams.ts, which split a text into word and character n-grams.
import type { WasmArena } from '../../runtime/wasm-arena.ts';
import { ALPHANUMERIC, CLASS_BITS, MARK, ROOT_COUNT, SEPARATOR, SYMBOL, UNSPACED } from '../../simd/codes.ts';
import { createLazyRegExp } from '../lazy-regexp.ts';

/** The least and the greatest length. */
export type NgramRange = readonly [min: number, max: number];

/** A kind of n-gram that is absent is not used. */
export interface NgramRanges {
  readonly wordNgrams?: NgramRange;
  readonly characterNgrams?: NgramRange;
}

export const MAX_NGRAM_LENGTH = 8;
const [APOSTROPHE, TYPOGRAPHIC_APOSTROPHE] = [0x27, 0x2019];

/** The scripts that put no spaces between words. Each of their characters is a word. */
export const UNSPACED_LETTER = String.raw`(?=\p{L})[\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]`;

/**
 * A code point has the class of the first pattern that it matches. A Unicode property takes milliseconds to compile, so
 * the first three patterns cover normalized Latin text without one. A lone surrogate is a symbol.
 */
const CLASS_PATTERNS = (
  [
    [SEPARATOR, String.raw`[\s\0-\x1f\x7f-\x9f\u200b]`],
    [ALPHANUMERIC, String.raw`[\da-zß-öø-ɏ]`],
    [SYMBOL, '[!-~¡-¬®-¿÷‐-‧€]'],
    [MARK, String.raw`[\p{M}\p{Cf}]`],
    [UNSPACED, UNSPACED_LETTER],
    [ALPHANUMERIC, String.raw`[\p{L}\p{N}]`],
  ] as const
).map(([code, source]) => [code, createLazyRegExp(source)] as const);

/** For each code point, its class, or 0 until it is first seen. */
let classes: Uint8Array | undefined;

function classify(codePoint: number): number {
  const character = String.fromCodePoint(codePoint);
  return CLASS_PATTERNS.find(([, getPattern]) => getPattern().test(character))?.[0] ?? SYMBOL;
}

/** Returns the count of characters, which may be less than the length of `text`. */
export function writeCharacters(text: string, characters: Int32Array): number {
  const classTable = (classes ??= new Uint8Array(0x110000));
  let count = 0;
  for (let index = 0; index < text.length; index++) {
    let codePoint = text.codePointAt(index) as number;
    index += +(codePoint > 0xffff);
    codePoint = codePoint === TYPOGRAPHIC_APOSTROPHE ? APOSTROPHE : codePoint;
    characters[count++] = (codePoint << CLASS_BITS) | (classTable[codePoint] ||= classify(codePoint));
  }
  return count;
}

/** As `scanTokens` takes it. */
export function normalizeText(text: string): string {
  return ` ${text} `.normalize('NFKC').toLowerCase();
}

/** The indices of some fields of `Trie` in src/simd/trie.ts. */
export const TRIE_FIELDS = { nodeCount: 0, maxNodeCount: 1, nodes: 2, slots: 3 } as const;

/** The address of a hash table that is at most half full with `nodeCount` nodes. */
export function reserveSlots(arena: WasmArena, nodeCount: number): number {
  return arena.reserve(4 * 2 ** (32 - Math.clz32(2 * nodeCount)));
}

/** A `Trie`, which `rehash` must initialize. Only the pages that it comes to use become resident. */
export function createTrie(
  arena: WasmArena,
  { wordNgrams = [0, 0], characterNgrams = [0, 0] }: NgramRanges,
  maxNodeCount: number,
  nodeBytes: number,
): Uint32Array {
  const wordSuffixes = arena.reserve(4 * (MAX_NGRAM_LENGTH + 1));
  const trie = arena.copy(Uint32Array, [
    ROOT_COUNT,
    maxNodeCount,
    0,
    0,
    0,
    nodeBytes,
    ...wordNgrams,
    ...characterNgrams,
    wordSuffixes,
  ]);
  trie[TRIE_FIELDS.nodes] = arena.reserve(nodeBytes * maxNodeCount);
  trie[TRIE_FIELDS.slots] = reserveSlots(arena, maxNodeCount);
  return trie;
}
