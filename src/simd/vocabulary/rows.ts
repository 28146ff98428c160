// Encodes the lists of count.ts, once terms.ts has numbered the terms.
import { loadAt, storeAt } from '../lanes';
import { addTerm, TermCounter, writeRow } from '../tf-idf';
import { getNode, Trie } from '../trie';
import { CachedToken, CorpusState } from './count';

/** Replaces the n-grams of each cached token by their terms, without those that were dropped. */
export function mapTokenNgrams(trie: Trie, state: CorpusState): void {
  for (
    let address = state.tokens;
    address < state.tokensEnd;
    address = changetype<CachedToken>(address).end
  ) {
    const token = changetype<CachedToken>(address);
    token.ngramsEnd = token.ngrams;
    for (let ngram = token.ngrams; ngram < token.end; ngram += 4) {
      const tag = getNode(trie, load<i32>(ngram)).tag;
      store<i32>(token.ngramsEnd, tag - 1);
      token.ngramsEnd += 4 * <usize>(tag != 0);
    }
  }
}

/**
 * Encodes the rows from `from` on, until they have `minEntryCount` entries or reach `to`, and returns the next row. `lists`
 * has each row's first and last address. offsets[row + 1] continues from offsets[row], but the entries begin at 0.
 */
export function encodeRows(
  from: i32,
  to: i32,
  trie: Trie,
  state: CorpusState,
  counter: TermCounter,
  lists: usize,
  minEntryCount: i32,
  offsets: usize,
  indices: usize,
  values: usize,
): i32 {
  let row = from;
  for (let entryCount = 0; row < to && entryCount < minEntryCount; row++) {
    for (
      let address = loadAt<usize>(lists, 2 * row);
      address < loadAt<usize>(lists, 2 * row + 1);
      address += 4
    ) {
      const item = load<i32>(address);
      if (item >= 0) {
        if (getNode(trie, item).tag) addTerm(counter, getNode(trie, item).tag - 1);
        continue;
      }
      const token = changetype<CachedToken>(state.tokens + ~item);
      for (let term = token.ngrams; term < token.ngramsEnd; term += 4) addTerm(counter, load<i32>(term));
    }
    const count = writeRow(counter, 0, indices + 4 * <usize>entryCount, values + 8 * <usize>entryCount);
    storeAt<i32>(offsets, row + 1, loadAt<i32>(offsets, row) + count);
    entryCount += count;
  }
  return row;
}
