// Encodes tables and records as the numeric rows that a model takes.
import { InputError, message, option } from '../../core/errors.ts';
import type { RecordRow } from '../../core/input-types.ts';
import type { Matrix } from '../../core/matrix.ts';
import type { Column, Table } from '../../core/table-types.ts';
import { MatrixBuilder } from '../matrix-builder.ts';
import { isBlank } from './cells.ts';
import type { CellParser, ColumnEncoder } from './encoders/column-encoder.ts';
import {
  type Encoding,
  type Feature,
  getEncodedWidth,
  getEncoder,
  getFeatureWidth,
  isOneHot,
  listFeatureRanges,
} from './encoding.ts';
import { getSourceRow, type SourceRow } from './record-source.ts';
import {
  COMMA_NOTATION,
  createNameLookup,
  formatCell,
  formatNames,
  getCell,
  getSourceCell,
  toCell,
  toTable,
} from './table.ts';
import { createMissingTest, maskMissingValues, readColumnValues } from './values.ts';

export interface EncodeOptions {
  /** Whether an unseen category or a missing cell is an error. */
  readonly strict?: boolean;
}

/** Rows are stored sparse if one-hot encoding makes them this many times as wide as the table. */
const SPARSE_WIDTH_RATIO = 8;

interface RowLayout {
  readonly width: number;
  /** For each feature, the index of its first encoded column. */
  readonly offsets: Int32Array;
  readonly oneHotFlags: Uint8Array;
  readonly fills: Float64Array;
  /** Created on the first call of `encodeRecord`. */
  parsers?: readonly CellParser[];
}

const rowLayouts = new WeakMap<Encoding, RowLayout>();

function getRowLayout(encoding: Encoding): RowLayout {
  let layout = rowLayouts.get(encoding);
  if (!layout) {
    const { features } = encoding;
    const width = getEncodedWidth(encoding);
    const offsets = Int32Array.from(listFeatureRanges(encoding), ({ start }) => start);
    const oneHotFlags = Uint8Array.from(features, (feature) => Number(isOneHot(feature)));
    layout = { width, offsets, oneHotFlags, fills: Float64Array.from(features, ({ fill }) => fill) };
    rowLayouts.set(encoding, layout);
  }
  return layout;
}

/** The table's column for each feature. An optional one that records omit is empty. */
function matchColumns({ features }: Encoding, table: Table): Column[] {
  const names = table.columns.map((column) => column.name);
  const findIndex = createNameLookup(names);
  const featureNames = new Set(features.map((feature) => feature.name));
  const columns = features.map(({ name }) => {
    const column = table.columns[findIndex(name) ?? -1];
    // A column that matches one feature exactly does not also match another by a similar name.
    return column && (column.name === name || !featureNames.has(column.name)) ? column : undefined;
  });
  const absent = features.filter(({ optional }, index) => !columns[index] && !(optional && table.omitsEmpty));
  if (absent.length === 0 || table.rows === 0) {
    return features.map(
      ({ name }, index) =>
        columns[index] ?? { name, numbers: new Float64Array(table.rows).fill(NaN), words: [] },
    );
  }
  throw new InputError(
    `The data lacks ${formatNames(absent.map(({ name }) => name))}, which the model was trained on. Its columns are ` +
      `${formatNames(names, 30)}. Add the missing columns, with empty or null cells where the values are unknown.`,
    { code: 'missing-column' },
  );
}

function checkStrict(feature: Feature, table: Table, column: Column, values: Float64Array): void {
  const oneHot = isOneHot(feature);
  const row = values.findIndex((value, index) =>
    Number.isNaN(value) ? !(feature.isCheckbox && isBlank(getCell(column, index))) : oneHot && value < 0,
  );
  if (row < 0) return;
  // A boolean column parses unknown text as NaN.
  const isUnseen = values[row] < 0 || (feature.kind === 'boolean' && !isBlank(getCell(column, row)));
  const cause = isUnseen ? 'a category that training did not see' : 'a missing value';
  throw new InputError(
    message`${formatCell(table, column, row)} is ${cause}, which ${option('strict')} refuses.`,
    {
      code: isUnseen ? 'unseen-category' : 'missing-value',
    },
  );
}

interface ParsedColumns {
  readonly values: readonly Float64Array[];
  /** Only blocks need them. */
  readonly columns?: readonly Column[];
}

function parseColumns(
  encoding: Encoding,
  rows: Table | readonly RecordRow[],
  { strict }: EncodeOptions = {},
): { values: Float64Array[]; columns: Column[] } {
  const table = toTable(rows, encoding.layout);
  const columns = matchColumns(encoding, table);
  const values = encoding.features.map((feature, index) => {
    const columnValues = readColumnValues(feature, table, columns[index]);
    if (strict) checkStrict(feature, table, columns[index], columnValues);
    return columnValues;
  });
  return { values, columns };
}

/** For each feature, a value for each row: NaN if it is missing, −1 for an unseen category, 0 for a block. */
export function readFeatureValues(
  encoding: Encoding,
  rows: Table | readonly RecordRow[],
  options?: EncodeOptions,
): Float64Array[] {
  return parseColumns(encoding, rows, options).values;
}

export type BlockLookup = (feature: Feature) => ColumnEncoder<Feature>['block'];

export interface TableEncoder {
  /** Encodes a range of rows. The ranges must come in order. */
  fill(from: number, to: number): void;
  finish(): Matrix;
}

/** `getBlock` may replace a block's writer. */
export function createTableEncoder(encoding: Encoding, table: Table, getBlock: BlockLookup): TableEncoder {
  return createValueEncoder(encoding, parseColumns(encoding, table), getBlock);
}

/** The entries that every sparse row has: all but those of texts. Undefined if the rows are to be dense. */
function countSparseEntries(encoding: Encoding): number | undefined {
  let [entryCount, hasSparseBlock] = [0, false];
  for (const feature of encoding.features) {
    const { block } = getEncoder(feature);
    if (block?.isSparse) hasSparseBlock = true;
    else entryCount += block ? getFeatureWidth(feature) : 1;
  }
  return hasSparseBlock || getRowLayout(encoding).width > SPARSE_WIDTH_RATIO * entryCount
    ? entryCount
    : undefined;
}

function createValueEncoder(
  encoding: Encoding,
  { values, columns }: ParsedColumns,
  getBlock: BlockLookup = (feature) => getEncoder(feature).block,
): TableEncoder {
  const { width, offsets, oneHotFlags, fills } = getRowLayout(encoding);
  const builder = new MatrixBuilder(values[0].length, width, countSparseEntries(encoding));
  const blockWriters = encoding.features.map(
    (feature, index) =>
      columns &&
      getBlock(feature)?.createWriter(
        feature,
        maskMissingValues(columns[index], feature.missingValues),
        builder,
        offsets[index],
      ),
  );
  const fill = (from: number, to: number): void => {
    for (let row = from; row < to; row++) {
      for (let feature = 0; feature < values.length; feature++) {
        const writeBlock = blockWriters[feature];
        let value = values[feature][row];
        if (Number.isNaN(value)) value = fills[feature];
        if (writeBlock) writeBlock(row);
        else if (!oneHotFlags[feature]) builder.append(offsets[feature], value);
        // An unseen category stores a 0, so that all sparse rows have an entry for the feature.
        else builder.append(offsets[feature] + (Math.max(value, 0) | 0), value < 0 ? 0 : 1);
      }
      builder.endRow();
    }
  };
  return { fill, finish: () => builder.finish() };
}

function encodeParsed(encoding: Encoding, parsed: ParsedColumns): Matrix {
  const { fill, finish } = createValueEncoder(encoding, parsed);
  fill(0, parsed.values[0].length);
  return finish();
}

/** Encodes the result of `readFeatureValues`, for an encoding without blocks. */
export function encodeValues(encoding: Encoding, values: readonly Float64Array[]): Matrix {
  return encodeParsed(encoding, { values });
}

export function encodeTable(
  encoding: Encoding,
  rows: Table | readonly RecordRow[],
  options?: EncodeOptions,
): Matrix {
  return encodeParsed(encoding, parseColumns(encoding, rows, options));
}

function createRecordParser(feature: Feature): CellParser {
  const parse = getEncoder(feature).createParser(feature);
  if (!feature.missingValues) return parse;
  const isListed = createMissingTest(feature.missingValues);
  return (cell) => parse(isListed(cell) ? null : cell);
}

/** Whether `value`, parsed from a record's typed cell, is also what the feature reads from that cell's source text. */
function agreesWithSource(
  { source, row }: SourceRow,
  feature: Feature,
  parse: CellParser,
  cell: unknown,
  value: number,
): boolean {
  const column = source.columns.get(feature.name)?.column;
  if (column?.timeStorage && !feature.version) return false;
  if (!column || typeof cell === 'string') return true;
  const notation = column.notations?.[row] ?? 0;
  const isPlainNumber = !column.codes?.[row] && notation < COMMA_NOTATION && column.numbers[row] === value;
  if (isPlainNumber && feature.kind === 'numeric' && feature.decimalMark !== ',') return true;
  return Object.is(parse(getSourceCell(column, row)), value);
}

/** Encodes one dense row, for an encoding without blocks. It builds no table unless a key or a cell needs one. */
export function encodeRecord(encoding: Encoding, record: RecordRow, options?: EncodeOptions): Float64Array {
  const layout = getRowLayout(encoding);
  const { width, offsets, oneHotFlags, fills } = layout;
  const parsers = (layout.parsers ??= encoding.features.map(createRecordParser));
  const sourceRow = getSourceRow(record);
  const encoded = new Float64Array(width);
  let tableValues: Float64Array[] | undefined;
  for (let index = 0; index < parsers.length; index++) {
    const feature = encoding.features[index];
    const cell = record[feature.name];
    let value = cell === undefined ? Infinity : parsers[index](toCell(cell));
    if (sourceRow && !agreesWithSource(sourceRow, feature, parsers[index], cell, value)) value = Infinity;
    const isRejected = options?.strict && (Number.isNaN(value) || (oneHotFlags[index] && value < 0));
    // The table path matches similar names, and throws the errors.
    if (isRejected || Math.abs(value) === Infinity) {
      value = (tableValues ??= readFeatureValues(encoding, [record], options))[index][0];
    }
    if (Number.isNaN(value)) value = fills[index];
    if (!oneHotFlags[index]) encoded[offsets[index]] = value;
    else if (value >= 0) encoded[offsets[index] + value] = 1;
  }
  return encoded;
}
