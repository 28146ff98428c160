import { createPythonPeer, widemargin } from '../implementations.js';
import { createLibsvmLoader, createTableLoader } from '../data.js';
import {
  createColdAndWarmColumns,
  createPeerScoreColumn,
  createPeerTimeColumn,
  peakMemoryColumn,
  scoreColumn,
  sizeColumn,
} from '../report/columns.js';
import { computeSpeedup, requireOnEach } from '../report/compare.js';
import { formatObjective } from '../report/format.js';
import { createWorkloads } from '../workload.js';

// `optimum` is the lowest primal objective that any solver has reached. `peerTolerance` is the loosest of 1, 0.5,
// 0.2, 0.1, … at which LIBLINEAR comes within about 1e-4 of its own optimum; on linear-sector, within 1e-3.
const createLinearRow = (name, data, C, optimum, peerTolerance, options) => [
  `linear-${name}`,
  data,
  { kernel: 'linear', C, ...options },
  { optimum, peerTolerance },
];
const createL1Row = (name, data, optimum, peerTolerance) =>
  createLinearRow(`l1-${name}`, data, 1, optimum, peerTolerance, { penalty: 'l1', loss: 'squared-hinge' });

/** Two classes: those up to `lastClass`, and the others. */
const mergeClasses = (load, lastClass) => (directories) =>
  Object.fromEntries(
    Object.entries(load(directories)).map(([part, { x, y }]) => [
      part,
      { x, y: y.map((label) => +(label > lastClass)) },
    ]),
  );

export default {
  name: 'linear',
  // prettier-ignore
  workloads: createWorkloads([createPythonPeer('LIBLINEAR', 'liblinear'), widemargin], [
    createLinearRow('a9a', createLibsvmLoader('a9a'), 1, 11433.39, 0.1),
    createLinearRow('w8a', createLibsvmLoader('w8a'), 1, 1182.86, 0.05),
    createLinearRow('cod-rna', createLibsvmLoader('cod-rna'), 1, 8230.66, 0.2),
    createLinearRow('skin', createLibsvmLoader('skin'), 1, 41793.53, 0.2),
    createLinearRow('a9a-C100', createLibsvmLoader('a9a'), 100, 1142271.1, 0.1),
    createLinearRow('sector', createLibsvmLoader('sector'), 1, 5373.73, 0.01),
    createLinearRow('spam', createTableLoader('spam'), 1, 679.876, 0.05),
    createLinearRow('cells', createTableLoader('cells'), 1, 658.981, 0.02),
    createLinearRow('credit', createTableLoader('credit'), 1, 1460.378, 0.1),
    createLinearRow('churn', createTableLoader('churn'), 1, 1126.0, 0.005),
    createL1Row('a9a', createLibsvmLoader('a9a'), 13758.02, 0.002),
    createL1Row('spam', createTableLoader('spam'), 950.801, 0.0002),
    createL1Row('sector', createLibsvmLoader('sector'), 8980.92, 0.1),
    createL1Row('sector-halves', mergeClasses(createLibsvmLoader('sector'), 52), 2781.352, 0.005),
  ]),
  tables: [
    {
      title: 'Linear workloads: seconds to fit',
      columns: [sizeColumn, createPeerTimeColumn('LIBLINEAR'), ...createColdAndWarmColumns('fit', 'coldFit')],
    },
    {
      title: 'Linear workloads: answers and memory',
      columns: [
        ['Primal objective', ({ candidate }) => formatObjective(candidate.objective)],
        ['Best known', ({ optimum }) => formatObjective(optimum)],
        scoreColumn,
        peakMemoryColumn,
        ["LIBLINEAR's objective", ({ peers }) => formatObjective(peers.LIBLINEAR?.objective)],
        createPeerScoreColumn('LIBLINEAR'),
      ],
    },
  ],
  targets: [requireOnEach('First linear fit, against LIBLINEAR', 2, (row) => computeSpeedup(row, 'coldFit'))],
};
