import { createNoEffectError, formatValue, message, option } from '../core/errors.ts';
import type { Matrix } from '../core/matrix.ts';
import { KERNELS, type KernelName } from '../kernels/kernel.ts';
import { checkNonNegative } from '../models/inputs.ts';
import { fitColumnMap } from '../preprocessing/fit-column-map.ts';
import { applyColumnMap, type ColumnMap } from '../preprocessing/column-map.ts';
import { screenClockColumns } from '../preprocessing/scaling/clock-columns.ts';
import { formatList } from '../preprocessing/scaling/column-scaling.ts';
import type { ColumnStatistics } from '../preprocessing/scaling/column-statistics.ts';
import { fitScaler, type ScalerFit, scaleRowsAsync } from '../preprocessing/scaling/fit-scaler.ts';
import { findRowNumberColumns } from '../preprocessing/scaling/row-numbers.ts';
import { createIdentityScaler, DROPPED_COLUMN_SPREAD, type Scaler } from '../preprocessing/scaling/scaler.ts';
import { encodeTrainingRows } from '../preprocessing/table/encode-training-rows.ts';
import {
  type EncodedColumn,
  type Encoding,
  hasText,
  isOneHot,
  listEncodedColumns,
  listFeatureRanges,
} from '../preprocessing/table/encoding.ts';
import { fitEncoding } from '../preprocessing/table/fit-encoding.ts';
import type { TrainingSettings } from './check-options.ts';
import type { DataSettings } from './data-defaults.ts';
import { type Dataset, excludeTargets } from './dataset.ts';

interface EncodedRows {
  readonly unscaled: Matrix;
  readonly encoding?: Encoding;
  readonly isOnlyText?: boolean;
  readonly columnMap?: ColumnMap;
  /** The columns of a matrix that are not features. They are 0 in `unscaled`. */
  readonly droppedColumns?: readonly number[];
  readonly notices: readonly string[];
}

/** The rows as a built-in kernel receives them. */
export interface Features extends EncodedRows {
  /** Every row of the dataset, encoded and scaled. */
  readonly matrix: Matrix;
  readonly scaler?: Scaler;
  /** The rows whose outlying feature values are explained by their regression target. */
  readonly extremeRows?: ReadonlySet<number>;
  /** Of the unscaled columns, without outliers; computed once. */
  getStatistics(): Promise<ColumnStatistics>;
}

async function encodeRows(
  dataset: Dataset,
  weights: Float64Array,
  settings: TrainingSettings,
): Promise<EncodedRows | undefined> {
  const { inputs } = dataset;
  if (inputs.kind === 'table') {
    const fitted = await fitEncoding(inputs.table, {
      ...excludeTargets(dataset, settings),
      weights,
    });
    const { encoding, notices } = fitted;
    if (settings.quantization && !hasText(encoding))
      throw createNoEffectError(option('quantization'), message`without a column in ${option('text')}`);
    const unscaled = await encodeTrainingRows(fitted, inputs.table, weights, settings.scheduler);
    const isOnlyText = hasText(encoding) && encoding.features.every(({ kind }) => kind === 'text');
    return { unscaled, encoding, isOnlyText, notices };
  }
  return inputs.kind === 'matrix' ? screenMatrix(inputs.matrix, settings) : undefined;
}

function screenMatrix(matrix: Matrix, { task, scale }: TrainingSettings): EncodedRows {
  const columnMap = fitColumnMap(matrix);
  const unscaled = columnMap ? applyColumnMap(matrix, columnMap) : matrix;
  if (task === 'novelty') {
    const formatColumn = (column: number): string => String(columnMap?.indices[column] ?? column);
    const { matrix: screened, ...screening } = screenClockColumns(unscaled, scale === 'auto', formatColumn);
    return { unscaled: screened, columnMap, ...screening };
  }
  const rowNumberColumns = findRowNumberColumns(matrix);
  const notices =
    rowNumberColumns.length > 0
      ? [
          `Column ${formatList(rowNumberColumns, String)} holds consecutive integers. If it is a row number or an ` +
            'identifier, remove it: in sorted rows it leaks the target.',
        ]
      : [];
  return { unscaled, columnMap, notices };
}

/** `columns` are 0 in the training rows. The result drops them from new rows too. */
function dropColumns(scaler: Scaler, columns: readonly number[]): Scaler {
  for (const column of columns) scaler.spreads[column] = DROPPED_COLUMN_SPREAD;
  return scaler;
}

/** Encodes and scales every row, by the rows with weight. Undefined for a precomputed kernel and a kernel function. */
export async function prepareFeatures(
  dataset: Dataset,
  weights: Float64Array,
  settings: DataSettings,
): Promise<Features | undefined> {
  const encodedRows = await encodeRows(dataset, weights, settings);
  if (!encodedRows) return undefined;
  const encoded = { ...encodedRows, notices: encodedRows.notices.concat(settings.defaultsNotice ?? []) };
  const { unscaled, encoding, columnMap, droppedColumns } = encoded;
  const { task, scale, scaleStatistics, nu = 0.1, scheduler } = settings;
  const kernel = settings.kernel as KernelName;
  const { needsNonNegative, form } = KERNELS[kernel];
  if (needsNonNegative) {
    await scheduler.forEachRange(unscaled.rows, unscaled.values.length / unscaled.rows, (from, to) =>
      checkNonNegative(unscaled, kernel, from, to),
    );
  }

  const data = { matrix: unscaled, weights, scheduler };
  const { features = [] } = encoding ?? {};
  let encodedColumns: EncodedColumn[] | undefined;
  const isLinear = kernel === 'linear';
  const isAutoDetector = task === 'novelty' && scale === 'auto';
  let scalerFit: Promise<ScalerFit> | undefined;
  const getScalerFit = (): Promise<ScalerFit> =>
    (scalerFit ??= fitScaler(data, {
      scale: scale === 'auto' && needsNonNegative ? 'none' : scale,
      isRobust: scaleStatistics !== 'classical',
      // A detector that measures distances must see how far a row is.
      replacesOutliers: scale === 'auto' && !(isAutoDetector && form === 'distance'),
      // The other detectors separate the rows from the origin, so centering would leave nothing to separate.
      keepsOrigin: needsNonNegative || (isAutoDetector && form !== 'distance'),
      isLinear,
      inputColumnCount: columnMap?.inputColumns ?? unscaled.columns,
      hasOneHotColumns: features.some(isOneHot),
      declaredRanges: listFeatureRanges({ features }).flatMap(({ feature: { kind }, start, end }) =>
        kind === 'text' || kind === 'vector' ? { kind, start, end } : [],
      ),
      supervision:
        task === 'novelty'
          ? { task, nu }
          : { task: task === 'regression' ? task : 'classification', targets: dataset.targets, isLinear },
      formatColumn: (column) =>
        formatValue(
          encoding
            ? (encodedColumns ??= listEncodedColumns(encoding))[column].name
            : (columnMap?.indices[column] ?? column),
        ),
    }));
  const getStatistics = async (): Promise<ColumnStatistics> => (await getScalerFit()).statistics;
  if (scale === 'none' || (scale === 'auto' && encoded.isOnlyText))
    return { ...encoded, matrix: unscaled, getStatistics };

  const { scaler, extremeRows, notices } = await getScalerFit();
  const matrix = scaler ? await scaleRowsAsync(data, scaler) : unscaled;
  return {
    ...encoded,
    matrix,
    scaler: droppedColumns?.length
      ? dropColumns(scaler ?? createIdentityScaler(matrix.columns), droppedColumns)
      : scaler,
    extremeRows,
    getStatistics,
    notices: [...encoded.notices, ...notices],
  };
}
