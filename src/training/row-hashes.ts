import { isSparse, type Matrix, selectRows, sliceRows } from '../core/matrix.ts';
import { withRowLoops } from './row-loops.ts';

/** Work that yields between blocks, so that it runs either synchronously or under a scheduler. */
export type Steps<Result> = Generator<void, Result>;

/** The values in one block of rows. */
const BLOCK_VALUES = 20_000;

/** Its arrays are valid only during the visit. */
export interface HashedBlock {
  /** The block's rows, and the index of the first in the caller's list. */
  readonly block: Matrix;
  readonly first: number;
  /** One for each stored value. That of a zero is 0. */
  readonly entryHashes: Int32Array;
  /** The sum of each row's entry hashes, modulo 2³². */
  readonly rowHashes: Int32Array;
}

function visitBlock(block: Matrix, first: number, visit: (hashed: HashedBlock) => void): void {
  withRowLoops((loops, arena) => {
    const values = arena.copy(Float64Array, block.values).byteOffset;
    const [indices, offsets] = isSparse(block)
      ? [block.indices, block.offsets].map((array) => arena.copy(Int32Array, array).byteOffset)
      : [0, 0];
    const entryHashes = arena.allocate(Int32Array, block.values.length);
    const rowHashes = arena.allocate(Int32Array, block.rows);
    const outputs = [entryHashes.byteOffset, rowHashes.byteOffset] as const;
    loops.hashRows(block.rows, block.columns, values, indices, offsets, ...outputs);
    visit({ block, first, entryHashes, rowHashes });
  });
}

/** Hashes the listed rows, which must be distinct and ascend, one block at a time. */
export function* hashRowBlocks(
  matrix: Matrix,
  rows: Int32Array,
  visit: (hashed: HashedBlock) => void,
): Steps<void> {
  const blockSize = Math.ceil(BLOCK_VALUES / (1 + matrix.values.length / matrix.rows));
  for (let first = 0; first < rows.length; first += blockSize) {
    const list = rows.subarray(first, first + blockSize);
    const isRun = list[list.length - 1] - list[0] === list.length - 1;
    visitBlock(
      isRun ? sliceRows(matrix, list[0], list[0] + list.length) : selectRows(matrix, list),
      first,
      visit,
    );
    yield;
  }
}
