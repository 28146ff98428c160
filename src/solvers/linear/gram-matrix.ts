// The Gram matrix of packed rows, for the many problems that share few rows.
import type { ParallelFor } from '../../runtime/parallel-for.ts';
import { GRAM_BAND_ROWS } from '../../simd/codes.ts';
import type { Loops } from '../../simd/generated/linear.ts';
import type { DesignMatrix } from './design-matrix.ts';
import { transpose } from './transpose.ts';
import { GRAM } from './tuning.ts';

/** size × size float32 values in the arena, with zeros past the last row. */
export interface GramMatrix {
  readonly address: number;
  readonly size: number;
}

export function getGramSize(rowCount: number): number {
  return GRAM_BAND_ROWS * Math.ceil(rowCount / GRAM_BAND_ROWS);
}

/** The scratch that each thread needs for `computeGramMatrix`. */
export function getGramScratchBytes(rowCount: number, width: number): number {
  return 4 * GRAM_BAND_ROWS * (getGramSize(rowCount) + width);
}

/** Undefined if it would take longer than `maxNs`. */
export async function computeGramMatrix(
  { context, rows, rowNs }: DesignMatrix,
  parallelFor: ParallelFor<Loops>,
  maxNs: number,
): Promise<GramMatrix | undefined> {
  const { arena, loops, scheduler } = context;
  const { count, isDense } = rows;
  const storeNs = GRAM.valueNs * count ** 2;
  if (storeNs > maxNs) return undefined;
  const size = getGramSize(count);
  const address = arena.reserve(4 * size * size);
  using _scope = arena.openScope();
  const columns = isDense ? 0 : (await transpose(context, rows)).address;
  const productNs = isDense
    ? (rowNs * count ** 2) / 2
    : GRAM.stepNs * loops.estimateGramSteps(columns, rows.width - 1);
  if (storeNs + productNs > maxNs) return undefined;
  if (!isDense) loops.compactColumns(columns, rows.entryCount);
  await parallelFor.run(
    {
      loop: 'computeGramBands',
      arguments: [rows.address, columns, count, size, address],
      items: size / GRAM_BAND_ROWS,
      itemNs: ((storeNs + productNs) * GRAM_BAND_ROWS) / size,
    },
    scheduler,
  );
  return { address, size };
}
