// The structures that the tile loops read. The caller allocates them in the arena. A tile is the part of the
// kernel matrix between a batch of rows and some columns, both of which are packed rows of features.
import { FLOAT64, PANEL } from '../codes';
import { loadAt, storeAt } from '../lanes';
import { RowsDescriptor } from '../rows-descriptor';
import { fillExp2Table } from '../exp2';

@unmanaged
export class KernelDescriptor {
  arithmetic: i32;
  term: i32;
  transform: i32;
  /** Lanes that one row takes in a panel: one for each common feature, or each pair of 16-bit ones. */
  slots: i32;
  hasRare: bool;
  /** Whether every row has an entry for every slot, and there is at least one. */
  keepsZeros: bool;
  /** Panels that are worked on together. */
  stripPanels: i32;
  degree: i32;
  scale: f64;
  offset: f64;
  /** Exponents are held above this, so that no later product is subnormal, which processors do slowly. */
  lowestExponent: f64;

  get exp2Table(): usize {
    return changetype<usize>(this) + 64;
  }

  /** 0, 1, …: the indices of a row that has every slot, which need not be stored with it. */
  get allSlots(): usize {
    return changetype<usize>(this) + 128;
  }

  /** The address of the indices of a row's common entries. */
  getCommonIndices(rows: RowsDescriptor, row: i32): usize {
    return this.keepsZeros ? this.allSlots : rows.indices + 4 * <usize>rows.getCommonStart(row);
  }

  get valueBytes(): usize {
    return this.arithmetic == FLOAT64 ? 8 : 4;
  }

  get panelBytes(): usize {
    return <usize>(this.slots * PANEL) * this.valueBytes;
  }

  /** Scratch for one batch row's strip. The extra cache line keeps the batch rows in different cache sets. */
  get stripBytes(): usize {
    return <usize>(this.stripPanels * PANEL) * this.valueBytes + 64;
  }
}

/** Some rows, with their common features also transposed into panels[panel][slot][PANEL]. */
@unmanaged
export class ColumnsDescriptor {
  rows: RowsDescriptor;
  ids: usize;
  count: i32;
  panels: usize;
  norms: usize;
}

@unmanaged
export class BatchDescriptor {
  rows: RowsDescriptor;
  ids: usize;
  count: i32;
  /** For each batch row, the address of its row of kernel values, or 0 if the row is not kept. */
  targets: usize;
  /** For each batch row, one byte: whether its target already holds the values. */
  ready: usize;
  /** The inverted index of rare features: bucket b holds postings starts[b] to starts[b + 1]. */
  starts: usize;
  postings: usize;
  bucketMask: i32;

  getRow(batchRow: i32): i32 {
    return loadAt<i32>(this.ids, batchRow);
  }

  isReady(batchRow: i32): bool {
    return this.ready != 0 && load<bool>(this.ready + batchRow);
  }
}

export function getKernelBytes(slots: i32): usize {
  return 128 + 4 * slots;
}

export function describeKernel(
  kernel: KernelDescriptor,
  arithmetic: i32,
  term: i32,
  transform: i32,
  slots: i32,
  hasRare: i32,
  keepsZeros: i32,
  stripPanels: i32,
  degree: i32,
  scale: f64,
  offset: f64,
): void {
  kernel.arithmetic = arithmetic;
  kernel.term = term;
  kernel.transform = transform;
  kernel.slots = slots;
  kernel.hasRare = hasRare != 0;
  kernel.keepsZeros = keepsZeros != 0 && slots > 0;
  kernel.stripPanels = stripPanels;
  kernel.degree = degree;
  kernel.scale = scale;
  kernel.offset = offset;
  kernel.lowestExponent = arithmetic == FLOAT64 ? -500 : -64;
  fillExp2Table(kernel.exp2Table, kernel.valueBytes);
  for (let slot = 0; slot < slots; slot++) storeAt<i32>(kernel.allSlots, slot, slot);
}

export function describeRows(
  rows: RowsDescriptor,
  offsets: usize,
  indices: usize,
  values: usize,
  norms: usize,
): void {
  rows.offsets = offsets;
  rows.indices = indices;
  rows.values = values;
  rows.norms = norms;
}

export function describeColumns(
  columns: ColumnsDescriptor,
  rows: RowsDescriptor,
  ids: usize,
  count: i32,
  panels: usize,
  norms: usize,
): void {
  columns.rows = rows;
  columns.ids = ids;
  columns.count = count;
  columns.panels = panels;
  columns.norms = norms;
}

export function describeRowBatch(
  batch: BatchDescriptor,
  rows: RowsDescriptor,
  ids: usize,
  count: i32,
  targets: usize,
  ready: usize,
): void {
  batch.rows = rows;
  batch.ids = ids;
  batch.count = count;
  batch.targets = targets;
  batch.ready = ready;
}
