import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  airflowSource,
  analyzeScopes,
  describe,
  membersOf,
  parseTemplate,
  render,
  renderBranches,
  sourceOf,
  walk,
} from '../../server/src/jinja';
import { TagLexer, type Token } from '../../server/src/jinja/syntax/lexer';
import { SourceText } from '../../server/src/jinja/syntax/source';
import { strip } from '../../server/src/jinja/whitespace';
import { generate } from '../airflow/differential/generate';
import { exampleTexts, inTurn, mutated, RUNS, SLOW } from '../limits/fuzz';
import { CONTEXT, caseFile, hostOf, MAIN, rendered } from './support';

const valid = ['cases', 'language']
  .flatMap((name) => caseFile(`jinja/${name}.jsonl`).trim().split('\n'))
  .map((line) => JSON.parse(line))
  // With a stretch deleted, a loop that appends to its own list would use up the whole budget.
  .filter(({ error, template }) => !error && !template.includes('l.append(a'));

const scripts = fc
  .tuple(
    fc.array(fc.constantFrom(...valid), { minLength: 1, maxLength: 3 }),
    fc.constantFrom('', '\r\n', '\r', ' << ds >>\n'),
  )
  .map(([cases, separator]) => ({
    text: cases.map(({ template }) => template).join(separator),
    files: Object.assign({}, ...cases.map(({ files }) => files)),
  }));

function checkEveryFeature(text: string, files: Record<string, string> = {}) {
  const sources = { ...files, [MAIN]: text };
  const host = hostOf(sources);
  const template = parseTemplate(text);
  const faults: string[] = [];
  const checkSpan = (what: string, { start, end }, outer = { start: 0, end: text.length }) => {
    if (!(outer.start <= start && start <= end && end <= outer.end)) faults.push(`${what} at ${start}-${end}`);
  };
  walk(template.body, (node, parent) => checkSpan(node.kind, node.span, parent?.span));
  analyzeScopes(template).visibleAt(text.length);
  airflowSource(template, () => undefined);
  const observer = { value: (_file, _node, value) => [describe(value), membersOf(value)] };
  for (const { sql, pieces, problems } of [
    render(MAIN, CONTEXT, host, observer),
    ...renderBranches(MAIN, CONTEXT, host).renderings,
  ]) {
    for (const { file, span, message } of problems) checkSpan(message, span, { start: 0, end: sources[file].length });
    let done = 0;
    for (const { file, span, output, verbatim } of pieces) {
      const source = sources[file].slice(span.start, span.end);
      const maps = verbatim ? source === sql.slice(output.start, output.end) : /^(\{[{%]|<<|\r$)/.test(source);
      const isFound = sourceOf(pieces, output.start)?.offset === span.start;
      if (output.start !== done || !maps || !isFound) faults.push(`output at ${done}`);
      done = output.end;
    }
    if (done !== sql.length) faults.push(`output after ${done}`);
  }
  expect(faults, text).toEqual([]);
}

test('every piece of output maps back into its source', () => {
  for (const { template, files } of valid) checkEveryFeature(template, files);
});

test('no prefix of a valid template makes anything throw', SLOW, () => {
  const property = fc.property(scripts, ({ text, files }) => {
    for (let end = 0; end <= text.length; end++) checkEveryFeature(text.slice(0, end), files);
  });
  fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 20) });
});

const PIECES = [
  ...`{{ }} {% %} {# #} {%- -%} << >> ( ) [ ] { } ' " \\ | . , : * ** ~ = == - 0 1e400 0x é 😀 \ud83d`.split(' '),
  ...'if else elif endif for in endfor is not set macro call block raw endraw loop none params ds'.split(' '),
  ...[' ', '\n', '\r', '\r\n', '\0'],
];
const samples = fc.oneof(
  scripts,
  fc.noBias(fc.nat()).map((seed) => {
    const [{ template, files }] = generate(String(seed), 1);
    return { text: template, files };
  }),
  fc.constantFrom(...exampleTexts('.sql').map((text) => ({ text, files: {} }))),
);
const damaged = samples.chain(({ text, files }) =>
  fc.record({ text: mutated(fc.constant(text), PIECES), files: fc.constant(files) }),
);

test('nor does a template with slips in it', SLOW, () => {
  fc.assert(
    fc.property(damaged, ({ text, files }) => checkEveryFeature(text, files)),
    { ...RUNS, numRuns: 3 * RUNS.numRuns },
  );
});

/** Up to the end of the tag, or the first error. */
function tokensOf(text: string, start: number): Token[] {
  const lexer = new TagLexer(text, start, '}}', new SourceText('', 0, []));
  const tokens = [lexer.nextToken()];
  while (!/end|error/.test(tokens[tokens.length - 1].type)) tokens.push(lexer.nextToken());
  return tokens;
}

test('only whitespace lies between the tokens of a tag', SLOW, () => {
  const holds = ({ text }: { text: string }) => {
    let done = text.indexOf('{{') + 2;
    for (const { type, value, start, end, previousEnd } of tokensOf(text, done)) {
      expect([previousEnd, strip(text.slice(done, start))]).toEqual([done, '']);
      if (type !== 'error') expect([value, end > start]).toEqual([text.slice(start, end), true]);
      done = end;
    }
  };
  fc.assert(fc.property(damaged, holds), RUNS);
});

function meaningOf(text: string, files?: Record<string, string>) {
  const { sql, problems } = rendered(text, files);
  return { sql, problems: problems.map(({ kind }) => kind) };
}

test('the kind of line break changes nothing', SLOW, () => {
  const holds = ({ text, files }, lineBreak: string) =>
    void expect(meaningOf(text.replace(/\r\n?|\n/g, lineBreak), files)).toEqual(meaningOf(text, files));
  fc.assert(fc.property(damaged, fc.constantFrom('\n', '\r\n', '\r'), holds), RUNS);
});

test('nor do blanks inside a tag, or a comment before it', SLOW, () => {
  const holds = ({ text, files }, blank: () => string) => {
    const { body, problems } = parseTemplate(text);
    fc.pre(problems.length === 0);
    const insertions: [number, string][] = [];
    walk(body, ({ kind, span: { start } }) => {
      if (kind !== 'output' || !text.startsWith('{{ ', start)) return;
      if (text[start - 1] !== '{') insertions.push([start, "{# {{ ' %} #}"]);
      // In `a.0.1` the dots must touch the digits, or they make a float.
      for (const token of tokensOf(text, start + 2)) if (token.type !== 'int') insertions.push([token.start, blank()]);
    });
    insertions.sort(([a], [b]) => b - a);
    const filled = insertions.reduce((done, [at, filler]) => done.slice(0, at) + filler + done.slice(at), text);
    expect(meaningOf(filled, files), filled).toEqual(meaningOf(text, files));
  };
  fc.assert(fc.property(samples, inTurn('', ' ', '\t', '\n', '\r\n', '\u00a0'), holds), RUNS);
});
