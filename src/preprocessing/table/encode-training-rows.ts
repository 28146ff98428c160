// Encodes the table that an encoding was fitted to, and reuses the rows that fitting has encoded.
import type { Matrix } from '../../core/matrix.ts';
import type { CooperativeScheduler } from '../../core/scheduler.ts';
import type { Table } from '../../core/table-types.ts';
import { type BlockLookup, createTableEncoder } from './encode.ts';
import { getEncodedWidth, getEncoder } from './encoding.ts';
import type { FittedEncoding } from './fit-encoding.ts';

/** In the scheduler's units: the cost of encoding a long text, whatever its vocabulary. */
const MAX_ROW_COST = 10_000;

function createBlockLookup({ encodedRows }: FittedEncoding, weights: Float64Array): BlockLookup {
  return (feature) => {
    const { block } = getEncoder(feature);
    const encoded = encodedRows.get(feature);
    if (!block || !encoded) return block;
    const { values, indices, offsets } = encoded;
    return {
      ...block,
      createWriter(_, column, builder, offset) {
        const writeRow = block.createWriter(feature, column, builder, offset);
        if (offset > 0) for (let entry = 0; entry < indices.length; entry++) indices[entry] += offset;
        let next = 0;
        return (row) => {
          if (weights[row] === 0) return writeRow(row);
          const [start, end] = [offsets[next], offsets[++next]];
          builder.appendEntries(indices.subarray(start, end), values.subarray(start, end));
        };
      },
    };
  };
}

/** `weights` are those that `fitted` had. It overwrites `fitted.encodedRows`. */
export async function encodeTrainingRows(
  fitted: FittedEncoding,
  table: Table,
  weights: Float64Array,
  scheduler: CooperativeScheduler,
): Promise<Matrix> {
  const { encoding, encodedRows } = fitted;
  const onlyBlock = encoding.features.length === 1 ? encodedRows.get(encoding.features[0]) : undefined;
  if (onlyBlock?.rows === table.rows) return onlyBlock;
  const { fill, finish } = createTableEncoder(encoding, table, createBlockLookup(fitted, weights));
  await scheduler.forEachRange(table.rows, Math.min(getEncodedWidth(encoding), MAX_ROW_COST), fill);
  return finish();
}
