// Seeded fuzzing of the manifest, header and flow readers.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDocument } from 'yaml';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { SCHEMAS } from '../../server/src/checks';
import { type FlowStep, readFlowLine } from '../../server/src/config/flow';
import { readHeader } from '../../server/src/config/header';
import { type JsonSchema, jsonSchemaOf } from '../../server/src/config/schema/json-schema';
import { parseYaml } from '../../server/src/config/yaml/text';
import { exampleTexts, inTurn, mutated, RUNS, SLOW } from '../limits/fuzz';
import { type Files, pipelineOf } from '../support/fixture';

const ODD = [
  ...`a b g g/c.sql a.sql .. / ** [ 0 -1 1.5 1e400 .inf .nan 0x1F 99999999999999999999 true no ~ 5m 3.10 2025-02-30 UTC
      __proto__ constructor toString $duration $object a.b.C stg.T \${X} 😀`.split(/\s+/),
  ...['', ' ', '\n', '\0', '\u00a0', '0 6 * * *', 'a >> b', '[a, b] << g', 'SELECT {{ params.a', '{{ a }}', '(a'],
];
const quoted = fc.constantFrom(...ODD).map((word) => JSON.stringify(word));
const scalar = fc.oneof(quoted, fc.constantFrom(...ODD.filter((word) => /^[\w.~-]*$/.test(word)), '[]', '{}', '[[a]]'));
const mapping = (entry: fc.Arbitrary<string>) => fc.array(entry, { maxLength: 4 }).map((all) => `{${all.join(', ')}}`);
const pair = (key: fc.Arbitrary<string>, value: fc.Arbitrary<string>) =>
  fc.tuple(key, value).map((two) => two.join(': '));

/** YAML that mostly has the schema's keys, with values of any kind. */
function near(schema: JsonSchema = {}): fc.Arbitrary<string> {
  const { properties, additionalProperties: others, items } = schema;
  const choices = schema.enum ?? schema.examples;
  const known = Object.entries(properties ?? {}).map(([key, value]) => pair(fc.constant(key), near(value)));
  let likely = choices ? fc.constantFrom(...choices.map(String)) : fc.oneof(scalar, mapping(pair(quoted, scalar)));
  if (items) likely = fc.array(near(items), { maxLength: 4 }).map((all) => `[${all.join(', ')}]`);
  if (typeof others === 'object') likely = mapping(pair(quoted, near(others)));
  if (known.length) {
    const entries = fc.uniqueArray(fc.oneof(...known), { maxLength: 5, selector: (entry) => entry.split(':')[0] });
    likely = entries.map((all) => `{${all.join(', ')}}`);
  }
  return fc.oneof({ weight: 5, arbitrary: likely }, { weight: 1, arbitrary: scalar });
}

const MARKS = [
  ...'a: b: <<: &x &y *x *y - ? : , [ ] { } | > # " \' ! !!str !!set --- ... %YAML */ /* >> << a 1'.split(' '),
  ...[
    'flow:',
    'params:',
    'reads:',
    'tasks:',
    'sqldag',
    ' ',
    ' ',
    ' ',
    ': ',
    '\n',
    '\n',
    '\n  ',
    '\r',
    '\r\n',
    '\t',
    '\ufeff',
  ],
];
const soup = (marks: string[]) => fc.array(fc.constantFrom(...marks), { maxLength: 25 }).map((all) => all.join(''));
const yamlLike = (kind: 'manifest' | 'header') =>
  fc.oneof({ weight: 3, arbitrary: near(jsonSchemaOf(SCHEMAS[kind])) }, soup(MARKS));

function expectSoundReport(files: Files): void {
  const pipeline = pipelineOf({ 'a.sql': 'SELECT 1', 'b.sql': '', 'g/c.sql': 'SELECT {{ params.a }}', ...files });
  for (const found of checkPipeline(pipeline)) {
    expect(found.message).not.toMatch(/\[object |Symbol\(|\bundefined[^.]|Invalid input|Maximum call/);
    for (const { file, span } of [found, ...(found.fixes ?? []).flatMap(({ edits }) => edits)]) {
      const offsets = [0, span.start, span.end, pipeline.text(file)?.length ?? 0];
      expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
    }
  }
}

test('any manifest gives diagnostics that lie in their files', SLOW, () => {
  fc.assert(
    fc.property(yamlLike('manifest'), (yaml) => expectSoundReport({ 'sqldag.yml': yaml })),
    RUNS,
  );
});

test('so does any header', SLOW, () => {
  const frames = fc.constantFrom(
    ['/* sqldag\n', '\n*/\nSELECT 1'],
    ['/* sqldag ', '*/'],
    ['/*sqldag\n', ''],
    ['---\ndoc: x\n', '\n---\n'],
  );
  const holds = (yaml: string, [opener, closer]: readonly string[]) =>
    expectSoundReport({ 'b.sql': opener + yaml + closer });
  fc.assert(fc.property(yamlLike('header'), frames, holds), RUNS);
});

const HEADED = exampleTexts('.sql').filter((text) => readHeader('f', text, SCHEMAS.header).settings);

test("so do the examples' manifests and headers, with slips in them", SLOW, () => {
  const manifests = mutated(fc.constantFrom(...exampleTexts('sqldag.yml')), MARKS);
  const headers = mutated(
    fc.constantFrom(...HEADED.map((text) => text.slice(0, readHeader('f', text, SCHEMAS.header).end))),
    MARKS,
  );
  const holds = (manifest: string, header: string) => expectSoundReport({ 'sqldag.yml': manifest, 'b.sql': header });
  fc.assert(fc.property(manifests, headers, holds), RUNS);
});

test('comments, blank lines and CRLF change nothing in a header', SLOW, () => {
  const made = fc
    .tuple(near(jsonSchemaOf(SCHEMAS.header)), fc.boolean())
    .map(([yaml, dashes]) => (dashes ? `---\nargs: ${yaml}\n---\nSELECT 1` : `/* sqldag\n${yaml}\n*/\nSELECT 1`));
  const meaningOf = (text: string) => {
    const { end, settings, diagnostics } = readHeader('f', text, SCHEMAS.header);
    return [text.slice(end).replaceAll('\r', ''), settings?.keys, diagnostics.map(({ message }) => message)];
  };
  const holds = (text: string, before: string, filler: string) => {
    const filled = before + text.replace('\n', `\n${filler}`);
    expect(meaningOf(filled)).toEqual(meaningOf(text));
    expect(meaningOf(filled.replace(/\r?\n/g, '\r\n'))).toEqual(meaningOf(text));
  };
  const fillers = soup(['\n', '  \n', '# a: [\n', '  # ---\n']);
  fc.assert(fc.property(fc.oneof(made, fc.constantFrom(...HEADED)), soup([' ', '\n', '\t']), fillers, holds), RUNS);
});

test('aliases, merges and duplicate keys are read as the library reads them', SLOW, () => {
  const { node } = fc.letrec<{ node: string; collection: string }>((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('1', 'x', '&x 2', '*x', '*y', '&y {b: 3}'),
      tie('collection'),
      tie('collection').map((text) => `&x ${text}`),
    ),
    collection: fc.oneof(
      mapping(pair(fc.constantFrom('a', 'b', 'c', '"<<"'), tie('node'))),
      fc
        .tuple(tie('node'), fc.constantFrom('*y', '[*y, {a: 4}]'))
        .map(([value, merged]) => `{a: ${value}, <<: ${merged}}`),
      fc.array(tie('node'), { maxLength: 3 }).map((all) => `[${all.join(', ')}]`),
    ),
  }));
  const byLibrary = (text: string): unknown => {
    const document = parseDocument(text, { intAsBigInt: true, stringKeys: true, merge: true });
    const copy = (value: unknown): unknown =>
      value instanceof Map
        ? new Map([...value].map(([key, item]) => [key, copy(item)]))
        : Array.isArray(value)
          ? value.map(copy)
          : value;
    try {
      return document.errors.length ? 'refused' : copy(document.toJS({ mapAsMap: true, maxAliasCount: -1 }));
    } catch {
      return 'refused';
    }
  };
  const agrees = (inner: string) => {
    const text = `[&x 0, &y {a: 0, c: 0}, ${inner}]`;
    const { data, syntaxErrors } = parseYaml('f', text);
    expect(syntaxErrors.length ? 'refused' : data).toEqual(byLibrary(text));
  };
  fc.assert(fc.property(node, agrees), RUNS);
});

test('a line of flow is refused, or each of its names is found where it stands', SLOW, () => {
  const holds = (line: string) => {
    const steps = readFlowLine(line, { file: 'f', span: { start: 0, end: line.length } }, line);
    if (!Array.isArray(steps)) return void expect(steps.message).toContain("A line of 'flow' looks like");
    expect(steps).toHaveLength(line.split(/>>|<</).length - 1);
    for (const { name, span } of steps.flatMap(({ before, after }) => [...before, ...after]))
      expect([line.slice(span.start, span.end), /^[^[\],<>]+$/.test(name)]).toEqual([name, true]);
  };
  fc.assert(
    fc.property(soup(['a', 'a', 'ab', 'g.c', ' >> a', ' << [a, b]', '>>', '<', '[', ']', ',', ' ', '\n']), holds),
    RUNS,
  );
});

test('a line of flow means the same with any blanks, and written backwards', SLOW, () => {
  const lists = fc.array(fc.array(fc.constantFrom('a', 'ab', 'g.c', '01_x'), { minLength: 1 }), { minLength: 2 });
  const holds = (operands: string[][], blank: () => string) => {
    const padded = (text: string) => blank() + text + blank();
    const written = operands.map((names) => padded(names.length > 1 ? `[${names.map(padded)}]` : names[0]));
    const stepsOf = (line: string) =>
      (readFlowLine(line, { file: 'f', span: { start: 0, end: line.length } }, line) as FlowStep[]).map(
        ({ before, after }) => [before, after].map((mentions) => mentions.map(({ name }) => name)),
      );
    const steps = operands.slice(1).map((after, at) => [operands[at], after]);
    expect(stepsOf(written.join('>>'))).toEqual(steps);
    expect(stepsOf(written.toReversed().join('<<'))).toEqual(steps.toReversed());
  };
  fc.assert(fc.property(lists, inTurn('', ' ', '\t', '\n  ', '\r\n'), holds), RUNS);
});
