// Iterative stratification of multi-label rows (Sechidis, Tsoumakas and Vlahavas, 2011). The label with the fewest
// unassigned rows goes first, since the parts that it lacks cannot be supplied later.
import { range, type SparseMatrix, sum } from './matrix.ts';
import { type Random, shuffle } from './random.ts';
import { countLabels } from './target-lists.ts';

/** Stands for the label of the rows that have none. */
const NO_LABEL = -1;

interface Part {
  readonly fraction: number;
  /** The rows that it should have, and those that it has. */
  readonly targetSize: number;
  rowCount: number;
  readonly labelCounts: Int32Array;
}

/** Positive if part `a` needs a row of the label more than `b` does. `labelTotal` rows have that label. */
function compareNeeds(a: Part, b: Part, label: number, labelTotal: number): number {
  const capacityA = a.targetSize - a.rowCount;
  const capacityB = b.targetSize - b.rowCount;
  const countA = label === NO_LABEL ? 0 : a.labelCounts[label];
  const countB = label === NO_LABEL ? 0 : b.labelCounts[label];
  return (
    +(capacityA > 1e-9) - +(capacityB > 1e-9) ||
    +(countA === 0) - +(countB === 0) ||
    a.fraction * labelTotal - countA - (b.fraction * labelTotal - countB) ||
    capacityA - capacityB
  );
}

/**
 * Assigns each row a part, with sizes in proportion to `partSizes` and each label spread over the parts alike.
 * Rows with the same value in `groups` stay together.
 */
export function stratifyIteratively(
  indicators: SparseMatrix,
  partSizes: readonly number[],
  random: Random,
  groups?: ArrayLike<number>,
): Int32Array {
  const { rows: rowCount, columns: labelCount, indices: labels, offsets } = indicators;
  const order = shuffle(range(rowCount), random);
  const rowsByGroup = Map.groupBy(order, (row) => groups?.[row] ?? row);
  const rowsByLabel = Array.from({ length: labelCount }, (): number[] => []);
  order.forEach((row) => {
    for (let entry = offsets[row]; entry < offsets[row + 1]; entry++) rowsByLabel[labels[entry]].push(row);
  });
  const totals = countLabels(indicators);
  const unassignedCounts = totals.slice();
  const parts = partSizes.map((size): Part => {
    const fraction = size / sum(partSizes);
    return {
      fraction,
      targetSize: fraction * rowCount,
      rowCount: 0,
      labelCounts: new Int32Array(labelCount),
    };
  });
  const assigned = new Int32Array(rowCount);

  const choosePart = (label: number): number => {
    const mustFillEmpty = rowsByGroup.size <= parts.length;
    const labelTotal = label === NO_LABEL ? 0 : totals[label];
    let best = 0;
    for (let index = 1; index < parts.length; index++) {
      const emptiness = mustFillEmpty && +(parts[index].rowCount === 0) - +(parts[best].rowCount === 0);
      if ((emptiness || compareNeeds(parts[index], parts[best], label, labelTotal)) > 0) best = index;
    }
    return best;
  };
  const assignGroup = (row: number, label: number): void => {
    const group = groups?.[row] ?? row;
    const members = rowsByGroup.get(group);
    if (!members) return;
    const index = choosePart(label);
    rowsByGroup.delete(group);
    parts[index].rowCount += members.length;
    for (const member of members) {
      assigned[member] = index;
      for (let entry = offsets[member]; entry < offsets[member + 1]; entry++) {
        parts[index].labelCounts[labels[entry]]++;
        unassignedCounts[labels[entry]]--;
      }
    }
  };

  for (const pending = Array.from(range(labelCount)); pending.length > 0;) {
    const label = pending.reduce((a, b) => (unassignedCounts[b] < unassignedCounts[a] ? b : a));
    pending.splice(pending.indexOf(label), 1);
    rowsByLabel[label].forEach((row) => assignGroup(row, label));
  }
  order.forEach((row) => assignGroup(row, NO_LABEL));
  return assigned;
}
