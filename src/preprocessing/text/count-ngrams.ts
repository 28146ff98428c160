// Scans a corpus once, for the frequencies of its n-grams and for each text's list of them.
import type { CooperativeScheduler } from '../../core/scheduler.ts';
import type { WasmArena } from '../../runtime/wasm-arena.ts';
import { binary, type Loops } from '../../simd/generated/vocabulary.ts';
import { createTrie, type NgramRanges, normalizeText, writeCharacters } from './scanner.ts';

/** Bounds the trie to about 270 MB. An n-gram that first occurs after that is rare, and is skipped. */
const MAX_NODE_COUNT = 2 ** 23 - 1;
/** Room for the n-grams that normalization adds, as when it makes 18 characters of U+FDFA. */
const EXPANSION_NODE_COUNT = 2 ** 16;
/** Of a `CountedNode` in src/simd/vocabulary/count.ts. */
const NODE_BYTES = 24;
/** The token cache has a slot for so many characters of the corpus, up to a limit. */
const TOKEN_SLOTS = { characters: 2, max: 2 ** 20 };
/** A token takes at least 32 bytes, and usually about 150, so at most three quarters of the slots are used. */
const TOKEN_BYTES_PER_SLOT = 24;
/** The lists of the texts are allocated in blocks of at least this size. */
const LIST_BLOCK_BYTES = 2 ** 20;
/** A prime above the row limit. Texts are visited in this stride, so that sorted rows fill the trie evenly. */
const ROW_STRIDE = 100_000_007;
/** The cost of one character, in the scheduler's units. */
const CHARACTER_COST = 10;

export interface Corpus {
  readonly texts: readonly string[];
  /** One for each text. */
  readonly weights?: ArrayLike<number>;
  readonly scheduler: CooperativeScheduler;
}

/** The n-grams of a corpus, in an arena. */
export interface NgramCounts {
  readonly arena: WasmArena;
  readonly loops: Loops;
  readonly trie: Uint32Array;
  /** The address of a `CorpusState`. */
  readonly state: number;
  /** For each text, the address of its list and the address after it. */
  readonly lists: Uint32Array;
}

function createCorpusState(arena: WasmArena, loops: Loops, totalLength: number): number {
  const hashShift = Math.clz32(Math.min(TOKEN_SLOTS.max - 1, 1 + totalLength / TOKEN_SLOTS.characters));
  const slots = arena.allocate(Uint32Array, 2 ** (32 - hashShift)).fill(0);
  const tokenBytes = TOKEN_BYTES_PER_SLOT * slots.length;
  const tokens = arena.reserve(tokenBytes + loops.getMaxTokenBytes());
  const state = arena.allocate(Uint32Array, 10).fill(0);
  state.set([slots.byteOffset, hashShift, tokens, tokens, tokens + tokenBytes]);
  return state.byteOffset;
}

export async function countNgrams(
  arena: WasmArena,
  { texts, weights, scheduler }: Corpus,
  ranges: NgramRanges,
): Promise<NgramCounts> {
  const loops = arena.getLoops(binary);
  const totalLength = texts.reduce((length, text) => length + text.length + 2, 0);
  // Each character adds at most one node, and one item of a list, for each length of n-gram.
  const ngramsPerCharacter = (ranges.wordNgrams?.[1] ?? 0) + (ranges.characterNgrams?.[1] ?? 0);
  const maxNodeCount = Math.min(MAX_NODE_COUNT, EXPANSION_NODE_COUNT + ngramsPerCharacter * totalLength);
  const trie = createTrie(arena, ranges, maxNodeCount, NODE_BYTES);
  const state = createCorpusState(arena, loops, totalLength);
  const lists = arena.allocate(Uint32Array, 2 * texts.length);
  let characters = new Int32Array(0);
  let [list, blockEnd] = [0, 0];
  loops.rehash(trie.byteOffset);
  const countText = (row: number): void => {
    const text = normalizeText(texts[row]);
    if (characters.length < text.length) characters = arena.allocate(Int32Array, 2 * text.length);
    const maxListBytes = 4 * ngramsPerCharacter * text.length;
    if (list + maxListBytes > blockEnd) {
      // The unused end of the last block is taken again, unless `characters` has moved above it.
      if (blockEnd === arena.top) arena.freeFrom(64 * Math.ceil(list / 64));
      list = arena.reserve(LIST_BLOCK_BYTES + maxListBytes);
      blockEnd = arena.top;
    }
    const length = writeCharacters(text, characters);
    lists[2 * row] = list;
    list =
      loops.countText(
        trie.byteOffset,
        state,
        characters.byteOffset,
        length,
        weights ? weights[row] : 1,
        list,
      ) >>> 0;
    lists[2 * row + 1] = list;
  };
  await scheduler.forEachRange(texts.length, (CHARACTER_COST * totalLength) / texts.length, (from, to) => {
    for (let index = from; index < to; index++) countText((index * ROW_STRIDE) % texts.length);
  });
  return { arena, loops, trie, state, lists };
}
