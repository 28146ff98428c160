// Infers the type of a column from its cells.
import type { Column } from '../../core/table-types.ts';
import { isBlank, MISSING_MARKERS } from './cells.ts';
import { COLUMN_ENCODERS, type ColumnType } from './encoding.ts';

/** 'text' is any other strings: categories, numbers with a unit, identifiers, free text or lists. */
export type ColumnKind = Exclude<ColumnType, 'categorical' | 'vector'> | 'text' | 'empty';

/** Above both limits, the text among a column's numbers is codes such as "A/5 21171", and not typing errors. */
const MAX_STRAY_WORDS = 20;
const MAX_STRAY_SHARE = 0.1;
/** The type is inferred from about this many rows, evenly spaced. Every row is then validated against it. */
const SAMPLE_ROW_COUNT = 100_000;

const COLUMN_TYPES = Object.keys(COLUMN_ENCODERS) as ColumnType[];

export function inferCellKind(word: string | boolean): ColumnKind {
  if (isBlank(word)) return 'empty';
  const type = COLUMN_TYPES.find((candidate) => COLUMN_ENCODERS[candidate].recognize(String(word)));
  return type === undefined || type === 'categorical' ? 'text' : (type as ColumnKind);
}

/** 2011/12 beside 2012/13 is a pair of years, and not a month. */
function isSeason(word: string | boolean): boolean {
  const [, from, to] = /^\d\d(\d\d)[-/](\d\d)$/.exec(String(word)) ?? [];
  return (Number(from) + 1) % 100 === Number(to);
}

/** Letters such as f, n and y in one column, or only N and n, are codes for something else. */
function areLetterCodes(words: readonly string[]): boolean {
  const hasInitial = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  const isCasePair = words.length === 2 && /^(.)\1$/i.test(words.join('')) && words[0] !== words[1];
  return isCasePair || (hasInitial(/^\s*[yn]/i) && hasInitial(/^\s*[tf]/i));
}

/** A column has the scalar type of at least half of its cells. Its other cells are then errors. */
export function inferColumnKind({ numbers, codes, words }: Column): ColumnKind {
  if (!codes) return numbers.some((value) => !Number.isNaN(value)) ? 'numeric' : 'empty';
  const counts = { numeric: 0, boolean: 0, date: 0, time: 0, duration: 0, text: 0, empty: 0 };
  const kindsByCode = new Map<number, ColumnKind>();
  let textWordCount = 0;
  const step = words.length > SAMPLE_ROW_COUNT ? Math.ceil(codes.length / SAMPLE_ROW_COUNT) : 1;
  for (let row = 0; row < codes.length; row += step) {
    const code = codes[row];
    let kind = code === 0 ? (Number.isNaN(numbers[row]) ? 'empty' : 'numeric') : kindsByCode.get(code);
    if (!kind) {
      kindsByCode.set(code, (kind = inferCellKind(words[code - 1])));
      if (kind === 'text') textWordCount++;
    }
    counts[kind]++;
    // The remaining rows cannot change this result.
    if (textWordCount > MAX_STRAY_WORDS && counts.text > MAX_STRAY_SHARE * Math.ceil(codes.length / step))
      return 'text';
  }
  const listWords = (kind: ColumnKind): string[] =>
    [...kindsByCode.keys()]
      .filter((code) => kindsByCode.get(code) === kind)
      .map((code) => String(words[code - 1]));

  const presentCount = Math.ceil(codes.length / step) - counts.empty;
  if (presentCount === 0) {
    return listWords('empty').every((word) => MISSING_MARKERS.has(word.trim())) ? 'empty' : 'text';
  }
  if (counts.boolean === presentCount) return areLetterCodes(listWords('boolean')) ? 'text' : 'boolean';
  if (counts.text > MAX_STRAY_SHARE * presentCount && textWordCount > MAX_STRAY_WORDS) return 'text';
  if (counts.date > 0 && counts.text > 0 && words.every((word) => isBlank(word) || isSeason(word)))
    return 'text';
  if (2 * counts.numeric >= presentCount) return 'numeric';
  if (2 * counts.date >= presentCount) return 'date';
  // A duration below a day has the format of a time of day.
  if (2 * (counts.time + counts.duration) >= presentCount) return counts.duration > 0 ? 'duration' : 'time';
  return 'text';
}

/** Whether only trailing zeros distinguish two cells, as in 1.1 and 1.10, among at most `maxValueCount` values. */
export function hasFractionCodes(
  { numbers, notations, codes, words }: Column,
  maxValueCount: number,
): boolean {
  if (!notations && !codes) return false;
  const firstNotations = new Map<number, unknown>();
  let hasCollision = false;
  for (let row = 0; row < numbers.length; row++) {
    const word = codes?.[row] ? words[codes[row] - 1] : undefined;
    const value = word === undefined ? numbers[row] : Number(word);
    const notation = word ?? notations?.[row] ?? 0;
    if (firstNotations.has(value))
      hasCollision ||= Boolean(value % 1) && firstNotations.get(value) !== notation;
    else if (firstNotations.set(value, notation).size > maxValueCount) return false;
  }
  return hasCollision;
}
