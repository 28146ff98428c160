import {
  formatCount,
  formatCountOf,
  formatOption,
  formatValue,
  InputError,
  message,
  option,
} from '../../../core/errors.ts';
import type { Corpus } from '../../text/count-ngrams.ts';
import { fitVocabulary } from '../../text/fit-vocabulary.ts';
import type { NgramRange, NgramRanges } from '../../text/scanner.ts';
import { countTerms, EMPTY_VOCABULARY } from '../../text/vectorizer.ts';
import { getText } from '../encoders/text.ts';
import { createFeature } from '../scalar-values.ts';
import { readColumnValues } from '../values.ts';
import type { BlockFitter, FitContext } from './column-fitter.ts';

const DEFAULT_WORD_NGRAMS = [1, 2] as const;
/** A short text has few terms, so it needs those that many texts share. */
const DEFAULT_CHARACTER_NGRAMS = { short: [2, 4], long: [3, 5] } as const;
const DEFAULT_VOCABULARY_SIZE = 200_000;
/** The mean length from which texts are long. */
const MIN_LONG_LENGTH = 300;
/** Among this many long texts, the terms that only one has dilute the others. */
const MIN_PRUNED_TEXT_COUNT = 100;
/** Training holds a few copies of the encoded rows. Above this many entries, the default is words alone. */
const MAX_DEFAULT_ENTRY_COUNT = 50_000_000;

/** A text has about 2.5 distinct default terms for each character, and fewer once its terms repeat. */
function estimateTermCount(length: number): number {
  return (2.5 * length) / (1 + length / 3000);
}

interface CorpusProfile {
  /** An estimate, for the default n-grams. */
  readonly entryCount: number;
  readonly hasLongTexts: boolean;
  readonly minWeight: number;
}

function profileCorpus({ texts, weights }: Corpus): CorpusProfile {
  let [entryCount, weightedLength, totalWeight, minWeight] = [0, 0, 0, Infinity];
  texts.forEach(({ length }, row) => {
    const weight = weights?.[row] ?? 1;
    entryCount += estimateTermCount(length);
    weightedLength += weight * length;
    totalWeight += weight;
    minWeight = Math.min(minWeight, weight);
  });
  return { entryCount, hasLongTexts: weightedLength >= MIN_LONG_LENGTH * totalWeight, minWeight };
}

function chooseDefaultRanges({ wordNgrams, pinned }: FitContext, profile: CorpusProfile): NgramRanges {
  if (pinned?.kind === 'text') return pinned;
  if (profile.entryCount > MAX_DEFAULT_ENTRY_COUNT && wordNgrams !== 'none')
    return { wordNgrams: DEFAULT_WORD_NGRAMS };
  return {
    wordNgrams: DEFAULT_WORD_NGRAMS,
    characterNgrams: DEFAULT_CHARACTER_NGRAMS[profile.hasLongTexts ? 'long' : 'short'],
  };
}

function chooseRanges(context: FitContext, profile: CorpusProfile): NgramRanges {
  const defaults = chooseDefaultRanges(context, profile);
  const entries = (['wordNgrams', 'characterNgrams'] as const).flatMap((name) => {
    const range = context[name] ?? defaults[name] ?? 'none';
    return range === 'none' ? [] : [[name, [...range]]];
  });
  if (entries.length > 0) return Object.fromEntries(entries) as NgramRanges;
  throw new InputError(
    message`${option('wordNgrams', 'none')} and ${option('characterNgrams', 'none')} leave no terms. Give one a range.`,
    { code: 'conflicting-options' },
  );
}

function formatTerms(count: number, unit: string, range?: NgramRange): string[] {
  return range ? [formatCountOf(count, `${unit} ${[...new Set(range)].join('–')}-gram`)] : [];
}

export const fitText: BlockFitter = async (context, scheduler) => {
  const { table, column, weights, maxVocabularySize } = context;
  const name = formatValue(column.name);
  const unfitted = { ...createFeature(column.name, 'text'), fill: 0, ...EMPTY_VOCABULARY };
  const optional = readColumnValues(unfitted, table, column).includes(NaN);
  const corpus = {
    texts: Array.from({ length: table.rows }, (_, row) => getText(column, row)),
    weights,
    scheduler,
  };
  const profile = profileCorpus(corpus);
  const ranges = chooseRanges(context, profile);
  const dropsUniqueTerms = !maxVocabularySize && profile.hasLongTexts && table.rows >= MIN_PRUNED_TEXT_COUNT;
  const { vocabulary, foundCount, encodedTexts } = await fitVocabulary(corpus, ranges, {
    maxSize: maxVocabularySize ?? DEFAULT_VOCABULARY_SIZE,
    maxDroppedFrequency: dropsUniqueTerms ? profile.minWeight : 0,
  });
  const termCount = countTerms(vocabulary);
  if (termCount === 0) return { notices: [`Left out column ${name}, whose texts have no n-grams.`] };

  const terms = [
    ...formatTerms(vocabulary.wordTerms.length, 'word', ranges.wordNgrams),
    ...formatTerms(vocabulary.characterTerms.length, 'character', ranges.characterNgrams),
  ];
  const notices = [
    `Read column ${name} as text: the tf-idf of ${terms.join(' and ')}, which the model stores. To leave it out, ` +
      `add it to ${formatOption(option('ignore'))}.`,
  ];
  if (foundCount > termCount) {
    notices.push(
      `Kept the ${formatCount(termCount)} most frequent of ${formatCount(foundCount)} n-grams in column ${name}. ` +
        `${formatOption(option('maxVocabularySize'))} sets the limit.`,
    );
  }
  if (!ranges.characterNgrams && !context.characterNgrams) {
    notices.push(
      `Used no character n-grams in column ${name}, to save memory on ` +
        `${formatCountOf(table.rows, 'text')}. ${formatOption(option('characterNgrams'))} adds them.`,
    );
  }
  return { feature: { ...unfitted, ...vocabulary, optional }, encodedRows: encodedTexts, notices };
};
