import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import type { Span } from '../../server/src/base/span';
import * as ide from '../../server/src/ide';
import { pipelineOf, RUN } from '../support/fixture';
import { SURROUNDINGS } from './surroundings';

const TEMPLATE = `/* sqldag
depends_on: [orders]
params: { n: 2 }
*/
{% import '_lib/etl.sql' as etl -%}
{% from '_lib/etl.sql' import log as note %}
{% set cols = {'a': [1, 2.5], "b": (ds, none)} %}
{% macro m(x, y=1) %}{{ caller(x) }}{% endmacro %}
{% call(v) m(params['days']) %}{{ v * 2 }}{% endcall %}
{% for k, v in cols.items() if k is not none %}[{{ k | ident }}]{{ ',' if not loop.last }}{% else %}-{% endfor %}
{% if params.region in ['EU'] and 1 < params.n <= 3 %}N'<< run_id >> 😀'{% elif false %}{# no #}{% endif %}
{% with d = logical_date.in_timezone('UTC') %}{{ d.strftime('%Y')[:2] ~ var.value.limit }}{% endwith %}
INSERT t_{{ params.n }} SELECT * FROM [a].b EXEC p
DECLARE @t TABLE (k int) INSERT @t SELECT t.* FROM @t t JOIN u ON k = 1
{% filter upper %}{% raw %}{{{% endraw %}{% endfilter %}{% set s | trim %} x {% endset %}
{{ etl.log(s, rows=ti.xcom_pull(task_ids='orders')) }}{% include '_lib/etl.sql' %}`;

const MANIFEST = `${SURROUNDINGS['sqldag.yml']}tasks:
  t: { sql: "PRINT '{{ params.days }}'", depends_on: orders }
  u:
    sql: |
      {{ ds | sql }}
flow:
  - "[t, u] << extract"`;

/** One pipeline is typed in, as in an editor, so the other files are read once. */
const files = { ...SURROUNDINGS, 'a.sql': '' };
const pipeline = pipelineOf(files);
const snapshot = { pipeline, context: { ...RUN, xcoms: { orders: { return_value: '1' } } } };

/** Asks every feature, and holds each span that comes back to its file. */
function askEverything(file: string, text: string, offset: number) {
  Object.assign(files, SURROUNDINGS, { 'a.sql': '', [file]: text });
  for (const edited of ['a.sql', 'sqldag.yml']) pipeline.files.edited(edited);
  const at = { file, offset };
  const whole = { start: 0, end: text.length };
  const found = checkPipeline(pipeline, snapshot.context);
  const own = (span?: Span) => (span ? [{ file, span }] : []);
  const renamed = ide.rename(pipeline, at, 'fresh');
  const shown = ide.preview(snapshot, file === 'a.sql' ? 'a' : 't');
  ide.signature(snapshot, at);
  const spans = [
    ...found,
    ...ide.quickFixes(pipeline, found, file, whole).flatMap(({ fix }) => fix.edits),
    ...own(ide.completions(snapshot, at)?.span),
    ...own(ide.hover(snapshot, at)?.span),
    ...ide.fileOutline(pipeline, file).flatMap(({ statements }) => statements.flatMap(({ span }) => own(span))),
    ...ide.inactiveSpans(snapshot, file).flatMap(own),
    ...ide.hints(snapshot, file).flatMap((hint) => own({ start: hint.offset, end: hint.offset })),
    ...ide.columnHints(snapshot, file, whole).flatMap((hint) => own({ start: hint.offset, end: hint.offset })),
    ...(ide.starExpansion(snapshot, { file, span: { start: offset, end: offset } })?.edits ?? []),
    ...(ide.definition(pipeline, at)?.targets ?? []),
    ...ide.references(pipeline, at, true),
    ...('edits' in renamed ? renamed.edits : []),
    ...('pieces' in shown ? shown.pieces : []),
  ];
  const outside = spans.filter(
    ({ file: where, span }) =>
      !(0 <= span.start && span.start <= span.end && span.end <= (pipeline.text(where)?.length ?? 0)),
  );
  expect(outside, JSON.stringify({ text, offset })).toEqual([]);
  return shown;
}

test.each([
  ['a.sql', TEMPLATE],
  ['sqldag.yml', MANIFEST],
])('no prefix of %s makes a feature throw or point outside its file', (file, text) => {
  expect(askEverything(file, text, 0)).toHaveProperty('sql');
  for (let end = 0; end <= text.length; end++) askEverything(file, text.slice(0, end), end);
});

test('nor does a gap anywhere, with the cursor anywhere', () => {
  const offset = fc.nat(TEMPLATE.length);
  fc.assert(
    fc.property(offset, fc.nat(12), fc.option(offset), (start, length, cursor) => {
      const text = TEMPLATE.slice(0, start) + TEMPLATE.slice(start + length);
      askEverything('a.sql', text, Math.min(cursor ?? start, text.length));
    }),
    { seed: 1, numRuns: 500 },
  );
});
