// Default options on raw text and on a few embeddings for each class, against scikit-learn's usual pipelines.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parseTable } from 'widemargin/formats';
import {
  createPythonPeer,
  getRunnerPath,
  requireInstalled,
  runRunner,
  widemargin,
} from '../implementations.js';
import { UnavailableError } from '../data.js';
import { createEmbeddingSampler, createGenerator, createSampler } from '../generate.js';
import {
  createPeerScoreColumn,
  createPeerTimeColumn,
  createSpeedupColumn,
  createTimeColumn,
  peakMemoryColumn,
  scoreColumn,
  sizeColumn,
} from '../report/columns.js';
import { requireAtMost, requireOnEach } from '../report/compare.js';
import { formatInteger, formatScore, formatSignificant } from '../report/format.js';

const PEER = 'scikit-learn';

// A corpus is { train, test }, each { texts, labels }. Where the labels are lists, the score is micro F1.
const loadCorpus = (name, extension, target) => async (settings) => {
  const readPart = async (file) => {
    if (!existsSync(join(settings.data, file)))
      throw new UnavailableError(`${file} is not in ${settings.data}`);
    const records = await parseTable(gunzipSync(readFileSync(join(settings.data, file))));
    return { texts: records.map(({ text }) => text), labels: records.map((record) => record[target]) };
  };
  return {
    train: await readPart(`${name}.${extension}.gz`),
    test: await readPart(`${name}.t.${extension}.gz`),
  };
};

/** The texts of the first `classCount` classes. */
const selectClasses = (load, classCount) => async (settings) => {
  const corpus = await load(settings);
  const classes = [...new Set(corpus.train.labels)].slice(0, classCount);
  const selectPart = ({ texts, labels }) => ({
    texts: texts.filter((_, row) => classes.includes(labels[row])),
    labels: labels.filter((label) => classes.includes(label)),
  });
  return { train: selectPart(corpus.train), test: selectPart(corpus.test) };
};

/** Texts of 6 to 17 words from a Zipf distribution. A fifth of the words are shifted by the text's class. */
const generateCorpus = (rowCount, classCount) => () => {
  const { uniform } = createSampler();
  const drawLetter = () => String.fromCharCode(97 + 26 * uniform() ** 1.5);
  const words = Array.from({ length: 50_000 }, (_, rank) =>
    Array.from({ length: 2 + Math.log10(rank + 1) * (1 + uniform()) }, drawLetter).join(''),
  );
  const drawWord = (shift) => words[(Math.floor(words.length ** uniform()) + shift) % words.length];
  const drawText = (label) =>
    Array.from({ length: 6 + 12 * uniform() }, () => drawWord(uniform() < 0.2 ? 500 * (label + 1) : 0)).join(
      ' ',
    );
  const drawPart = (count) => {
    const labels = Array.from({ length: count }, () => Math.floor(classCount * uniform()));
    return { texts: labels.map(drawText), labels };
  };
  return { train: drawPart(rowCount), test: drawPart(5_000) };
};

/** Writes the workload's corpus on first use, and runs a runner on it. */
const createTextImplementation = (name, getCommand, script, ours) => ({
  name,
  ours,
  async measure({ workload, directory, settings }) {
    const path = join(directory, 'corpus.json');
    if (!existsSync(path)) writeFileSync(path, JSON.stringify(await workload.corpus(settings)));
    return runRunner(getCommand(settings), [getRunnerPath(script), path]);
  },
});

const ourText = createTextImplementation('widemargin', () => process.execPath, 'text.js', true);
const peerText = createTextImplementation(
  PEER,
  (settings) => requireInstalled(settings, 'bin/python'),
  'text.py',
);

const createTextWorkload = (name, corpus, implementations) => ({
  name: `text-${name}`,
  kind: 'text',
  corpus,
  implementations,
});

const createFewShotWorkload = (columns, classCount) => ({
  name: `few-shot-${columns}`,
  kind: 'embedding',
  task: 'classification',
  data: createGenerator(5 * classCount, columns, createEmbeddingSampler(columns, classCount)),
  options: {},
  implementations: [createPythonPeer(PEER, 'few-shot'), widemargin],
});

const createScoreTarget = (name, kind, tolerance) =>
  requireAtMost(
    name,
    tolerance > 0 ? `within ${tolerance} of ${PEER}'s` : `at least ${PEER}'s`,
    (row) => (row.kind === kind ? [1 - row.candidate.score, 1 - row.peers[PEER]?.score + tolerance] : []),
    (error) => `error ${formatScore(error)}`,
  );

export default {
  name: 'text',
  workloads: [
    createTextWorkload('banking77', loadCorpus('banking77', 'csv', 'category'), [peerText, ourText]),
    createTextWorkload('banking77-5', selectClasses(loadCorpus('banking77', 'csv', 'category'), 5), [
      peerText,
      ourText,
    ]),
    createTextWorkload('nlupp', loadCorpus('nlupp', 'jsonl', 'tags'), [peerText, ourText]),
    createTextWorkload('50k', generateCorpus(50_000, 10), [peerText, ourText]),
    createTextWorkload('1m', generateCorpus(1_000_000, 10), [ourText]),
    createFewShotWorkload(384, 20),
    createFewShotWorkload(768, 50),
  ],
  tables: [
    {
      title: 'Raw text to a model, with default options: seconds',
      includesRow: ({ kind }) => kind === 'text',
      columns: [
        createPeerTimeColumn(PEER),
        createTimeColumn('widemargin', 'fit'),
        createSpeedupColumn('fit'),
        scoreColumn,
        createPeerScoreColumn(PEER),
        peakMemoryColumn,
        ['Model MB', ({ candidate }) => formatSignificant(candidate.modelMb)],
      ],
    },
    {
      title: 'Embeddings with 5 rows a class, against the best of SVC, LinearSVC and LogisticRegression',
      includesRow: ({ kind }) => kind === 'embedding',
      columns: [sizeColumn, scoreColumn, createPeerScoreColumn(PEER)],
    },
  ],
  targets: [
    requireOnEach('Raw text to a model, against TfidfVectorizer and LinearSVC', 2),
    createScoreTarget('Accuracy on text', 'text', 0),
    createScoreTarget('Accuracy on embeddings with 5 rows a class', 'embedding', 0.01),
    requireAtMost(
      'Peak memory on text',
      '≤ 4 GB',
      ({ candidate }) => [candidate.peakMb, 4096],
      (mb) => `${formatInteger(mb)} MB`,
    ),
  ],
};
