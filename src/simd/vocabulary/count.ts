// Counts the texts that have each n-gram, and keeps a list of each text's n-grams, so that no text is scanned twice.
// An item of a list is a node, or the complement of a cached token's offset, which stands for all its character n-grams.
import { loadAt, storeAt } from '../lanes';
import { appendWord, scanCharacters, scanTokens, scanWords } from '../ngrams';
import { getNode, Trie, TrieNode } from '../trie';

/** With its two spaces. A longer token seldom repeats. */
const MAX_CACHED_LENGTH = 32;

/** Its tag identifies the last text that had the n-gram. While that is 0, these fields are undefined. */
@unmanaged
class CountedNode extends TrieNode {
  textCount: i32;
  /** The total weight of those texts. */
  frequency: f64;
}

export function getCountedNode(trie: Trie, node: i32): CountedNode {
  return changetype<CountedNode>(getNode(trie, node));
}

/** It is followed by its characters, the nodes of its words, and those of its character n-grams. */
@unmanaged
export class CachedToken {
  lastText: i32;
  length: i32;
  /** The addresses of its first n-gram, and after its last. The next token begins at `end`. */
  ngrams: usize;
  ngramsEnd: usize;
  end: usize;

  get characters(): usize {
    return changetype<usize>(this) + offsetof<CachedToken>();
  }

  visitWord(trie: Trie, word: i32): void {
    this.visit(trie, word);
  }

  visit(_trie: Trie, node: i32): void {
    store<i32>(this.end, node);
    this.end += 4;
  }
}

/** The most bytes of one token: for each character, itself, a word and 8 n-grams. */
export function getMaxTokenBytes(): i32 {
  return offsetof<CachedToken>() + 4 * 10 * MAX_CACHED_LENGTH;
}

function isSameToken(cached: CachedToken, token: usize, length: i32): bool {
  let difference = cached.length ^ length;
  for (let index = 1; index < length - 1 && !difference; index++)
    difference = loadAt<i32>(cached.characters, index) ^ loadAt<i32>(token, index);
  return !difference;
}

/** It matches `createCorpusState` in preprocessing/text/count-ngrams.ts. */
@unmanaged
export class CorpusState {
  /** A hash table of 2^(32 − hashShift) addresses of cached tokens. */
  tokenSlots: usize;
  hashShift: u32;
  /** The cached tokens lie from the first address up to the second. No more begin from the third on. */
  tokens: usize;
  tokensEnd: usize;
  tokensLimit: usize;
  /** The current text: the end of its list, its number from 1, and its weight. */
  listEnd: usize;
  text: i32;
  weight: f64;

  /** Null if the token is too long, or new and without room. */
  findToken(trie: Trie, token: usize, length: i32): CachedToken | null {
    if (length > MAX_CACHED_LENGTH) return null;
    let hash: u32 = 0;
    for (let index = 1; index < length - 1; index++)
      hash = (rotl(hash, 5) ^ loadAt<u32>(token, index)) * 0x9e3779b1;
    for (; loadAt<usize>(this.tokenSlots, hash >>> this.hashShift); hash += 1 << this.hashShift) {
      const cached = changetype<CachedToken>(loadAt<usize>(this.tokenSlots, hash >>> this.hashShift));
      if (isSameToken(cached, token, length)) return cached;
    }
    if (this.tokensEnd >= this.tokensLimit) return null;
    storeAt<usize>(this.tokenSlots, hash >>> this.hashShift, this.tokensEnd);
    const added = changetype<CachedToken>(this.tokensEnd);
    added.lastText = 0;
    added.length = length;
    added.end = added.characters;
    for (let index = 0; index < length; index++) added.visit(trie, loadAt<i32>(token, index));
    scanWords<CachedToken>(trie, token, length, added);
    added.ngrams = added.end;
    scanCharacters<CachedToken>(trie, token, length, added);
    added.ngramsEnd = this.tokensEnd = added.end;
    return added;
  }

  visitToken(trie: Trie, token: usize, length: i32): void {
    const cached = this.findToken(trie, token, length);
    if (!cached) {
      scanWords<CorpusState>(trie, token, length, this);
      return scanCharacters<CorpusState>(trie, token, length, this);
    }
    for (let word = cached.characters + 4 * <usize>length; word < cached.ngrams; word += 4)
      this.visitWord(trie, load<i32>(word));
    if (cached.ngrams == cached.end) return;
    this.append(~(<i32>(changetype<usize>(cached) - this.tokens)));
    if (cached.lastText == this.text) return;
    cached.lastText = this.text;
    for (let ngram = cached.ngrams; ngram < cached.end; ngram += 4)
      this.count(getCountedNode(trie, load<i32>(ngram)));
  }

  visitWord(trie: Trie, word: i32): void {
    appendWord<CorpusState>(trie, word, this);
  }

  visit(trie: Trie, node: i32): void {
    this.append(node);
    this.count(getCountedNode(trie, node));
  }

  append(item: i32): void {
    store<i32>(this.listEnd, item);
    this.listEnd += 4;
  }

  /** Without branches, which would be mispredicted. */
  count(node: CountedNode): void {
    const isNew = i32(node.tag != this.text);
    const mask = -i32(node.tag != 0);
    node.textCount = (node.textCount & mask) + isNew;
    node.frequency = reinterpret<f64>(reinterpret<i64>(node.frequency) & mask) + this.weight * isNew;
    node.tag = this.text;
  }
}

/** Counts a text, and writes its list at `list`. Returns the address after it. */
export function countText(
  trie: Trie,
  state: CorpusState,
  text: usize,
  length: i32,
  weight: f64,
  list: usize,
): usize {
  state.text++;
  state.weight = weight;
  state.listEnd = list;
  scanTokens<CorpusState>(trie, text, length, state);
  return state.listEnd;
}
