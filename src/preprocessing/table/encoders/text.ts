import type { CellValue, Column } from '../../../core/table-types.ts';
import { formatCharacterTerm } from '../../text/attribution.ts';
import { MAX_NGRAM_LENGTH, type NgramRange } from '../../text/scanner.ts';
import { appendText, countTerms } from '../../text/vectorizer.ts';
import { MISSING_MARKERS } from '../cells.ts';
import { getSourceCell, NESTED } from '../table.ts';
import { type ColumnEncoder, isStringArray } from './column-encoder.ts';
import type { TextFeature } from './features.ts';

function toText(cell: CellValue): string {
  const text = String(cell ?? '');
  return MISSING_MARKERS.has(text.trim()) ? '' : text;
}

/** A missing cell is the empty text. */
export function getText(column: Column, row: number): string {
  return toText(getSourceCell(column, row));
}

function isValidRange(range: NgramRange | undefined): boolean {
  if (range === undefined) return true;
  const [min, max] = Array.isArray(range) && range.every(Number.isInteger) ? range : [0, 0];
  return min >= 1 && min <= max && max <= MAX_NGRAM_LENGTH;
}

export const textEncoder: ColumnEncoder<TextFeature> = {
  contents: 'texts',
  recognize: () => false,

  isValid: (feature) =>
    [feature.wordNgrams, feature.characterNgrams].every(isValidRange) &&
    [feature.wordTerms, feature.characterTerms].every(isStringArray) &&
    Array.isArray(feature.idfRuns) &&
    feature.idfRuns.every(
      (run) => Number.isInteger(run?.[0]) && run[0] > 0 && Number.isFinite(run[1]) && run[1] > 0,
    ) &&
    feature.idfRuns.reduce((total, [termCount]) => total + termCount, 0) === countTerms(feature),

  createParser: () => (cell) => (cell === NESTED ? Infinity : toText(cell) === '' ? NaN : 0),
  formatValue: () => '',

  block: {
    isSparse: true,
    getWidth: countTerms,
    listNames: ({ name, wordTerms, characterTerms }) => [
      ...wordTerms.map((term) => `${name}=${term}`),
      ...characterTerms.map((term) => `${name}~${formatCharacterTerm(term)}`),
    ],
    createWriter: (feature, column, builder, offset) => (row) =>
      appendText(feature, getText(column, row), builder, offset),
  },
};
