import { describe, expect, test } from 'vitest';
import { loadPipeline } from '../../server/src/analysis/load';
import { contextFields, editContext } from '../../server/src/ide/context-form';
import { newRunContext } from '../../server/src/render/context';

/** A pipeline of files in one folder, and a form on it that keeps what it accepts. */
function formOf(manifest: string, sql: Record<string, string> = { 'a.sql': '' }, start = {}) {
  const files = { 'sqldag.yml': manifest, ...sql };
  const list = () => Object.keys(files).map((name) => ({ name, isFolder: false }));
  const pipeline = loadPipeline({ list, read: (path) => files[path] }, { name: 'demo' });
  const form = {
    context: { ...newRunContext(pipeline, new Date('2025-03-04T05:06:07Z')), ...start },
    fields: (kind = '') => contextFields(pipeline, form.context).filter(({ key }) => !kind || key.kind === kind),
    field: (label) => form.fields().find((field) => field.label === label),
    /** Gives the refusal, if any. */
    edit(label, action, text = '') {
      const result = editContext(pipeline, form.context, { key: form.field(label).key, action, text });
      if ('problem' in result) return result.problem;
      form.context = result.context;
    },
    set: (label, text) => form.edit(label, 'set', text),
  };
  return form;
}

const withParam = (declaration) => formOf(`params:\n  p: ${declaration}\n`);

describe('a param', () => {
  test.each([
    ['false', { control: 'checkbox', text: 'false', detail: 'boolean', isNull: undefined }],
    ['9007199254740993', { control: 'number', text: '9007199254740993' }],
    ['1.0', { control: 'number', text: '1.0' }],
    ['EU', { control: 'text', text: 'EU' }],
    ['"a\\nb"', { control: 'multiline', text: 'a\nb' }],
    ['[1, a]', { control: 'json', text: '[1, "a"]' }],
    ['{ type: object, default: { a: 1 } }', { control: 'json', text: '{"a": 1}' }],
    ['{ type: string, format: date, default: "2025-01-02" }', { control: 'date', text: '2025-01-02' }],
    ['{ type: [integer, "null"], default: null }', { control: 'number', text: '', isNull: true }],
    ['{ type: [string, "null"], default: x }', { control: 'text', text: 'x', isNull: false }],
    ['{ default: 1, title: Size, description: Of a batch }', { description: 'Size: Of a batch' }],
  ])('%s gets its control', (declaration, expected) => {
    expect(withParam(declaration).field('p')).toMatchObject({ ...expected, state: 'default', problem: undefined });
  });

  test("an enum is a select that tells 1 from '1'", () => {
    const form = withParam('{ enum: [1, "1", x, null], default: x, values_display: { x: Extra } }');
    expect(form.field('p')).toMatchObject({ control: 'select', text: '"x"', isNull: undefined });
    expect(form.field('p').choices).toEqual([
      { text: '1', label: '1' },
      { text: '"1"', label: '1' },
      { text: '"x"', label: 'Extra' },
      { text: 'null', label: 'null' },
    ]);
    form.set('p', '"1"');
    expect(form.context.params).toEqual({ p: '"1"' });
  });

  test.each([
    ['false', 'true', 'true'],
    ['1', '9007199254740993', '9007199254740993'],
    ['1', '007', '7'],
    ['1', '0', '0'],
    ['1', '-.5', '-0.5'],
    ['0.5', '2.0', '2.0'],
    ['EU', '12', '"12"'],
    ['EU', '', '""'],
    ['EU', ` O'Neil "x" `, `" O'Neil \\"x\\" "`],
    ['{ type: [string, "null"], default: x }', 'null', '"null"'],
    ['{ type: [string, integer], default: x }', '5', '5'],
    ['null', '5', '5'],
    ['null', 'five', '"five"'],
    ['null', '"5"', '"5"'],
    ['[a]', '[ 1.0,\n"a" ]', '[1.0, "a"]'],
  ])('%s takes %j as %s, and shows what reads back the same', (declaration, typed, json) => {
    const form = withParam(declaration);
    expect(form.set('p', typed)).toBeUndefined();
    expect(form.context.params).toEqual({ p: json });
    expect(form.field('p').state).toBe('overridden');
    expect(form.set('p', form.field('p').text)).toBeUndefined();
    expect(form.context.params).toEqual({ p: json });
  });

  test.each([
    ['{ type: integer, default: 5, minimum: 1 }', '0', 'It must be at least 1.'],
    ['{ type: integer, default: 5 }', '1.5', 'It must be of type integer.'],
    ['5', '', 'Enter a number.'],
    ['5', '1e999', 'Enter a number.'],
    ['{ type: string, default: a, maxLength: 2 }', 'abc', 'It must have at most 2 characters.'],
    ['{ type: string, format: date, default: "2025-01-02" }', '2025-02-30', 'It must be a date such as 2025-01-31.'],
    ['{ enum: [a, b], default: a }', '"c"', 'It must be one of "a", "b".'],
    ['[1]', '[1', "Expected ',' or ']' at line 1, column 3 of the JSON."],
    ['{ type: array, items: { type: integer }, default: [] }', '["a"]', 'It has an item that must be of type integer.'],
  ])('%s refuses %j', (declaration, typed, problem) => {
    expect(withParam(declaration).set('p', typed)).toBe(problem);
  });

  test('null is taken only where the type allows it', () => {
    const form = withParam('{ type: [integer, "null"], default: 3 }');
    form.edit('p', 'setNull');
    expect(form.context.params).toEqual({ p: 'null' });
    expect(form.field('p')).toMatchObject({ isNull: true, text: '3', notes: ['Default: 3'] });
    expect(withParam('{ type: integer, default: 3 }').edit('p', 'setNull')).toBe('It must be of type integer.');
  });

  test('a reset, or typing the default, ends the override', () => {
    const form = formOf('params: { p: 3, constructor: 4 }');
    expect(form.field('constructor')).toMatchObject({ state: 'default', text: '4' });
    form.set('p', '5');
    form.set('constructor', '6');
    form.edit('p', 'reset');
    expect(form.context.params).toEqual({ constructor: '6' });
    form.set('constructor', '4');
    expect(Object.keys(form.context.params)).toEqual([]);
  });

  test('one with no default asks for a value', () => {
    const form = withParam('{ type: integer }');
    expect(form.field('p')).toMatchObject({ state: 'unset', problem: 'It has no default, so a run needs a value.' });
    form.set('p', '1');
    expect(form.field('p').problem).toBeUndefined();
  });

  test('an override that the manifest has outgrown says so, and one that it dropped can be reset', () => {
    const manifest = 'params: { p: { type: integer, default: 1, maximum: 5 } }';
    const form = formOf(manifest, undefined, { params: { p: '9', old: '"x"' } });
    expect(form.field('p')).toMatchObject({ text: '9', problem: 'It must be at most 5.' });
    expect(form.field('old')).toMatchObject({ text: 'x', state: 'overridden', notes: ['No template names it'] });
    form.edit('old', 'reset');
    expect(form.field('old')).toBeUndefined();
  });

  test("tasks' own params of one name share a row, and a value must suit them all", () => {
    const header = (param) => `/* sqldag\nparams: { size: ${param} }\n*/`;
    const form = formOf('', { 'a.sql': header('{ default: 1 }'), 'b.sql': header('{ default: 2, maximum: 9 }') });
    expect(form.fields('param')).toMatchObject([{ state: 'unset', problem: undefined }]);
    expect(form.field('size').notes).toEqual(['Declared by a, b', expect.stringContaining('differs')]);
    expect(form.set('size', '10')).toBe('It must be at most 9.');
    form.set('size', '1');
    expect(form.context.params).toEqual({ size: '1' });
  });

  test('keys of dag_run.conf are offered', () => {
    const form = formOf('params: { p: 1 }', { 'a.sql': "{{ dag_run.conf.get('since') }} {{ dag_run.conf['p'] }}" });
    expect(form.fields('param').map(({ label, notes }) => [label, notes])).toEqual([
      ['p', []],
      ['since', ['Used in a.sql']],
    ]);
  });
});

describe('the run', () => {
  const environments = 'environments:\n  dev: {}\n  prod: { protected: true }\n';

  test('another environment starts a new run, and the same one does not', () => {
    const xcoms = { a: { return_value: '1' } };
    const form = formOf(environments, undefined, { xcoms });
    expect(form.field('Environment').choices.map(({ label }) => label)).toEqual(['dev', 'prod (protected)']);
    const { runId, logicalDate } = form.context;
    form.set('Environment', 'dev');
    expect(form.context).toMatchObject({ runId, xcoms });
    form.set('Environment', 'prod');
    expect(form.context.runId).not.toBe(runId);
    expect(form.context.logicalDate).not.toBe(logicalDate);
    expect([form.context.environment, form.context.xcoms]).toEqual(['prod', {}]);
    expect(form.set('Environment', 'qa')).toBe("sqldag.yml has no environment 'qa'.");
  });

  test('a date and params that the user chose go along to another environment', () => {
    const chosen = { logicalDate: '2024-12-24T00:00:00+00:00', params: { p: '1' } };
    const form = formOf(environments, undefined, chosen);
    form.set('Environment', 'prod');
    expect(form.context).toMatchObject(chosen);
  });

  test('a date that was stored in whole seconds does not count as chosen', () => {
    const stored = { runId: 'manual__2025-01-31T10:00:00.123+00:00', logicalDate: '2025-01-31T10:00:00+00:00' };
    const form = formOf(environments, undefined, stored);
    form.set('Environment', 'prod');
    expect(form.context.logicalDate).not.toBe(stored.logicalDate);
  });

  test('an environment that left the manifest can be reset, even when none is left', () => {
    const form = formOf('', undefined, { environment: 'qa' });
    expect(form.field('Environment').problem).toContain("no longer has 'qa'");
    form.edit('Environment', 'reset');
    expect(form.field('Environment')).toBeUndefined();
  });

  test.each([
    ["a'b", "not '''"],
    ['a b', "not ' '"],
    ['größe', "not 'ö'"],
    ['', 'Enter a run id'],
    ['x'.repeat(251), 'at most 250'],
  ])('the run id %j is refused', (runId, problem) => {
    expect(formOf('').set('Run id', runId)).toContain(problem);
  });

  test('a pasted run id is trimmed', () => {
    const form = formOf('');
    form.set('Run id', ' scheduled__2025-01-01T06:00:00+00:00.~ \n');
    expect(form.context.runId).toBe('scheduled__2025-01-01T06:00:00+00:00.~');
  });

  test("the logical date is in UTC whatever the pipeline's zone, and shows its interval", () => {
    const form = formOf('schedule: "0 6 * * *"\nstart_date: 2024-01-01\ntimezone: Europe/Zurich\n');
    form.set('Logical date', '2025-01-31T05:00');
    expect(form.context.logicalDate).toBe('2025-01-31T05:00:00+00:00');
    expect(form.field('Logical date')).toMatchObject({
      text: '2025-01-31T05:00:00',
      notes: ['Data interval: 2025-01-31 05:00 to 2025-02-01 05:00 UTC'],
    });
    for (const text of ['', '0002-01-31T05:00', '2025-02-30T05:00']) {
      expect(form.set('Logical date', text)).toContain('Enter a date');
    }
  });
});

describe('variables and XComs', () => {
  const manifest = `environments:
  dev:
    variables:
      days: "90"
      unused: x
      api_token: hunter2-token
      pin_secret: "12"
      etl: '{"schema": "stg"}'
      login: '{"user": "u", "password": "p1"}'
      url: https://u:hunter2-token@host
`;
  const labels = (fields) => fields.map(({ label }) => label);

  test('those that any branch or included file reads are listed', () => {
    const form = formOf(manifest, {
      'a.sql':
        "{% if false %}{{ var.value.get('absent', 1) }}{% endif %}{% include '_part.sql' %} << var.value.days >>",
      '_part.sql': "{{ var.json['etl'].schema }} {{ var.value.days }}",
    });
    expect(form.fields('variable')).toMatchObject([
      { label: 'absent', state: 'unset', text: '' },
      { label: 'days', state: 'default', text: '90', notes: ['Used in _part.sql, a.sql'] },
      { label: 'etl', control: 'json' },
    ]);
    expect(form.set('etl', '{')).toContain('Expected a key');
    form.set('days', '7');
    expect(form.field('days')).toMatchObject({ state: 'overridden', notes: [expect.anything(), 'In dev: "90"'] });
    form.set('days', '90');
    expect(form.context.variables).toEqual({});
  });

  test('no secret is in the fields, be it declared, overridden, inside JSON or inside another value', () => {
    const sql = { 'a.sql': '{{ var.value.get(params.name) }}', 'b.sql': "{{ ti.xcom_pull(task_ids='a') }}" };
    const form = formOf(manifest, sql, { xcoms: { a: { return_value: '[{"n": "hunter2-token"}]' } } });
    const secrets = () => labels(form.fields().filter(({ control }) => control === 'secret'));
    expect(secrets()).toEqual(['api_token', 'login', 'pin_secret', 'url', 'a']);
    expect(JSON.stringify(form.fields())).not.toMatch(/hunter2|p1/);
    form.set('api_token', 'fresh-value');
    form.set('login', 'plain');
    expect(secrets()).toEqual(['api_token', 'pin_secret', 'url', 'a']);
    expect(JSON.stringify(form.fields())).not.toMatch(/hunter2|p1|fresh/);
  });

  test('a pulled XCom can be typed and cleared, and leaves the others alone', () => {
    const pulls = "{{ ti.xcom_pull(['a', 'nowhere']) }} {{ ti.xcom_pull(task_ids='b', key='rejected') }}";
    const form = formOf('', { 'a.sql': '', 'b.sql': '', 'c.sql': pulls }, { xcoms: { b: { return_value: '1' } } });
    expect(form.fields('xcom').map(({ key, state }) => [key.task, key.name, state])).toEqual([
      ['a', 'return_value', 'unset'],
      ['b', 'rejected', 'unset'],
    ]);
    expect(form.set('a', 'oops')).toContain('Expected a value');
    form.set('a', '[{"id":9007199254740993}]');
    form.set('b', '0');
    const b = { return_value: '1', rejected: '0' };
    expect(form.context.xcoms).toEqual({ a: { return_value: '[{"id": 9007199254740993}]' }, b });
    form.edit('a', 'reset');
    expect(form.context.xcoms).toEqual({ b });
  });
});
