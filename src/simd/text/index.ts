// The loops of preprocessing/text/vectorizer.ts. A node's tag is 1 + the index of its term.
import { CHARACTER_ROOT, CLASS_BITS, WORD_ROOT } from '../codes';
import { appendWord, scanCharacters, scanTokens, scanWords, SPACE } from '../ngrams';
import { addTerm, TermCounter, writeRow } from '../tf-idf';
import { getChild, getNode, Trie } from '../trie';

export { rehash } from '../trie';

@unmanaged
class TextEncoder extends TermCounter {
  visitToken(trie: Trie, token: usize, length: i32): void {
    scanWords<TextEncoder>(trie, token, length, this);
    scanCharacters<TextEncoder>(trie, token, length, this);
  }

  visitWord(trie: Trie, word: i32): void {
    appendWord<TextEncoder>(trie, word, this);
  }

  visit(trie: Trie, node: i32): void {
    if (getNode(trie, node).tag) addTerm(this, getNode(trie, node).tag - 1);
  }
}

/** Adds the terms of `text`, each of which ends with a line feed. The words of a word term are joined by spaces. */
export function addTerms(trie: Trie, counter: TermCounter, text: usize): void {
  for (let term = 0; term < counter.termCount; term++) {
    const isWordTerm = term < counter.wordTermCount;
    // The node of the words so far, or 0, and that of the current word.
    let words = 0;
    for (let node = isWordTerm ? WORD_ROOT : CHARACTER_ROOT, isEnd = false; !isEnd; text += 4) {
      const character = load<i32>(text);
      isEnd = character >> CLASS_BITS == 10;
      if (isEnd || (isWordTerm && character == SPACE)) {
        words = words ? getChild(trie, words, ~node) : node;
        node = WORD_ROOT;
      } else node = getChild(trie, node, character);
    }
    getNode(trie, words).tag = term + 1;
  }
}

/** `writeRow` for a text. */
export function encodeText(
  trie: Trie,
  encoder: TextEncoder,
  text: usize,
  length: i32,
  offset: i32,
  indices: usize,
  values: usize,
): i32 {
  scanTokens<TextEncoder>(trie, text, length, encoder);
  return writeRow(encoder, offset, indices, values);
}
