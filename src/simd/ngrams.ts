// Splits a text into word and character n-grams. docs/text.md gives the rules, which saved models depend on.
// N-grams that the trie lacks, and cannot add, are skipped.
import { ALPHANUMERIC, CHARACTER_ROOT, CLASS_BITS, MARK, SEPARATOR, SYMBOL, WORD_ROOT } from './codes';
import { loadAt, storeAt } from './lanes';
import { getChild, NO_NODE, Trie } from './trie';

/** In code points. A longer word is identified by its start. */
const MAX_WORD_LENGTH = 32;
export const SPACE = (0x20 << CLASS_BITS) | SEPARATOR;
const APOSTROPHE = (0x27 << CLASS_BITS) | SYMBOL;

function getClass(character: i32): i32 {
  return character & ((1 << CLASS_BITS) - 1);
}

/** A word is a run of letters and digits, a run of one symbol, or one unspaced letter, with their marks. */
function findWordEnd(text: usize, start: i32): i32 {
  const first = loadAt<i32>(text, start);
  let end = start;
  for (let isInWord = true; isInWord;) {
    const next = loadAt<i32>(text, ++end);
    const isSameRun =
      getClass(first) == ALPHANUMERIC
        ? getClass(next) == ALPHANUMERIC ||
          (next == APOSTROPHE && getClass(loadAt<i32>(text, end + 1)) == ALPHANUMERIC)
        : getClass(first) == SYMBOL && next == first;
    isInWord = isSameRun || getClass(next) == MARK;
  }
  return end;
}

/** Calls `visitor.visitWord(trie, node)` for each word of a token. The node may be `NO_NODE`. */
export function scanWords<Visitor>(trie: Trie, token: usize, length: i32, visitor: Visitor): void {
  for (let start = 1; start < length - 1 && trie.maxWords;) {
    const end = findWordEnd(token, start);
    let word = WORD_ROOT;
    for (let index = start; index < min(end, start + MAX_WORD_LENGTH); index++)
      word = getChild(trie, word, loadAt<i32>(token, index));
    visitor.visitWord(trie, word);
    start = end;
  }
}

/** Calls `visitor.visit(trie, node)` for each word n-gram that ends with the text's next word. */
export function appendWord<Visitor>(trie: Trie, word: i32, visitor: Visitor): void {
  const suffixes = trie.wordSuffixes;
  for (let n = trie.maxWords; n >= 1; n--) {
    const node = n > 1 && word != NO_NODE ? getChild(trie, loadAt<i32>(suffixes, n - 1), ~word) : word;
    storeAt<i32>(suffixes, n, node);
    if (n >= trie.minWords && node != NO_NODE) visitor.visit(trie, node);
  }
}

/** Calls `visitor.visit(trie, node)` for each character n-gram of a token, which may include its spaces. */
export function scanCharacters<Visitor>(trie: Trie, token: usize, length: i32, visitor: Visitor): void {
  for (let start = 0; start < length - 1; start++) {
    for (let n = 1, node = CHARACTER_ROOT; n <= min(trie.maxCharacters, length - start); n++) {
      node = getChild(trie, node, loadAt<i32>(token, start + n - 1));
      if (node == NO_NODE) break;
      if (n >= trie.minCharacters) visitor.visit(trie, node);
    }
  }
}

/**
 * Calls `visitor.visitToken(trie, token, length)` for each token: a run of characters between separators, with a space at
 * each end. The text must begin and end with a separator, and those become spaces.
 */
export function scanTokens<Visitor>(trie: Trie, text: usize, length: i32, visitor: Visitor): void {
  memory.fill(trie.wordSuffixes, 0xff, 4 * trie.maxWords);
  for (let index = 0, start = 0; index < length; index++) {
    if (getClass(loadAt<i32>(text, index)) != SEPARATOR) continue;
    storeAt<i32>(text, index, SPACE);
    if (index > start + 1) visitor.visitToken(trie, text + 4 * <usize>start, index - start + 1);
    start = index;
  }
}
