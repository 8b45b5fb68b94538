// What the editor shows of a render: hovers, hints, dimmed branches and the preview.
import { describe, expect, test } from 'vitest';
import { hints, hover, inactiveSpans, preview } from '../../server/src/ide';
import type { RunContext } from '../../server/src/render/run-context';
import { fixture, places } from '../support/fixture';
import { SURROUNDINGS } from './surroundings';

function hoverText(marked: string, context: Partial<RunContext> = {}, file = 'a.sql') {
  const { snapshot, cursor } = fixture({ ...SURROUNDINGS, [file]: marked }, context);
  return hover(snapshot, cursor)?.markdown.replace(/```\w*\n?|\\(?=[\W_])/g, '');
}

describe('hover', () => {
  test.each([
    ['{{ params.da$0ys }}', {}, ['params.days: int = 7', 'How far back', 'Default, from sqldag.yml:2']],
    ['{{ params.da$0ys }}', { params: { days: '30' } }, ['int = 30', 'Override for this run. The default is 7']],
    ['{{ var.value.lim$0it }}', {}, ["str = '5'", 'From the environment dev']],
    ['{{ var.value.lim$0it }}', { variables: { limit: '9' } }, ["str = '9'", 'Override for this run']],
    ['{{ var.value.un$0set }}', {}, ['No value here']],
    ["'<< run$0_id >>'", {}, ["run_id: str = 'manual__test'", 'From the run context']],
    ['{% if false %}{{ d$0s }}{% endif %}', {}, ["'2025-03-01'"]],
    ['{{ params.da$0ys + ', {}, ['int = 7']],
    ['{% for n in [1, 2.0] %}{{ n$0 }}{% endfor %}', {}, ['n: int | float\n  1\n  2.0']],
    ['{{ params.region | lo$0wer }}', {}, ["str = 'eu'"]],
    ['{{ macros.ds_a$0dd(ds, 1) }}', {}, ["'2025-03-02'", 'ds_add(ds, days)']],
    [
      "{% from '_lib/etl.sql' import log %}{{ l$0og('a') }}",
      {},
      ['macro log(step, rows=0)', 'Writes to the audit log.'],
    ],
    ["{{ ti.xcom_pull(task_ids='ord$0ers') }}", {}, ['extract.orders', 'Copies orders']],
    ['/* sqldag\ntrigger$0_rule: all_done\n*/', {}, ['When the task runs', 'one_failed']],
  ])('%j with %j', (marked, context, parts) => {
    const text = hoverText(marked, context);
    for (const part of parts) expect(text).toContain(part);
  });

  test("explains the manifest's keys", () => {
    expect(hoverText('environments:\n  dev:\n    prot$0ected: true', {}, 'sqldag.yml')).toContain(
      'Ask before every run',
    );
  });

  test('says nothing of SQL, and masks a secret', () => {
    expect(hoverText('SEL$0ECT {{ ds }}')).toBeUndefined();
    for (const marked of ['{{ var.value.api_t$0oken }}', '{% set t = var.value.api_token %}{{ t$0 }}']) {
      expect(hoverText(marked)).toContain('***');
      expect(hoverText(marked)).not.toContain('hunter22');
    }
  });

  test("keeps a user's Markdown as text", () => {
    const manifest = 'params: {p: {default: "```", description: "[run](command:x) <b>"}}';
    const { snapshot, cursor } = fixture({ 'sqldag.yml': manifest, 'a.sql': '{{ params.p$0 }}' });
    expect(hover(snapshot, cursor)?.markdown).toContain(
      "````python\nparams.p: str = '```'\n````\n\n\\[run\\]\\(command\\:x\\) \\<b\\>",
    );
  });
});

describe('hints', () => {
  function hinted(sql: string, file = 'a.sql') {
    const { snapshot, pipeline } = fixture({ ...SURROUNDINGS, 'a.sql': sql });
    return hints(snapshot, file).reduceRight(
      (text, { offset, label }) => `${text.slice(0, offset)}‹${label}›${text.slice(offset)}`,
      pipeline.text(file) ?? '',
    );
  }

  test.each([
    "{{ params.days }}‹7› '<< run_id >>‹manual__test›'",
    '{% for n in [1, 2, 1] %}{{ n }}‹1 | 2›{% endfor %}',
    '{% if false %}{{ ds }}{% endif %}{{ "" }}‹(empty)›',
    '{{ nothing }} {{ 1 + }} {{ ds }}‹2025-03-01›',
    '{{ var.value.api_token }}‹***›',
  ])('%s', (expected) => expect(hinted(expected.replace(/‹.*?›/g, ''))).toBe(expected));

  test("a macro's file shows what its callers gave it", () => {
    expect(hinted("{% import '_lib/etl.sql' as etl %}{{ etl.log('load') }}", '_lib/etl.sql')).toContain(
      '{{ step }}‹load›',
    );
  });
});

test.each([
  '{% if params.days > 9 %}[|a|]{% elif true %}b{% else %}[|c|]{% endif %}',
  '{% for n in [] %}[|a|]{% else %}b{% endfor %}',
  '{% for n in [1, 2] %}{% if n == 1 %}a{% else %}b{% endif %}{% endfor %}',
  '{% if var.value.unset %}a{% else %}b{% endif %}',
])('dims the marked branches of %s', (marked) => {
  const { snapshot, spans } = fixture({ ...SURROUNDINGS, 'a.sql': marked });
  expect(places(inactiveSpans(snapshot, 'a.sql').map((span) => ({ file: 'a.sql', span })))).toEqual(places(spans));
});

describe('the preview', () => {
  test('masks secrets, and maps each piece to its file', () => {
    const { snapshot, pipeline } = fixture({
      ...SURROUNDINGS,
      'a.sql': "A {{ var.value.api_token }} {% include '_b.sql' %}",
      '_b.sql': 'B',
    });
    const { sql, pieces } = preview(snapshot, 'a');
    const pairs = pieces.map(({ file, span, output }) => [
      pipeline.text(file)?.slice(span.start, span.end),
      sql.slice(output.start, output.end),
    ]);
    expect(pairs).toEqual([
      ['A ', 'A '],
      ['{{ var.value.api_token }}', '***'],
      [' ', ' '],
      ['B', 'B'],
    ]);
  });

  test('names the line that stops it', () => {
    expect(preview(fixture({ 'a.sql': '\n{{ nothing }}' }).snapshot, 'a')).toEqual({
      problem: expect.stringMatching(/^a\.sql:2: 'nothing' is undefined/),
    });
  });
});
