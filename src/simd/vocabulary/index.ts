// The loops of preprocessing/text/fit-vocabulary.ts.
export { rehash } from '../trie';
export { countText, getMaxTokenBytes } from './count';
export { encodeRows, mapTokenNgrams } from './rows';
export { countKeysUpTo, listKeys, writeTerms } from './terms';
