// Learns the terms of a text column and their inverse document frequencies, and encodes its texts.
import { checkLimit } from '../../core/limits.ts';
import { type SparseMatrix, sum } from '../../core/matrix.ts';
import type { CooperativeScheduler } from '../../core/scheduler.ts';
import { withArena } from '../../runtime/arena-pool.ts';
import { CHARACTER_ROOT, WORD_ROOT } from '../../simd/codes.ts';
import { type Corpus, countNgrams, type NgramCounts } from './count-ngrams.ts';
import { MAX_NGRAM_LENGTH, type NgramRanges, TRIE_FIELDS } from './scanner.ts';
import { countTerms, createTermCounter, type Vocabulary } from './vectorizer.ts';

/** The terms that are formatted at a time, and the most code units of one with its line feed. */
const BLOCK_TERMS = 128;
const MAX_TERM_LENGTH = MAX_NGRAM_LENGTH * 65;
/** The entries that are encoded at a time. */
const BLOCK_ENTRIES = 8192;

export interface VocabularyLimits {
  readonly maxSize: number;
  /** A term is dropped if the texts that have it weigh no more than this. */
  readonly maxDroppedFrequency: number;
}

/**
 * The keys of the n-grams to keep, ascending, and the count of all n-grams. Those tied at `maxSize` are dropped together,
 * unless few others would be left.
 */
function selectKeys(
  { arena, loops, trie }: NgramCounts,
  { maxSize, maxDroppedFrequency }: VocabularyLimits,
): { keys: Float64Array; foundCount: number } {
  const totals = arena.allocate(Float64Array, 2);
  // The hash table is no longer needed, and has room for a key for each node.
  const address = trie[TRIE_FIELDS.slots];
  loops.listKeys(trie.byteOffset, maxDroppedFrequency, address, totals.byteOffset);
  const [keyCount, foundCount] = totals;
  const keys = new Float64Array(totals.buffer, address, keyCount).sort();
  if (keyCount <= maxSize) return { keys, foundCount };
  const untiedCount = keyCount - loops.countKeysUpTo(address, keyCount, keys[keyCount - maxSize - 1]);
  return { keys: keys.subarray(keyCount - (untiedCount < maxSize / 4 ? maxSize : untiedCount)), foundCount };
}

/** The most frequent terms of each kind come first. `entryCount` is that of the encoded texts. */
function formatTerms(
  { arena, loops, trie }: NgramCounts,
  keys: Float64Array,
  totalWeight: number,
): Omit<Vocabulary, keyof NgramRanges> & { entryCount: number } {
  const text = arena.allocate(Uint16Array, BLOCK_TERMS * MAX_TERM_LENGTH);
  const runs = arena.allocate(Float64Array, 2 * BLOCK_TERMS);
  const totals = arena.allocate(Float64Array, 4).fill(0);
  const outputs = [text.byteOffset, runs.byteOffset, totals.byteOffset] as const;
  const idfRuns: [termCount: number, idf: number][] = [];
  const formatKind = (root: number): string[] => {
    let lines = '';
    for (let to = keys.length; to > 0; to -= BLOCK_TERMS) {
      loops.writeTerms(trie.byteOffset, keys.byteOffset, Math.max(0, to - BLOCK_TERMS), to, root, ...outputs);
      const [textLength, runCount] = totals;
      lines += Reflect.apply(String.fromCharCode, undefined, text.subarray(0, textLength));
      for (let run = 0; run < runCount; run++) {
        // Without smoothing, so that only the ratios of the weights matter.
        const idf = Math.fround(1 + Math.log(totalWeight / runs[2 * run + 1]));
        const last = idfRuns.at(-1);
        if (last?.[1] === idf) last[0] += runs[2 * run];
        else idfRuns.push([runs[2 * run], idf]);
      }
    }
    return lines.split('\n').slice(0, -1);
  };
  const wordTerms = formatKind(WORD_ROOT);
  const characterTerms = formatKind(CHARACTER_ROOT);
  return { wordTerms, characterTerms, idfRuns, entryCount: totals[3] };
}

/** The rows that `appendText` would give. */
async function encodeLists(
  { arena, loops, trie, state, lists }: NgramCounts,
  vocabulary: Vocabulary,
  entryCount: number,
  scheduler: CooperativeScheduler,
): Promise<SparseMatrix> {
  checkLimit('values', entryCount, 'The encoded rows have at least');
  const [rows, columns] = [lists.length / 2, countTerms(vocabulary)];
  const [indices, values] = [new Int32Array(entryCount), new Float64Array(entryCount)];
  const offsets = arena.allocate(Int32Array, rows + 1).fill(0, 0, 1);
  const blockIndices = arena.allocate(Int32Array, BLOCK_ENTRIES + columns);
  const blockValues = arena.allocate(Float64Array, BLOCK_ENTRIES + columns);
  const inputs = [trie.byteOffset, state, createTermCounter(arena, vocabulary), lists.byteOffset] as const;
  const outputs = [offsets.byteOffset, blockIndices.byteOffset, blockValues.byteOffset] as const;
  loops.mapTokenNgrams(trie.byteOffset, state);
  for (let from = 0, to; from < rows; from = to) {
    to = loops.encodeRows(from, rows, ...inputs, BLOCK_ENTRIES, ...outputs);
    indices.set(blockIndices.subarray(0, offsets[to] - offsets[from]), offsets[from]);
    values.set(blockValues.subarray(0, offsets[to] - offsets[from]), offsets[from]);
    if (scheduler.isYieldDue) await scheduler.yieldIfDue();
  }
  return { values, rows, columns, indices, offsets: offsets.slice() };
}

/** `foundCount` includes the terms that `limits` exclude. */
export function fitVocabulary(
  corpus: Corpus,
  ranges: NgramRanges,
  limits: VocabularyLimits,
): Promise<{ vocabulary: Vocabulary; foundCount: number; encodedTexts: SparseMatrix }> {
  const { texts, weights, scheduler } = corpus;
  return withArena(async (arena) => {
    const counts = await countNgrams(arena, corpus, ranges);
    const { keys, foundCount } = selectKeys(counts, limits);
    await scheduler.yieldIfDue();
    const { entryCount, ...terms } = formatTerms(counts, keys, weights ? sum(weights) : texts.length);
    const vocabulary = { ...ranges, ...terms };
    return {
      vocabulary,
      foundCount,
      encodedTexts: await encodeLists(counts, vocabulary, entryCount, scheduler),
    };
  }, scheduler);
}
