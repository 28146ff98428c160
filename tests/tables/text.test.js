import { describe, expect, test } from 'vitest';
import {
  crossValidate,
  loadModel,
  trainClassifier,
  trainMultiLabelClassifier,
  trainNoveltyDetector,
  trainRegressor,
  tune,
} from 'widemargin';
import { fromJson, fromLibsvm, parseTable, toJson, toLibsvm, toOnnx } from 'widemargin/formats';
import { readTable } from 'widemargin/node';
import { getVegaPath } from '../support/files.js';
import { createSampler } from '../support/generate.js';

const LABELS = ['spam', 'ham', 'spam', 'ham'];
const MESSAGES = ['win a prize', 'see you at six', 'claim your prize now', 'are you home yet'];

/** Six words each, of which two come from the class's own ten. */
function createCorpus(rowCount, classCount = 3, seed = 1) {
  const random = createSampler(seed).uniform;
  const toWord = (number) =>
    [...((number * 7919) % 456_976).toString(26)]
      .map((digit) => String.fromCharCode(97 + parseInt(digit, 26)))
      .join('');
  const drawWord = (first, count) => toWord(1 + first + Math.floor(count * random()));
  return Array.from({ length: rowCount }, (_, row) => {
    const words = [0, 1, 2, 3, 4, 5].map((index) =>
      index % 3 ? drawWord(0, 2000) : drawWord(2000 + 10 * (row % classCount), 10),
    );
    return { text: words.join(' '), topic: `t${row % classCount}` };
  });
}

const computeAccuracy = (model, rows) =>
  model.predict(rows).filter((label, row) => label === rows[row][model.target]).length / rows.length;
const getFeatures = (model) => model.description.encoding.features;
const getKinds = (model) => Object.fromEntries(getFeatures(model).map(({ name, kind }) => [name, kind]));
const includesText = (model, text) => Buffer.from(model.toBytes()).includes(text);

describe('encoding', () => {
  /** The documented formula, for texts of letters and spaces. */
  function computeTfIdf(texts, [minWords, maxWords], [minCharacters, maxCharacters]) {
    const listSlices = (items, min, max) =>
      items.flatMap((_, start) =>
        items
          .map((_item, end) => items.slice(start, end + 1))
          .filter(({ length }) => length >= min && length <= max),
      );
    const analyzers = [
      (words) => listSlices(words, minWords, maxWords).map((slice) => `w${slice.join(' ')}`),
      (words) =>
        words.flatMap((word) =>
          listSlices([...` ${word} `], minCharacters, maxCharacters).map((slice) => `c${slice.join('')}`),
        ),
    ];
    const rows = texts.map(() => new Map());
    for (const analyze of analyzers) {
      const documents = texts.map((text) =>
        Map.groupBy(analyze(text.toLowerCase().match(/\S+/g) ?? []), String),
      );
      documents.forEach((terms, row) => {
        const computeIdf = (term) =>
          1 + Math.log(texts.length / documents.filter((other) => other.has(term)).length);
        const entries = Array.from(terms, ([term, { length }]) => [
          term,
          (1 + Math.log(length)) * computeIdf(term),
        ]);
        const length = Math.hypot(...entries.map(([, value]) => value));
        for (const [term, value] of entries) rows[row].set(term, value / length);
      });
    }
    return rows;
  }

  test.each([
    [
      [1, 2],
      [3, 5],
    ],
    [
      [2, 3],
      [2, 2],
    ],
    [
      [1, 1],
      [4, 8],
    ],
  ])(
    'word n-grams %j and character n-grams %j give the tf-idf of the formula',
    async (wordNgrams, characterNgrams) => {
      const random = createSampler(2).uniform;
      const letters = [...'abAéß𐐨  \n'];
      const texts = Array.from({ length: 12 }, () =>
        Array.from({ length: 40 }, () => letters[Math.floor(random() * letters.length)]).join(''),
      );
      const model = await trainClassifier(
        texts,
        texts.map((_, row) => row % 2),
        { wordNgrams, characterNgrams, C: 1e-3 },
      );
      const [{ wordTerms, characterTerms }] = getFeatures(model);
      const terms = [...wordTerms.map((term) => `w${term}`), ...characterTerms.map((term) => `c${term}`)];
      const expected = computeTfIdf(texts, wordNgrams, characterNgrams);
      expect(new Set(terms)).toEqual(new Set(expected.flatMap((row) => [...row.keys()])));
      expect(model.supportVectors).toHaveLength(texts.length);
      const errors = model.supportVectors.flatMap((vector, row) =>
        vector.map((value, column) => Math.abs(value - (expected[row].get(terms[column]) ?? 0))),
      );
      expect(Math.max(...errors)).toBeLessThan(1e-6);
    },
  );

  test.each([
    ['Hasn’t ARRIVED?!!', ["hasn't", 'arrived', '?', '!!']],
    ['cafe\u0301 ＡＢＣ１ Straße', ['café', 'abc1', 'straße']],
    ['手机很好 OKです', ['手', '机', '很', '好', 'ok', 'で', 'す']],
    ['ดีมาก नमस्ते', ['ดี', 'ม', 'า', 'ก', 'नमस्ते']],
    ['good😀😀\u00a0x\ud800', ['good', '😀😀', 'x', '\ud800']],
  ])('%j has the words %j, also in the model file', async (text, words) => {
    const model = await trainClassifier([text, ''], [1, 0], { wordNgrams: [1, 1] });
    const loaded = loadModel(model.toBytes());
    expect(getFeatures(loaded)[0].wordTerms).toEqual(words);
    expect(loaded.decisionFunction([text])).toEqual(model.decisionFunction([text]));
    expect(loaded.predict([text])).toEqual([1]);
  });

  test('every character joins, splits or separates words as its Unicode properties say', async () => {
    const unspaced =
      /(?=\p{L})[\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
    const listWords = (c) => {
      if (/[\s\p{Cc}\u200b]/u.test(c)) return ['q', 'z'];
      const isJoined = /[\p{M}\p{Cf}']/u.test(c) || (/[\p{L}\p{N}]/u.test(c) && !unspaced.test(c));
      return isJoined ? [`q${c}z`] : ['q', c, 'z'];
    };
    const characters = [...Array(0x3200).keys(), 0x4e2d, 0x10428, 0x1f600]
      .map((codePoint) => String.fromCodePoint(codePoint))
      .filter((c) => c !== '’' && `q${c}z`.normalize('NFKC').toLowerCase() === `q${c}z`);
    const texts = characters.map((c) => `q${c}z`);
    const options = { wordNgrams: [1, 1], characterNgrams: 'none' };
    const model = await trainClassifier(
      texts,
      texts.map((_, row) => row % 2),
      options,
    );
    expect(new Set(getFeatures(model)[0].wordTerms)).toEqual(new Set(characters.flatMap(listWords)));
  });

  test('a text that normalization lengthens keeps all its n-grams', async () => {
    const [short, long] = await Promise.all(
      ['ﷺ', 'ﷺ'.normalize('NFKC')].map((text) =>
        trainClassifier([text, 'no'], [1, 0], { characterNgrams: [1, 8] }),
      ),
    );
    expect(getFeatures(short)).toEqual(getFeatures(long));
  });

  test('models that evict each other from the arena keep their decisions', async () => {
    const corpora = [1, 2, 3].map((seed) => createCorpus(20_000, 2, seed));
    const options = { target: 'topic', wordNgrams: [1, 6], characterNgrams: 'none', maxIterations: 1 };
    const models = await Promise.all(corpora.map((rows) => trainClassifier(rows, options)));
    const decide = () => models.map((model, index) => model.decisionFunction(corpora[index].slice(0, 20)));
    const expected = decide();
    expect(new Set(expected.flat()).size).toBe(60);
    for (let round = 0; round < 3; round++) expect(decide()).toEqual(expected);
  });

  test('empty, missing and unseen texts get the intercept, and strict rejects only a missing one', async () => {
    const model = await trainClassifier([...MESSAGES, '', null], [...LABELS, 'ham', 'ham']);
    const [intercept] = model.description.intercepts;
    expect(model.decisionFunction([null, '', ' ', 'N/A', 'qqqq'])).toEqual(new Array(5).fill(intercept));
    expect(model.predict(['qqqq'], { strict: true })).toEqual(['ham']);
    expect(() => model.predict(['win', null], { strict: true })).toThrow(/Row 1.*missing value/);
    expect(model.predict([])).toEqual([]);
  });

  test('a row is encoded alike alone, in a batch, as a record and as a text', async () => {
    const rows = createCorpus(60);
    const model = await trainClassifier(rows, { target: 'topic' });
    const texts = createCorpus(10, 3, 2).map(({ text }) => text);
    const expected = model.classScores(texts);
    expect(texts.map((text) => model.classScores([{ text }])[0])).toEqual(expected);
    expect(texts.map((text) => model.predictOne(text))).toEqual(await model.predictAsync(texts));
    expect(texts.map((text) => model.predictOne({ text }))).toEqual(model.predict(texts));
  });

  test('weight 2 is the text twice, and weight 0 keeps its words out of the model', async () => {
    const weighted = await trainClassifier([...MESSAGES, 'secret'], [...LABELS, 'ham'], {
      sampleWeight: [2, 1, 1, 1, 0],
    });
    const repeated = await trainClassifier([...MESSAGES, MESSAGES[0]], [...LABELS, LABELS[0]]);
    const listIdf = (model) => {
      const idf = getFeatures(model)[0].idfRuns.flatMap(([count, value]) => new Array(count).fill(value));
      return new Map(model.columnNames.map((name, column) => [name, idf[column]]));
    };
    expect(listIdf(weighted)).toEqual(listIdf(repeated));
  });

  test('maxVocabularySize keeps the most frequent terms, with a notice', async () => {
    const model = await trainClassifier(MESSAGES, LABELS, { maxVocabularySize: 3, characterNgrams: 'none' });
    expect(model.columnNames.toSorted()).toEqual(['text=prize', 'text=you']);
    expect(model.report.notices.join()).toMatch(/Kept the 2 most frequent of 24 n-grams/);
  });

  test('a classifier of 40,000 texts, counted by weight, has a smaller default C', async () => {
    const getC = async (weight, options) =>
      (await trainClassifier(MESSAGES, LABELS, { sampleWeight: LABELS.map(() => weight), ...options }))
        .parameters.C;
    expect([await getC(9_999), await getC(10_000)]).toEqual([1, 0.35]);
    for (const options of [{ C: 1 }, { penalty: 'l1' }, { loss: 'hinge' }])
      expect(await getC(10_000, options)).toBe(1);
  });

  test('many long texts keep only the terms that two of them have, unless a size is given', async () => {
    const texts = createCorpus(100).map(({ text }, row) => `${text} ${'filler '.repeat(50)}serial${row}`);
    const train = (options) =>
      trainClassifier(
        texts,
        texts.map((_, row) => row % 3),
        options,
      );
    expect(getFeatures(await train())[0]).toMatchObject({
      characterNgrams: [3, 5],
      wordTerms: expect.not.arrayContaining(['serial42']),
    });
    expect(getFeatures(await train({ maxVocabularySize: 1e5 }))[0].wordTerms).toContain('serial42');
  });

  test.each([
    [MESSAGES, { wordNgrams: 'none', characterNgrams: 'none' }, /leave no terms/],
    [MESSAGES, { text: ['text'], ignore: ['text'] }, /Name it once/],
    [[{ a: 1 }, { a: 2 }, { a: 3 }, { a: 4 }], { wordNgrams: [1, 1] }, /wordNgrams.*no effect/],
    [[{ a: 1 }, { a: 2 }, { a: 3 }, { a: 4 }], { quantization: 'none' }, /quantization.*no effect/],
    [['a', 'b', 'c', { d: 1 }], {}, /Row 3.*column of texts/],
  ])('%j with %j is rejected', async (x, options, message) => {
    await expect(trainClassifier(x, LABELS, options)).rejects.toThrow(message);
  });
});

describe('recognition', () => {
  const FIRST_NAMES = ['Anna', 'Omar', 'Wei', 'Jose', 'Priya', 'Lars'];
  const createName = (row) => `${FIRST_NAMES[row % 6]} ${FIRST_NAMES[Math.floor(row / 6)]}sson`;
  const trainWith = (name, createCell) =>
    trainClassifier(
      Array.from({ length: 36 }, (_, row) => ({ size: row % 5, [name]: createCell(row), label: row % 2 })),
      { target: 'label' },
    );

  test.each([
    ['who', createName],
    ['who', (row) => createName(row).toLowerCase()],
    ['who', (row) => `${createName(row)}, Mrs. John Bradley (Florence)`.toUpperCase()],
    ['who', (row) => createName(row).replace(' ', ' van der ')],
    ['who', (row) => `山田 太${String.fromCharCode(0x4e00 + row)}`],
    ['full_name', (row) => `maria de la cruz ${createName(row)}`.toLowerCase()],
    ['contact', (row) => `${createName(row).replace(' ', '.')}@mail.example.org`],
    ['where', (row) => `${row} North Main Street, Apt 4, Springfield, IL 62704`],
    ['link', (row) => `https://example.org/a-long-page-title/${row}`],
    ['key', (row) => `550e8400-e29b-41d4-a716-4466554400${row}`],
  ])('a column %j of identifiers never reaches the model file (%#)', async (name, createCell) => {
    const model = await trainWith(name, createCell);
    expect(getKinds(model)).toEqual({ size: 'numeric' });
    expect(includesText(model, 'sson')).toBe(false);
  });

  test.each([
    ['text', (row) => `The parcel ${row} did not arrive.`],
    ['text', (row) => `Wall St. Bears Claw Back Into the Black Again ${row}`],
    ['text', (row) => `这个手机很好用${row}`],
    ['text', (row) => `สินค้านี้ดีมากและส่งของเร็วมากเลยค่ะ ${row}`],
    ['text', (row) => `لم تصل البطاقة حتى الآن يا سيدي ${row}`],
    ['categorical', (row) => ['neither agree nor disagree', 'agree to some extent'][row % 2]],
  ])('phrases are %s (%#)', async (kind, createCell) => {
    expect(getKinds(await trainWith('answer', createCell)).answer).toBe(kind);
  });

  test.each([
    'movies.json',
    'airports.csv',
    'birdstrikes.csv',
    'cars.json',
    'la-riots.csv',
    'political-contributions.json',
  ])('%s has no text column', async (file) => {
    const rows = (await readTable(getVegaPath(file))).slice(0, 50);
    const textOnly = rows.map((row) =>
      Object.fromEntries(Object.entries(row).filter(([, cell]) => typeof cell === 'string')),
    );
    const categorical = Object.keys(rows[0]).filter(
      (name) => rows.some((row) => typeof row[name] === 'number') && textOnly.some((row) => name in row),
    );
    const model = await trainClassifier(
      textOnly.map((row, index) => ({ ...row, size: index % 7 })),
      rows.map((_, row) => row % 2),
      { categorical },
    );
    expect(Object.values(getKinds(model))).not.toContain('text');
    expect(model.kernel.name).toBe('rbf');
  });

  test('the option text reads any column as text', async () => {
    const rows = Array.from({ length: 36 }, (_, row) => ({ name: createName(row), label: row % 2 }));
    expect(getKinds(await trainClassifier(rows, { target: 'label', text: ['name'] }))).toEqual({
      name: 'text',
    });
  });
});

describe('training', () => {
  test('the defaults are the linear kernel and the squared hinge, unless an option implies others', async () => {
    const train = async (options) => {
      const { kernel, parameters } = await trainClassifier(MESSAGES, LABELS, options);
      return [kernel.name, parameters.loss];
    };
    expect(await train()).toEqual(['linear', 'squared-hinge']);
    expect(await train({ loss: 'hinge' })).toEqual(['linear', 'hinge']);
    expect(await train({ gamma: 1 })).toEqual(['rbf', 'hinge']);
    expect(await train({ nu: 0.5 })).toEqual(['linear', undefined]);
  });

  test('regression, several labels and novelty detection take texts', async () => {
    const regressor = await trainRegressor(MESSAGES, [10, 0, 10, 0]);
    expect(regressor.predictOne('a prize')).toBeGreaterThan(regressor.predictOne('you at home'));
    const multiLabel = await trainMultiLabelClassifier(
      MESSAGES,
      LABELS.map((label) => [label]),
    );
    expect(multiLabel.predict(['a prize'], { top: 1 })).toEqual([['spam']]);
    const detector = await trainNoveltyDetector(MESSAGES);
    expect(detector.decisionFunction(['qqq zzz'])[0]).toBeLessThan(0);
  });

  test('every file format gives the same model', async () => {
    const rows = createCorpus(30);
    const files = [
      ['text,topic', ...rows.map(({ text, topic }) => `${text},${topic}`)].join('\n'),
      rows.map((row) => JSON.stringify(row)).join('\n'),
    ];
    const expected = (await trainClassifier(rows, { target: 'topic' })).classScores(rows);
    for (const file of files)
      expect((await trainClassifier(await parseTable(file), { target: 'topic' })).classScores(rows)).toEqual(
        expected,
      );
  });

  function createMixedRows(seed, getLabel) {
    const random = createSampler(seed).uniform;
    return createCorpus(300, 2, seed).map(({ text, topic }) => {
      const row = {
        text,
        amount: 1e6 * (random() - 0.5),
        age: random() - 0.5,
        shop: `s${Math.floor(4 * random())}`,
      };
      return { ...row, label: getLabel({ ...row, topic }) };
    });
  }

  test.each([
    ['the text', ({ topic }) => topic, 'text'],
    ['a category', ({ shop }) => shop < 's2', 'text'],
    ['the text and a number', ({ topic, amount }) => topic === 't0' && amount > -2e5, 'text'],
    ['two numbers, nonlinearly', ({ amount, age }) => amount * age > 0, undefined],
  ])('a label that depends on %s is learned beside the other columns', async (_, getLabel, kind) => {
    const model = await trainClassifier(createMixedRows(1, getLabel), { target: 'label' });
    expect(getKinds(model).text).toBe(kind);
    expect(computeAccuracy(model, createMixedRows(2, getLabel))).toBeGreaterThan(0.85);
    expect(model.report.notices.join().includes('Did not read "text" as text')).toBe(!kind);
  });

  test('cross-validation fits the vocabulary inside each fold', async () => {
    const rows = createCorpus(30, 2);
    const options = { target: 'topic', maxVocabularySize: 60 };
    const { scores } = await crossValidate(rows, { ...options, split: 'time', folds: 2, metric: 'accuracy' });
    const lastFold = await trainClassifier(rows.slice(0, 20), options);
    expect(scores[1]).toBe(computeAccuracy(lastFold, rows.slice(20)));
  });

  test('copies of a text are duplicates in any letter case, unless the text is common', async () => {
    const rows = createCorpus(200);
    const copies = rows.slice(0, 7).map((row) => ({ ...row, text: row.text.toUpperCase() }));
    const common = Array.from({ length: 60 }, () => ({ text: 'thank you very much', topic: 't0' }));
    const { report } = await trainClassifier([...rows, ...copies, ...common], {
      target: 'topic',
      probability: true,
    });
    expect(report.notices.join()).toContain('Found 7 duplicate rows');
  });

  test('training encodes two text columns as prediction does, with or without rows of weight 0', async () => {
    const titles = createCorpus(60, 3, 2);
    const rows = createCorpus(60).map((row, index) => ({ ...row, title: titles[index].text }));
    const sampleWeight = rows.map((_, index) => +(index % 4 > 0));
    const options = { target: 'topic', text: ['text', 'title'], tolerance: 1e-8 };
    const weighted = await trainClassifier(rows, { ...options, sampleWeight });
    const selected = await trainClassifier(
      rows.filter((_, index) => sampleWeight[index]),
      options,
    );
    expect(weighted.classScores(rows)).toEqual(selected.classScores(rows));
    // At the optimum of the squared hinge, a row's multiplier is 2C times its shortfall from the margin.
    const [{ vectors, coefficients }] = selected.machines;
    const supportRows = vectors.map(
      (vector) => rows.filter((_, index) => sampleWeight[index])[selected.supportIndices[vector]],
    );
    selected.classScores(supportRows).forEach(([decision], index) => {
      expect(coefficients[index]).toBeCloseTo(2 * (Math.sign(coefficients[index]) - decision), 3);
    });
  });

  test('tune searches the n-grams that the options leave open', async () => {
    const rows = createCorpus(60);
    const listSearchedOptions = async (options) => {
      const { results, model } = await tune(rows, { target: 'topic', estimate: false, ...options });
      expect(model.kernel.name).toBe('linear');
      return new Set(results.flatMap(({ parameters }) => Object.keys(parameters)));
    };
    expect(await listSearchedOptions()).toEqual(new Set(['C', 'wordNgrams', 'characterNgrams']));
    expect(await listSearchedOptions({ wordNgrams: [1, 1] })).toEqual(new Set(['C', 'characterNgrams']));
    expect(
      await listSearchedOptions({
        grid: {
          wordNgrams: [
            [1, 1],
            [1, 3],
          ],
        },
      }),
    ).toEqual(new Set(['wordNgrams']));
  });
});

describe('the model', () => {
  test('explain lists words, and its terms add up to the decision value', async () => {
    const model = await trainClassifier(MESSAGES, LABELS);
    const { contributions, intercept, decision } = model.explain('A prize! Prizes, you', {
      top: Infinity,
    });
    expect(contributions[0]).toMatchObject({ column: 'text', term: 'prize' });
    expect(contributions.map(({ term }) => term).toSorted()).toEqual(['a', 'a prize', 'prize', 'you']);
    expect(contributions.reduce((total, { contribution }) => total + contribution, intercept)).toBeCloseTo(
      decision,
      12,
    );
    expect(model.explain('claimed').contributions.map(({ term }) => term)).toContain('cla…');
  });

  test.each([[{}], [{ size: (row) => row % 7 }]])(
    'many classes make a small file that predicts bit for bit (%#)',
    async ({ size }) => {
      const [rows, newRows] = [1, 2].map((seed) =>
        createCorpus(400, 40, seed).map((row, index) => (size ? { ...row, size: size(index) } : row)),
      );
      const model = await trainClassifier(rows, { target: 'topic' });
      const exact = await trainClassifier(rows, { target: 'topic', quantization: 'none' });
      const bytes = model.toBytes();
      expect(bytes.length).toBeLessThan(exact.toBytes().length / 4);
      expect(Buffer.from(bytes).readUint32LE(8)).toBe(2);
      expect(model.report.notices.join()).toMatch(/Rounded each machine's weights/);
      const [rounded, loaded, unrounded] = [model, loadModel(bytes), exact].map((variant) =>
        variant.classScores(newRows).flat(),
      );
      expect(loaded).toEqual(rounded);
      expect(Math.max(...rounded.map((value, index) => Math.abs(value - unrounded[index])))).toBeLessThan(
        1e-3,
      );
    },
  );

  test('JSON and the LIBSVM files keep the vocabulary', async () => {
    const model = await trainClassifier(MESSAGES, LABELS);
    expect(fromJson(toJson(model)).decisionFunction(MESSAGES)).toEqual(model.decisionFunction(MESSAGES));
    expect(fromLibsvm(toLibsvm(model)).predict(MESSAGES)).toEqual(LABELS);
  });

  test('ONNX names the text column that it cannot express', async () => {
    const model = await trainClassifier(MESSAGES, LABELS);
    expect(() => toOnnx(model)).toThrow(/cannot express the text column "text"/);
  });
});
