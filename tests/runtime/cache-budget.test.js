// Resident memory, measured in a process whose container limit makes the default cache budget 120 MB.
import { expect, test } from 'vitest';
import { runModule } from '../support/process.js';

const BUDGET_MB = 120;

/** Random labels make most rows support vectors, so each fit's cache could fill the budget. */
async function runProgram(body) {
  const program = `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { trainClassifier, tune } from 'widemargin';
    import { generateDataset, ROW_GENERATORS, createArray } from '../support/generate.js';
    process.constrainedMemory = () => ${4 * BUDGET_MB} * 2 ** 20;
    const { x } = generateDataset(ROW_GENERATORS.signed, 8000);
    const y = x.map((_, row) => row % 2);
    const fit = (options) => trainClassifier(x, y, { gamma: 4, threads: 2, ...options });
    const hash = (model) => JSON.stringify(model.machines);
    await trainClassifier(x.slice(0, 500), y.slice(0, 500));
    const baseline = process.memoryUsage.rss();
    const getPeakMb = () => (1024 * process.resourceUsage().maxRSS - baseline) / 1e6;
    const getResidentMb = () => (process.memoryUsage.rss() - baseline) / 1e6;
    const print = (result) => console.log(JSON.stringify(result));
    ${body}`;
  return JSON.parse(await runModule(program));
}

test.concurrent(
  'concurrent calls share one budget, which changes no bit and is freed when idle',
  async () => {
    const { peakMb, busyMb, idleMb, modelCount } = await runProgram(`
    const tuning = tune(x, y, { grid: { C: [1, 2] }, gamma: 4, folds: 2, threads: 2 });
    const models = await Promise.all(createArray(6, () => fit()));
    await tuning;
    const peakMb = getPeakMb();
    models.push(await fit());
    const modelCount = new Set(models.map(hash)).size;
    const busyMb = getResidentMb();
    // The idle timeout is 5 s, and the collection after it may come late on a busy machine.
    for (let second = 0; second < 20 && getResidentMb() >= busyMb - ${0.75 * BUDGET_MB}; second++) await sleep(1000);
    print({ peakMb, busyMb, idleMb: getResidentMb(), modelCount });`);
    expect(modelCount).toBe(1);
    // Without a common budget, the seven calls take 840 MB. The rest is the heap and a worker thread.
    expect(peakMb).toBeLessThan(BUDGET_MB + 250);
    expect(idleMb).toBeLessThan(busyMb - 0.75 * BUDGET_MB);
  },
);

test.concurrent('small calls do not keep the cache of a large one', async () => {
  const { busyMb, laterMb } = await runProgram(`
    await fit({ threads: 1 });
    const busyMb = getResidentMb();
    for (let call = 0; call < 13; call++) {
      await trainClassifier(x.slice(0, 50), y.slice(0, 50));
      await sleep(500);
    }
    print({ busyMb, laterMb: getResidentMb() });`);
  expect(laterMb).toBeLessThan(busyMb - 0.75 * BUDGET_MB);
});

test.concurrent('a larger memoryMb raises the budget', async () => {
  const { peakMb } = await runProgram(`
    await Promise.all(createArray(4, () => fit({ memoryMb: 1000, threads: 1 })));
    print({ peakMb: getPeakMb() });`);
  expect(peakMb).toBeGreaterThan(3 * BUDGET_MB);
});

test.concurrent('concurrent fits of many classes keep their kernel matrices within the budget', async () => {
  const { peakMb } = await runProgram(`
    // Each matrix takes 72 MB, so only one fits.
    const values = new Float64Array(6000 * 128).map((_, index) => Math.sin(index * index));
    const rows = { values, rows: 6000, columns: 128 };
    const labels = createArray(6000, (row) => row % 24);
    const options = { gamma: 0.01, scale: 'none', maxIterations: 1, threads: 2 };
    const fitRepeatedly = async () => {
      for (let call = 0; call < 3; call++) await trainClassifier(rows, labels, options);
    };
    await Promise.all(createArray(3, fitRepeatedly));
    print({ peakMb: getPeakMb() });`);
  expect(peakMb).toBeLessThan(BUDGET_MB + 110);
});
