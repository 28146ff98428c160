// Fits an encoder to each column of a training table.
import {
  createNoEffectError,
  formatCountOf,
  formatOption,
  formatValue,
  InputError,
  message,
  option,
} from '../../core/errors.ts';
import { findIndices, gatherValues, type SparseMatrix } from '../../core/matrix.ts';
import { CooperativeScheduler } from '../../core/scheduler.ts';
import type { Column, Table } from '../../core/table-types.ts';
import { EMPTY_VOCABULARY } from '../text/vectorizer.ts';
import type { ColumnType, Encoding, Feature } from './encoding.ts';
import { fitCategorical } from './fitting/categorical.ts';
import type { BlockFitter, CellOptions, ColumnFitter, TextOptions } from './fitting/column-fitter.ts';
import { isFreeText } from './fitting/free-text.ts';
import { findSharedUnit, fitBoolean, fitDate, fitDuration, fitNumeric, fitTime } from './fitting/scalar.ts';
import { fitText } from './fitting/text.ts';
import { fitVector, isVectorColumn } from './fitting/vector.ts';
import { inferColumnKind } from './infer-kind.ts';
import { findColumn, selectTableRows } from './select.ts';
import { formatNames, getCell } from './table.ts';
import { inferTargetFormat } from './target.ts';
import { maskMissingValues } from './values.ts';

export type BlockType = 'text' | 'vector';
type ScalarType = Exclude<ColumnType, BlockType>;

const COLUMN_FITTERS: Readonly<Record<ScalarType, ColumnFitter> & Record<BlockType, BlockFitter>> = {
  numeric: fitNumeric,
  boolean: fitBoolean,
  date: fitDate,
  time: fitTime,
  duration: fitDuration,
  categorical: fitCategorical,
  text: fitText,
  vector: fitVector,
};

export const TEXT_OPTIONS = ['wordNgrams', 'characterNgrams', 'maxVocabularySize'] as const;

export interface EncodingOptions extends CellOptions, TextOptions {
  readonly task?: string;
  /** The column to predict, which is no feature. */
  readonly target?: string;
  readonly ignore?: readonly string[];
  readonly categorical?: readonly string[];
  readonly text?: readonly string[];
  readonly keep?: readonly string[];
  /** One for each row. */
  readonly weights?: ArrayLike<number>;
  readonly scheduler?: CooperativeScheduler;
}

interface PinnedColumn extends Column {
  readonly pinned?: Feature;
}

/**
 * Selects the columns of `encoding` and fixes their types and number formats, so that every cross-validation fold
 * reads them alike. Categories, vocabularies and imputed values are still learned in each fold.
 */
export function pinColumnTypes(table: Table, { features }: Encoding): Table {
  const columns = features.map((feature): PinnedColumn => ({
    ...findColumn(table, feature.name),
    pinned: feature.kind === 'text' ? { ...feature, ...EMPTY_VOCABULARY } : feature,
  }));
  return { ...table, columns, notices: undefined };
}

/** Undefined for an empty column. */
function inferColumnType(column: Column): ScalarType | undefined {
  const kind = inferColumnKind(column);
  if (kind !== 'text') return kind === 'empty' ? undefined : kind;
  return findSharedUnit(column) ? 'numeric' : 'categorical';
}

function findColumns(table: Table, names: readonly string[] = []): Set<Column> {
  return new Set(names.map((name) => findColumn(table, name)));
}

/** The columns that the options allow as features. */
export function listFeatureColumns(table: Table, { target, ignore = [] }: EncodingOptions): Column[] {
  const excluded = findColumns(table, target === undefined ? ignore : [target, ...ignore]);
  return table.columns.filter((column) => !excluded.has(column));
}

/** For each column of text or vectors that is a feature, its type. */
export function inferBlockTypes(table: Table, options: EncodingOptions): Map<Column, BlockType> {
  const columns = listFeatureColumns(table, options);
  const [categorical, text] = [findColumns(table, options.categorical), findColumns(table, options.text)];
  const isOnlyFeature = columns.length === 1;
  const inferType = (column: PinnedColumn): string | false => {
    if (column.pinned) return column.pinned.kind;
    if (text.has(column) || column.isText) return 'text';
    if (categorical.has(column) || column.isText === false) return false;
    if (isVectorColumn(column)) return 'vector';
    // A new text is far from every other, which would hide a detector's other columns.
    const isCandidate = options.task !== 'novelty' || isOnlyFeature;
    return isCandidate && isFreeText(column, isOnlyFeature) && inferColumnKind(column) === 'text' && 'text';
  };
  const conflict = text.values().find((column) => !columns.includes(column) || categorical.has(column));
  if (conflict) {
    throw new InputError(
      message`Column ${formatValue(conflict.name)} is in ${option('text')}, and also in ${option('target')},
        ${option('ignore')} or ${option('categorical')}. Name it once.`,
      { code: 'conflicting-options' },
    );
  }
  const types = new Map<Column, BlockType>();
  for (const column of columns) {
    const type = inferType(column);
    if (type === 'text' || type === 'vector') types.set(column, type);
  }
  return types;
}

/** Fits one column whatever its cardinality, for a table that no model has encoded. Undefined if it is empty. */
export function inferFeature(table: Table, column: Column): Feature | undefined {
  const type = inferColumnType(column);
  return type && COLUMN_FITTERS[type]({ table, column, keep: true, isNoveltyDetection: false }).feature;
}

function checkDiffersFromTarget(column: Column, target: Column): void {
  if (column.numbers.some((_, row) => getCell(column, row) !== getCell(target, row))) return;
  throw new InputError(
    message`Target leakage: column ${formatValue(column.name)} is identical to the target ${formatValue(target.name)}.
      Add it to ${option('ignore')}.`,
    { code: 'target-leakage' },
  );
}

function selectWeightedRows(
  table: Table,
  weights?: ArrayLike<number>,
): [Table, ArrayLike<number> | undefined] {
  if (!weights || !Array.prototype.includes.call(weights, 0)) return [table, weights];
  const rows = findIndices(table.rows, (row) => weights[row] > 0);
  return [selectTableRows(table, rows), gatherValues(weights, rows)];
}

export interface FittedEncoding {
  readonly encoding: Encoding;
  /** `FittedColumn.encodedRows`, for the features that have them. */
  readonly encodedRows: ReadonlyMap<Feature, SparseMatrix>;
  readonly notices: string[];
}

/** Learns each column's type, format, categories and imputed value from the rows that have weight. */
export async function fitEncoding(fullTable: Table, options: EncodingOptions = {}): Promise<FittedEncoding> {
  const [table, weights] = selectWeightedRows(fullTable, options.weights);
  const { scheduler = new CooperativeScheduler(), missingValues } = options;
  const [ignored, categorical, kept] = [options.ignore, options.categorical, options.keep].map((names) =>
    findColumns(table, names),
  );
  const blockTypes = inferBlockTypes(fullTable, options);
  const textOption = TEXT_OPTIONS.find((name) => options[name] !== undefined);
  if (textOption && !blockTypes.values().some((type) => type === 'text'))
    throw createNoEffectError(option(textOption), message`without a column in ${option('text')}`);
  const target = options.target === undefined ? undefined : findColumn(table, options.target);

  const features: Feature[] = [];
  const encodedRows = new Map<Feature, SparseMatrix>();
  const notices = [...(table.notices ?? [])];
  const imputedNames: string[] = [];
  const emptyNames: string[] = [];
  let imputedTotal = 0;
  for (const [index, source] of table.columns.entries()) {
    if (source === target || ignored.has(source)) continue;
    await scheduler.yieldIfDue();
    if (target) checkDiffersFromTarget(source, target);
    const column = maskMissingValues(source, missingValues);
    const { pinned } = source as PinnedColumn;
    // Rows without weight are encoded too, so the type must suit them.
    const readCompleteColumn = fullTable.columns[index];
    const blockType = blockTypes.get(readCompleteColumn);
    const type =
      blockType ??
      inferColumnType(table === fullTable ? column : maskMissingValues(readCompleteColumn, missingValues));
    if (!type || (table !== fullTable && blockType !== 'text' && inferColumnKind(column) === 'empty')) {
      emptyNames.push(column.name);
      continue;
    }
    const context = {
      ...options,
      table,
      column,
      weights,
      pinned,
      keep: pinned !== undefined || kept.has(source) || categorical.has(source),
      isNoveltyDetection: options.task === 'novelty',
    };
    const fit = COLUMN_FITTERS[categorical.has(source) ? 'categorical' : (pinned?.kind ?? type)];
    const fitted = await fit(context, scheduler);
    if (fitted.feature) features.push({ ...fitted.feature, ...(missingValues && { missingValues }) });
    if (fitted.encodedRows) encodedRows.set(features[features.length - 1], fitted.encodedRows);
    if (fitted.imputedCount) imputedNames.push(column.name);
    imputedTotal += fitted.imputedCount ?? 0;
    notices.push(...fitted.notices);
  }
  if (emptyNames.length > 0) {
    notices.push(`Left out ${formatCountOf(emptyNames.length, 'empty column')}: ${formatNames(emptyNames)}.`);
  }
  if (features.length === 0) {
    throw new InputError(['No column is left to use as a feature.', ...notices].join(' '), {
      code: 'invalid-data',
    });
  }
  if (imputedTotal > 0) {
    notices.push(
      `Filled ${formatCountOf(imputedTotal, 'missing cell')} with the median or the most frequent category, in ` +
        `${formatNames(imputedNames)}. ${formatOption(option('missingValues'))} sets which texts mean missing.`,
    );
  }
  const layout = table.columns.map(({ name }) => name);
  const targetFormat = target && inferTargetFormat(fullTable, findColumn(fullTable, target.name), options);
  return {
    encoding: { features, layout, ...(targetFormat && { target: targetFormat }) },
    encodedRows,
    notices,
  };
}
