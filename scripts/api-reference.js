import { Application, ReflectionKind as Kind, TSConfigReader } from 'typedoc';
import manifest from '../package.json' with { type: 'json' };
import configs from '../tsdown.config.js';

const INTRODUCTION = `Every export with its type and comment, gathered by \`npm run docs\`. [Training and prediction](training.md) explains the
options. \`...rest: AnswersAnd<Options>\` stands for \`y, options\`, or for \`options\` alone where a table holds the answers.`;

const summary = ({ comment }) =>
  (comment?.summary ?? [])
    .map(({ text }) => text)
    .join('')
    .replace(/\s*\n\s*/g, ' ');

function generics({ typeParameters = [] }) {
  return typeParameters.length > 0 ? `<${typeParameters.map(({ name }) => name).join(', ')}>` : '';
}

function call(name, signature) {
  const parameters = (signature.parameters ?? []).map(({ name, flags, defaultValue, type }) => {
    const isOptional = flags.isOptional || defaultValue !== undefined;
    return `${flags.isRest ? '...' : ''}${name}${isOptional ? '?' : ''}: ${type}`;
  });
  return `${name}${generics(signature)}(${parameters.join(', ')}): ${signature.type}`;
}

/** A line for a property, or for each signature of a function, with its comment above it. */
function lines(member) {
  const forms = member.signatures ?? [member.getSignature ?? member];
  return forms.flatMap((form, at) => [
    ...(summary(form) && summary(form) !== summary(forms[at - 1] ?? {}) ? [`// ${summary(form)}`] : []),
    member.signatures
      ? call(member.name, form)
      : `${member.name}${member.flags.isOptional ? '?' : ''}: ${form.type}`,
  ]);
}

function declaration(item) {
  if (item.kindOf(Kind.Function)) return lines(item).join('\n');
  const members = (item.children ?? item.type?.declaration?.children)?.flatMap(lines);
  const body = members ? `{\n${members.map((line) => `  ${line}\n`).join('')}}` : String(item.type ?? '{}');
  const name = item.name + generics(item);
  if (item.kindOf(Kind.Variable)) return `const ${name}: ${body}`;
  if (item.kindOf(Kind.TypeAlias)) return `type ${name} = ${body}`;
  return `${item.kindOf(Kind.Class) ? 'class' : 'interface'} ${name} ${body}`;
}

/** docs/api.md, from the types and comments of every entry point. */
export async function apiReference() {
  const entries = Object.entries(manifest.exports).flatMap(([path, file]) => {
    const source = configs[0].entry[/^\.\/dist\/(\w+)\.js$/.exec(file)?.[1]];
    return source ? [{ title: manifest.name + path.slice(1), source }] : [];
  });
  const application = await Application.bootstrap(
    {
      entryPoints: entries.map(({ source }) => source),
      excludeExternals: true,
      excludeProtected: true,
      skipErrorChecking: true,
      sort: ['kind', 'source-order'],
      kindSortOrder: ['Function', 'Class', 'Variable', 'Interface', 'TypeAlias'],
    },
    [new TSConfigReader()],
  );
  const project = await application.convert();
  const parts = ['# API reference', INTRODUCTION];
  for (const { title, source } of entries) {
    const { children } = project.children.find(({ sources }) => sources[0].fullFileName.endsWith(source));
    const [again, own] = [true, false].map((wanted) =>
      children.filter((item) => item.kindOf(Kind.Reference) === wanted),
    );
    parts.push(`## ${title}`);
    if (again.length > 0) parts.push(`As above: ${again.map(({ name }) => `\`${name}\``).join(', ')}.`);
    for (const item of own)
      parts.push(`### ${item.name}`, summary(item), `\`\`\`ts\n${declaration(item)}\n\`\`\``);
  }
  return `${parts.filter(Boolean).join('\n\n')}\n`
    .replaceAll('__namedParameters', 'options')
    .replaceAll('<ArrayBufferLike>', '');
}
