// Recognizes rows that are embeddings, and chooses the RBF model's defaults for them.
import { findNonZeroIndices, forEachEntry, range } from '../core/matrix.ts';
import { MIN_EMBEDDING_LENGTH } from '../preprocessing/scaling/unit-length.ts';
import { getList } from '../preprocessing/table/encoders/vector.ts';
import { listFeatureColumns } from '../preprocessing/table/fit-encoding.ts';
import { isMostlyUnique } from '../preprocessing/table/fitting/categorical.ts';
import { inferVectorLength } from '../preprocessing/table/fitting/vector.ts';
import type { Column } from '../preprocessing/table/table.ts';
import type { TrainingSettings } from './check-options.ts';
import { type Dataset, excludeTargets } from './dataset.ts';
import { areNonNegative, estimateNoiseRank, recognizeEmbeddings, type Vectors } from './embedding-profile.ts';

/** With more rows, one-vs-rest and the squared hinge cost too many kernel values. */
const MAX_ROWS = 10_000;
const MAX_LENGTH = 8192;
const PROBE_COUNT = 9;
/** Of a squared length, for values that were rounded to two decimals. */
const LENGTH_TOLERANCE = 0.05;
/** Even after a ReLU an embedding has fewer zeros than word counts do, and no number dominates it. */
const MAX_ZERO_SHARE = 0.85;
const MAX_NUMBER_SHARE = 0.5;
/** Without unit length the evidence is weaker. It counts only where rows are too few to learn a curved boundary. */
const ANY_LENGTH = { minColumns: 64, maxRowsPerColumn: 3 };

/** Embeddings are nearly linearly separable, so the kernel is wider than usual. With few rows it is almost linear. */
const GAMMA_FACTORS = { manyRows: 1 / 4, fewRows: 1 / 64 };
const MAX_FEW_ROWS_PER_CLASS = 15;
/** For few rows, C is this multiple of the anisotropy, within the bounds. They were fitted to benchmark data. */
const FEW_ROWS_C = { perAnisotropy: 16, min: 2, max: { signed: 32, nonNegative: 128 } };

export interface EmbeddingDefaults extends Pick<TrainingSettings, 'loss' | 'multiclass' | 'C'> {
  readonly scale?: TrainingSettings['scale'];
  /** Multiplies the default γ. */
  readonly gammaFactor?: number;
}

interface Embeddings extends Vectors {
  /** Whether the rows have no other feature. */
  readonly isAlone: boolean;
  /** Whether the columns must not be standardized. */
  readonly isUnscaled?: boolean;
  /** The rows as given, if these are centered. */
  readonly source?: Vectors;
}

function hasUnitLength(values: Float64Array): boolean {
  const { length } = values;
  let [squaredLength, zeroCount] = [0, 0];
  for (let index = 0; index < length; index++) {
    const square = values[index] ** 2;
    if (!(square <= MAX_NUMBER_SHARE) || (square === 0 && ++zeroCount > MAX_ZERO_SHARE * length))
      return false;
    squaredLength += square;
  }
  return Math.abs(squaredLength - 1) <= LENGTH_TOLERANCE;
}

function hasFewRowsPerClass({ weights, classes = [] }: Dataset): boolean {
  return findNonZeroIndices(weights).length <= MAX_FEW_ROWS_PER_CLASS * classes.length;
}

/** Plain numeric columns are embeddings if nearly all of some evenly spaced rows have length 1, or by their profile. */
function probeNumericRows(
  dataset: Dataset,
  length: number,
  readRow: Vectors['readRow'],
): Embeddings | undefined {
  if (length < MIN_EMBEDDING_LENGTH || length > MAX_LENGTH) return undefined;
  const vectors = { length, readRow };
  const probes = range(PROBE_COUNT).map((index) => ((index + 0.5) * dataset.rows) / PROBE_COUNT);
  if (probes.filter((row) => hasUnitLength(readRow(row))).length >= PROBE_COUNT - 2)
    return { ...vectors, isAlone: true };
  const isFewShot = hasFewRowsPerClass(dataset);
  const hasFewRows =
    isFewShot || findNonZeroIndices(dataset.weights).length <= ANY_LENGTH.maxRowsPerColumn * length;
  const scaled =
    length >= ANY_LENGTH.minColumns && hasFewRows && recognizeEmbeddings(dataset, vectors, isFewShot);
  return scaled ? { ...scaled, source: vectors, isAlone: true } : undefined;
}

function findEmbeddings(
  dataset: Dataset,
  settings: TrainingSettings,
  vectorColumns: readonly Column[],
): Embeddings | undefined {
  const { inputs } = dataset;
  if (inputs.kind === 'matrix') {
    const { matrix } = inputs;
    return probeNumericRows(dataset, matrix.columns, (row) => {
      const values = new Float64Array(matrix.columns);
      forEachEntry(matrix, row, (column, value) => (values[column] = value));
      return values;
    });
  }
  if (inputs.kind !== 'table') return undefined;
  const columns = listFeatureColumns(inputs.table, excludeTargets(dataset, settings));
  const vectors = vectorColumns.find((column) => inferVectorLength(column) >= MIN_EMBEDDING_LENGTH);
  if (!vectors) {
    const numeric = columns.filter(({ codes }) => !codes);
    return probeNumericRows(
      dataset,
      numeric.length,
      (row) => new Float64Array(numeric.map(({ numbers }) => numbers[row])),
    );
  }
  const length = inferVectorLength(vectors);
  return {
    length,
    // A column of strings that seldom repeat, such as an identifier, is no feature.
    isAlone: columns.every((column) => vectorColumns.includes(column) || isMostlyUnique(column)),
    readRow(row) {
      const list = getList(vectors, row);
      return new Float64Array(length).map((_, index) => Number(list?.[index]));
    },
  };
}

/** For the options that the caller left open. Empty unless the rows are, or include, embeddings. */
export function chooseEmbeddingDefaults(
  dataset: Dataset,
  settings: TrainingSettings,
  vectorColumns: readonly Column[],
): EmbeddingDefaults {
  const { task, loss, multiclass, gamma, sigma, C } = settings;
  const { classes = [] } = dataset;
  const embeddings = dataset.rows <= MAX_ROWS && findEmbeddings(dataset, settings, vectorColumns);
  if (!embeddings) return {};
  const isSingleLabel = task === 'classification';
  const defaults: EmbeddingDefaults = {
    ...(embeddings.isUnscaled && { scale: 'none' }),
    ...(!loss && { loss: 'squared-hinge' }),
    ...(!multiclass && isSingleLabel && classes.length > 2 && { multiclass: 'one-vs-rest' }),
  };
  // Other columns may act in ways that a wide kernel cannot express.
  if (!embeddings.isAlone || (gamma ?? sigma) !== undefined) return defaults;
  if (!isSingleLabel || !hasFewRowsPerClass(dataset) || C !== undefined)
    return { ...defaults, gammaFactor: GAMMA_FACTORS.manyRows };
  const { perAnisotropy, min } = FEW_ROWS_C;
  const max =
    FEW_ROWS_C.max[areNonNegative(dataset, embeddings.source ?? embeddings) ? 'nonNegative' : 'signed'];
  // At 0 the noise is the same in all directions, and the nearest class mean, which a small C approaches, is optimal.
  // A larger C learns to discount noisy directions.
  const anisotropy = embeddings.length / estimateNoiseRank(dataset, embeddings) - 1;
  const unrounded = Math.min(Math.max(perAnisotropy * anisotropy, min), max);
  return { ...defaults, C: 2 ** Math.round(Math.log2(unrounded)), gammaFactor: GAMMA_FACTORS.fewRows };
}
