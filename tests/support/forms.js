// The same rows in each form that the library takes.

export function toDense(rows, Type = Float64Array) {
  const values = new Type(rows.length * rows[0].length);
  rows.forEach((row, index) => values.set(row, index * row.length));
  return { values, rows: rows.length, columns: rows[0].length };
}

export function toSparse(rows) {
  const [values, indices, offsets] = [[], [], [0]];
  for (const row of rows) {
    row.forEach((value, column) => value !== 0 && values.push(value) && indices.push(column));
    offsets.push(values.length);
  }
  return {
    values: Float64Array.from(values),
    indices: Int32Array.from(indices),
    offsets: Int32Array.from(offsets),
    rows: rows.length,
    columns: rows[0].length,
  };
}

export const FORMS = {
  nested: (rows) => rows.map((row) => [...row]),
  'typed rows': (rows) => rows.map((row) => Float64Array.from(row)),
  dense: (rows) => toDense(rows),
  sparse: toSparse,
};
