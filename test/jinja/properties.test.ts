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
import { CONTEXT, caseFile, hostOf, MAIN } from './support';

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
    ...renderBranches(MAIN, CONTEXT, host),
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

test('no prefix of a valid template makes anything throw', () => {
  const property = fc.property(scripts, ({ text, files }) => {
    for (let end = 0; end <= text.length; end++) checkEveryFeature(text.slice(0, end), files);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test('nor does a template with a stretch deleted', () => {
  const property = fc.property(scripts, fc.nat(), fc.nat(12), ({ text, files }, place, length) => {
    const start = place % (text.length + 1);
    checkEveryFeature(text.slice(0, start) + text.slice(start + length), files);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
