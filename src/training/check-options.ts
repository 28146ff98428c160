import {
  createNoEffectError,
  createOptionError,
  createUnknownOptionError,
  formatValue,
  InputError,
  message,
  option,
} from '../core/errors.ts';
import { formatAlternatives } from '../core/format-alternatives.ts';
import { isArrayLike } from '../core/input-types.ts';
import { isLabel } from '../core/labels.ts';
import { CooperativeScheduler } from '../core/scheduler.ts';
import { isRecord } from '../preprocessing/table/table.ts';
import { getDefaultMemoryMb } from '../runtime/cache-budget.ts';
import { getCoreCount } from '../runtime/platform.ts';
import { findKernelDefinition } from '../kernels/kernel.ts';
import { OPTION_TABLE, type OptionRule, THRESHOLD_GOALS } from '../models/option-table.ts';
import type { Task, TrainingOptions } from '../models/options.ts';
import { checkThreshold } from '../models/outputs.ts';

type Defaulted = 'kernel' | 'scale' | 'tolerance' | 'seed' | 'threads' | 'memoryMb';

/** Checked options, with the defaults that do not depend on the data. */
export type TrainingSettings = TrainingOptions & {
  readonly [Name in Defaulted]-?: NonNullable<TrainingOptions[Name]>;
} & {
  readonly task: Task;
  /** Whether the data may still change `kernel`, as text does. */
  readonly isKernelDefault: boolean;
  readonly approximate?: number | true;
  readonly expectsFolds: boolean;
  /** Carries the signal and the time limit, which began when the options were checked. */
  readonly scheduler: CooperativeScheduler;
};

export const DEFAULT_DETECTOR_NU = 0.1;

type OptionName = keyof TrainingOptions;

const TASK_NAMES: Readonly<Record<Task, string>> = {
  classification: 'classification',
  'multi-label': 'multi-label classification',
  regression: 'regression',
  novelty: 'novelty detection',
};

function hasMethod(value: unknown, method: string): boolean {
  return typeof (value as Record<string, unknown> | null)?.[method] === 'function';
}

/** For the options that only a program can give. */
const OBJECT_CHECKS: Partial<Record<OptionName, (value: unknown) => boolean>> = {
  sampleWeight: isArrayLike,
  signal: (value) => hasMethod(value, 'throwIfAborted'),
  onProgress: (value) => typeof value === 'function',
  cluster: (value) => hasMethod(value, 'run'),
  warmStart: (value) => hasMethod(value, 'toBytes'),
};

/** Options that exclude each other: with the first, the others have no effect. */
const EXCLUSIONS: readonly { explicit: OptionName; excludes: readonly OptionName[]; task?: Task }[] = [
  { explicit: 'sigma', excludes: ['gamma'] },
  { explicit: 'nu', excludes: ['C', 'loss', 'penalty'], task: 'classification' },
  { explicit: 'nu', excludes: ['C', 'loss', 'penalty'], task: 'multi-label' },
  { explicit: 'nu', excludes: ['epsilon', 'penalty'] },
];

function isGoal(value: unknown): boolean {
  const entries = isRecord(value) ? Object.entries(value).filter(([, rate]) => rate !== undefined) : [];
  const [name, rate] = entries[0] ?? [];
  return (
    entries.length === 1 &&
    THRESHOLD_GOALS.some((goal) => goal === name) &&
    typeof rate === 'number' &&
    rate >= 0 &&
    rate <= 1
  );
}

/** Whether the rule accepts the value, and what else it accepts beside its keywords. */
function testRule(name: string, value: unknown, rule: OptionRule): [isValid: boolean, ...expected: string[]] {
  const { numbers, isSwitch } = rule;
  switch (rule.kind) {
    case 'value':
      return [
        (typeof value === 'number' && numbers?.allows(value)) ||
          (typeof value === 'boolean' && isSwitch) ||
          (typeof value === 'function' && name === 'kernel'),
        ...(numbers ? [numbers.description] : []),
        ...(isSwitch ? ['true'] : []),
      ];
    case 'flag':
      return [typeof value === 'boolean', 'true', 'false'];
    case 'column':
      return rule.isRepeatable && Array.isArray(value)
        ? [value.length > 0 && value.every((text) => typeof text === 'string'), 'one or more column names']
        : [typeof value === 'string', 'one column name'];
    case 'text':
      return [typeof value === 'string' && value !== '', 'a non-empty string'];
    case 'columns':
      return [
        Array.isArray(value) && value.every((text) => typeof text === 'string'),
        `an array of ${rule.placeholder ?? 'column names'}`,
      ];
    case 'weights':
      return [isRecord(value), 'an object or a Map from labels to weights'];
    case 'range':
      return [
        Array.isArray(value) &&
          value.length === 2 &&
          value[0] <= value[1] &&
          value.every((bound) => numbers?.allows(bound)),
        `[min, max], each ${numbers?.description},`,
      ];
    case 'goal':
      return [
        typeof value === 'number' ? numbers?.allows(value) === true : isGoal(value),
        'a finite number',
        `a goal with a rate from 0 to 1 for one of ${THRESHOLD_GOALS.join(', ')}, such as { precision: 0.8 }`,
      ];
    case 'label':
      return [isLabel(value), 'a label'];
    case 'object':
      return [OBJECT_CHECKS[name as OptionName]?.(value) ?? true, rule.help];
  }
}

export function checkValue(name: string, value: unknown, rule: OptionRule): void {
  const { keywords = [] } = rule;
  const [isValid, ...expected] = testRule(name, value, rule);
  if (isValid || keywords.includes(value as string)) return;
  throw createOptionError(name, formatAlternatives([...expected, ...keywords.map(formatValue)]), value);
}

function describeKernel(kernel: unknown): string {
  return typeof kernel === 'function' ? 'a kernel function' : `the ${String(kernel)} kernel`;
}

/** Checks names, values and the kernel's parameters. Returns the options that are not undefined. */
export function checkEachOption(options: unknown, known: readonly string[]): TrainingOptions {
  if (!isRecord(options)) {
    throw new InputError(
      `The options must be an object, such as { kernel: 'rbf' }; received ${formatValue(options)}.`,
      {
        code: 'invalid-option',
      },
    );
  }
  const isUnset = (name: string, value: unknown): boolean =>
    value === undefined || (value === false && OPTION_TABLE[name as OptionName]?.isSwitch === true);
  const entries = Object.entries(options).filter(([name, value]) => !isUnset(name, value)) as [
    OptionName,
    unknown,
  ][];
  for (const [name, value] of entries) {
    if (!known.includes(name)) throw createUnknownOptionError(name, known);
    checkValue(name, value, OPTION_TABLE[name]);
  }
  const explicit: TrainingOptions = Object.fromEntries(entries);
  const { kernel = 'rbf' } = explicit;
  const [unused] =
    entries.find(([name]) => OPTION_TABLE[name].kernels?.includes(kernel as string) === false) ?? [];
  if (unused) throw createNoEffectError(option(unused), `with ${describeKernel(kernel)}`);
  return explicit;
}

export function checkExclusions(options: TrainingOptions, task?: Task): void {
  for (const { explicit, excludes, task: excludingTask = task } of EXCLUSIONS) {
    const excluded = excludes.find((name) => name in options);
    if (explicit in options && excluded && excludingTask === task)
      throw createNoEffectError(option(excluded), message`together with ${option(explicit)}`);
  }
}

function checkHardMargin(task: Task, { loss, penalty, classWeight }: TrainingOptions): void {
  if (task === 'regression') throw createOptionError('C', 'finite in regression', Infinity);
  const unused =
    (loss === 'squared-hinge' && 'loss') ||
    (penalty === 'norm' && 'penalty') ||
    (classWeight && 'classWeight');
  if (!unused) return;
  throw createNoEffectError(
    option(unused),
    message`with ${option('C', Infinity)}, which allows no margin errors`,
  );
}

function checkScale({ kernel = 'rbf', scale = 'auto' }: TrainingOptions): void {
  if (scale === 'auto' || scale === 'none') return;
  const definition = findKernelDefinition(kernel);
  if (!definition) throw createNoEffectError(option('scale', scale), `with ${describeKernel(kernel)}`);
  if (scale !== 'standard' || !definition.needsNonNegative) return;
  throw new InputError(
    message`${option('scale', scale)} produces negative values, which ${describeKernel(kernel)} does not accept.
      Use ${option('scale', 'range')} or ${option('scale', 'none')}.`,
    { code: 'conflicting-options' },
  );
}

function checkApproximate({ nu, C, coef0 = 0 }: TrainingOptions): void {
  if (nu !== undefined || C === Infinity) {
    throw new InputError(
      message`${option('approximate')} does not support ${nu === undefined ? option('C', Infinity) : option('nu')}.
        Use a finite ${option('C')}.`,
      { code: 'conflicting-options' },
    );
  }
  if (coef0 >= 0) return;
  throw new InputError(
    message`${option('approximate')} needs a positive semidefinite kernel, so ${option('coef0')} must be 0 or more;
      received ${coef0}.`,
    { code: 'conflicting-options' },
  );
}

function checkL1Penalty({ kernel = 'linear', C }: TrainingOptions): void {
  const conflict =
    (kernel !== 'linear' && describeKernel(kernel)) || (C === Infinity && option('C', Infinity));
  if (!conflict) return;
  throw new InputError(
    message`${option('penalty', 'l1')} does not support ${conflict}. Use ${option('kernel', 'linear')} and a finite ${option('C')}.`,
    { code: 'conflicting-options' },
  );
}

function checkGpu({ kernel = 'rbf', approximate, cluster }: TrainingOptions): void {
  const conflict =
    ((kernel === 'linear' || !findKernelDefinition(kernel)) && describeKernel(kernel)) ||
    (approximate && option('approximate')) ||
    (cluster && 'a cluster');
  if (conflict) throw createNoEffectError(option('device', 'gpu'), message`with ${conflict}`);
}

function checkTrainingThreshold(
  task: Task,
  { threshold, positiveClass, probability }: TrainingOptions,
): void {
  if (threshold === undefined) {
    if (positiveClass === undefined) return;
    throw createNoEffectError(option('positiveClass'), message`without ${option('threshold')}`);
  }
  if (typeof threshold === 'number') return checkThreshold(threshold, probability === true);
  if (task === 'classification' || (task === 'novelty' && threshold.falsePositiveRate !== undefined)) return;
  throw new InputError(
    message`In ${TASK_NAMES[task]}, ${option('threshold')} must be a number${task === 'novelty' ? ' or a falsePositiveRate, since training sees no outliers' : ', not a goal'}.`,
    { code: 'invalid-option' },
  );
}

/** A detector's threshold lies outside the boundary that ν defines, so ν must leave more rows there than the goal. */
export function getMinNu({ threshold }: TrainingOptions): number {
  return typeof threshold === 'object' ? Math.min(1, 2 * (threshold.falsePositiveRate ?? 0)) : 0;
}

export function checkOptions(task: Task, options: unknown = {}): TrainingSettings {
  let explicit = checkEachOption(options, Object.keys(OPTION_TABLE));
  if (explicit.penalty === 'l1') {
    checkL1Penalty(explicit);
    explicit = checkEachOption({ ...explicit, kernel: 'linear' }, Object.keys(OPTION_TABLE));
  }
  if (task === 'novelty' && explicit.target !== undefined) {
    throw new InputError(
      message`${option('target')} has no effect in training a novelty detector. Add a column of labels to
        ${option('ignore')}, or use tune, which trains on the inliers and scores on the labels.`,
      { code: 'conflicting-options' },
    );
  }
  for (const name of Object.keys(explicit) as OptionName[]) {
    if (OPTION_TABLE[name].tasks?.includes(task) === false)
      throw createNoEffectError(option(name), `in ${TASK_NAMES[task]}`);
  }
  checkExclusions(explicit, task);
  if (task === 'regression' && explicit.penalty === 'norm')
    throw createOptionError('penalty', "'squared-norm' or 'l1' in regression", 'norm');
  if (explicit.C === Infinity) checkHardMargin(task, explicit);
  if (explicit.approximate) checkApproximate(explicit);
  checkScale(explicit);
  if (explicit.calibration && !explicit.probability)
    throw createNoEffectError(option('calibration'), message`without ${option('probability')}`);
  checkTrainingThreshold(task, explicit);
  if (explicit.device === 'gpu') checkGpu(explicit);
  const { signal, timeLimitSeconds = Infinity } = explicit;
  signal?.throwIfAborted();
  return {
    kernel: 'rbf',
    scale: 'auto',
    tolerance: 1e-3,
    seed: 0,
    ...(task === 'novelty' && getMinNu(explicit) > DEFAULT_DETECTOR_NU && { nu: getMinNu(explicit) }),
    ...explicit,
    threads: explicit.threads ?? getCoreCount(),
    memoryMb: explicit.memoryMb ?? getDefaultMemoryMb(),
    task,
    expectsFolds: task === 'multi-label',
    isKernelDefault: explicit.kernel === undefined,
    scheduler: new CooperativeScheduler({ signal, deadline: Date.now() + 1000 * timeLimitSeconds }),
  } as TrainingSettings;
}
