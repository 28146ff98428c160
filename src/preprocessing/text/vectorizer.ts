// Encodes texts as tf-idf rows.
import { getResident, getSyncArena } from '../../runtime/sync-arena.ts';
import type { WasmArena } from '../../runtime/wasm-arena.ts';
import { ROOT_COUNT } from '../../simd/codes.ts';
import { binary, type Loops } from '../../simd/generated/text.ts';
import type { MatrixBuilder } from '../matrix-builder.ts';
import {
  createTrie,
  MAX_NGRAM_LENGTH,
  type NgramRanges,
  normalizeText,
  reserveSlots,
  TRIE_FIELDS,
  writeCharacters,
} from './scanner.ts';

/** Of a `TrieNode` in src/simd/trie.ts. */
const NODE_BYTES = 12;

/** The encoded columns are `wordTerms`, then `characterTerms`. */
export interface Vocabulary extends NgramRanges {
  /** The words of an n-gram are joined by spaces. */
  readonly wordTerms: readonly string[];
  readonly characterTerms: readonly string[];
  /** The terms' inverse document frequencies, run-length encoded. */
  readonly idfRuns: readonly (readonly [termCount: number, idf: number])[];
}

export const EMPTY_VOCABULARY: Vocabulary = { wordTerms: [], characterTerms: [], idfRuns: [] };

export function countTerms({ wordTerms, characterTerms }: Vocabulary): number {
  return wordTerms.length + characterTerms.length;
}

/** A vocabulary in the sync arena, as the addresses of a `Trie` and a `TermCounter`. */
interface ResidentVocabulary {
  readonly loops: Loops;
  readonly trie: number;
  readonly counter: number;
}

/** The address of a `TermCounter` of src/simd/tf-idf.ts. */
export function createTermCounter(arena: WasmArena, vocabulary: Vocabulary): number {
  const termCount = countTerms(vocabulary);
  const idf = arena.allocate(Float64Array, termCount);
  let start = 0;
  for (const [runLength, value] of vocabulary.idfRuns) idf.fill(value, start, (start += runLength));
  const zeros = [0, 5, 10].map(
    (shift) => arena.allocate(Int32Array, (termCount >> shift) + 1).fill(0).byteOffset,
  );
  return arena.copy(Uint32Array, [termCount, vocabulary.wordTerms.length, idf.byteOffset, ...zeros])
    .byteOffset;
}

function layOutVocabulary(arena: WasmArena, vocabulary: Vocabulary): ResidentVocabulary {
  const { wordTerms, characterTerms } = vocabulary;
  const loops = arena.getLoops(binary);
  const counter = createTermCounter(arena, vocabulary);
  const text = `${wordTerms.concat(characterTerms).join('\n')}\n`;
  // Each character adds at most one node.
  const trie = createTrie(arena, vocabulary, text.length + ROOT_COUNT, NODE_BYTES);
  const characters = arena.allocate(Int32Array, text.length);
  writeCharacters(text, characters);
  loops.rehash(trie.byteOffset);
  loops.addTerms(trie.byteOffset, counter, characters.byteOffset);
  // The table moves down, over the room of the nodes that were not needed.
  const nodeCount = (trie[TRIE_FIELDS.maxNodeCount] = trie[TRIE_FIELDS.nodeCount]);
  arena.freeFrom(trie[TRIE_FIELDS.nodes]);
  arena.reserve(NODE_BYTES * nodeCount);
  trie[TRIE_FIELDS.slots] = reserveSlots(arena, nodeCount);
  loops.rehash(trie.byteOffset);
  return { loops, trie: trie.byteOffset, counter };
}

/**
 * Appends a text's values to the current row of a sparse matrix, whose column `offset` is the first term. A term that
 * occurs c times has the value (1 + ln c)·idf. The word terms have length 1, and so do the others.
 */
export function appendText(
  vocabulary: Vocabulary,
  text: string,
  builder: MatrixBuilder,
  offset: number,
): void {
  const arena = getSyncArena();
  const { loops, trie, counter } = getResident(arena, vocabulary, layOutVocabulary);
  const { top } = arena;
  const normalized = normalizeText(text);
  const characters = arena.allocate(Int32Array, normalized.length);
  const length = writeCharacters(normalized, characters);
  const maxCount = Math.min(countTerms(vocabulary), 2 * MAX_NGRAM_LENGTH * length);
  const indices = arena.allocate(Int32Array, maxCount);
  const values = arena.allocate(Float64Array, maxCount);
  const count = loops.encodeText(
    trie,
    counter,
    characters.byteOffset,
    length,
    offset,
    indices.byteOffset,
    values.byteOffset,
  );
  arena.freeFrom(top);
  builder.appendEntries(indices.subarray(0, count), values.subarray(0, count));
}
