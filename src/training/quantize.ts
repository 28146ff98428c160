// Rounds the weights of a large text model, so that its file can store them in a few bits each.
import { formatOption, option } from '../core/errors.ts';
import { type DenseMatrix, range, selectRows } from '../core/matrix.ts';
import { encodeWeights } from '../models/compact-weights.ts';
import type { ModelDescription, Training } from '../models/description.ts';
import { hasText } from '../preprocessing/table/encoding.ts';
import type { TrainingSettings } from './check-options.ts';
import { withRowLoops } from './row-loops.ts';

/** Smaller weights and scalers stay exact, and larger ones are rounded until they fit, if a level count allows it. */
const MAX_WEIGHT_BYTES = 2_000_000;
/** The steps from 0 to a machine's largest weight, to be tried in this order. With fewer, accuracy would fall. */
const LEVEL_COUNTS = [2 ** 12, 2 ** 10, 2 ** 9, 2 ** 8, 2 ** 7, 2 ** 6];
/** The size of all machines is estimated from this many, and from evenly spaced windows of their weights. */
const SAMPLED_MACHINE_COUNT = 4;
const WINDOW = { count: 32, size: 64 };

/** Rounds each machine's weights in place, to multiples of its step: its largest ÷ `levelCount`. Returns the steps. */
function roundWeights({ values, rows, columns }: DenseMatrix, levelCount: number): Float64Array {
  return new Float64Array(rows).map((_, machine) =>
    withRowLoops((loops, arena) => {
      const weights = arena.copy(Float64Array, values.subarray(machine * columns, (machine + 1) * columns));
      const step = loops.roundToLevels(columns, weights.byteOffset, levelCount);
      values.set(weights, machine * columns);
      return step;
    }),
  );
}

function chooseLevelCount(normals: DenseMatrix): number {
  const stride = Math.ceil(normals.rows / SAMPLED_MACHINE_COUNT);
  const sampledMachines = range(normals.rows).filter((machine) => machine % stride === 0);
  const windowSize = Math.min(WINDOW.size, normals.columns);
  const windowStride = Math.max(windowSize, Math.ceil(normals.columns / WINDOW.count));
  const windowStarts = range(Math.floor(normals.columns / windowStride)).map(
    (window) => window * windowStride,
  );
  const fits = (levelCount: number): boolean => {
    const sample = selectRows(normals, sampledMachines);
    const steps = roundWeights(sample, levelCount);
    const columns = windowSize * windowStarts.length;
    const values = new Float64Array(sample.rows * columns);
    for (let machine = 0, index = 0; machine < sample.rows; machine++) {
      for (const start of windowStarts.map((column) => machine * sample.columns + column))
        values.set(sample.values.subarray(start, start + windowSize), windowSize * index++);
    }
    const { length } = encodeWeights({ values, rows: sample.rows, columns }, steps) as Uint8Array;
    return (length / values.length) * normals.values.length <= MAX_WEIGHT_BYTES;
  };
  return LEVEL_COUNTS.find(fits) ?? Math.min(...LEVEL_COUNTS);
}

/** Rounds `normals` in place, so that the trained model predicts bit for bit as its file does. */
export function quantizeWeights<
  Description extends Pick<ModelDescription, 'normals' | 'encoding' | 'scaler'> & { training: Training },
>(description: Description, { quantization }: TrainingSettings): Description {
  const { normals, encoding, scaler, training } = description;
  if (!normals || quantization === 'none' || !hasText(encoding)) return description;
  const { rows, columns } = normals;
  if (8 * (rows + (scaler ? 2 : 0)) * columns <= MAX_WEIGHT_BYTES) return description;
  const levelCount = chooseLevelCount(normals);
  const weightSteps = roundWeights(normals, levelCount);
  const notice =
    `Rounded each machine's weights to multiples of 1/${levelCount} of its largest, to keep the model file small. ` +
    `The objectives are those before rounding. ${formatOption(option('quantization', 'none'))} keeps them exact.`;
  const report = { ...training.report, notices: [...training.report.notices, notice] };
  return { ...description, weightSteps, training: { ...training, report } };
}
