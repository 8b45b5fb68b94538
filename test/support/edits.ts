// A small pipeline in which everything depends on something else, and a seeded stream of edits to it.
import type { RunContext } from '../../server/src/render/run-context';

export interface Edit {
  typed?: string[];
  changed?: string[];
  context?: Partial<RunContext>;
}

const FOLDERS = ['', '', '01_in/', '02_out/', 'side/'];
const NAMES = ['a', 'b', 'c', 'd', 'e', '1_f', '2_g'];
const TABLES = ['t', 'u', 'stg.v', 'dbo.a'];
const LIBRARIES = ['_lib/macros.sql', '_lib/base.sql', '_lib/part.sql'];

export function randomEdits(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  const below = (count: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const chance = (share: number) => below(1000) < share * 1000;
  const pick = <T>(items: T[]): T => items[below(items.length)];
  const some = (make: () => string, most: number) => Array.from({ length: 1 + below(most) }, make);
  const name = () => pick(NAMES.slice(0, 5));
  const table = () => pick(TABLES);
  const taskFile = () => `${pick(FOLDERS)}${pick(NAMES)}.sql`;

  const statement = () =>
    pick([
      () => `INSERT INTO ${table()} SELECT * FROM ${table()};`,
      () => `INSERT INTO ${table()} SELECT * FROM ${table()};`,
      () => `SELECT * FROM ${table()};`,
      () => `TRUNCATE TABLE ${table()};`,
      () => `UPDATE ${table()} SET x = {{ params.${pick(['days', 'region', 'own', 'dayz'])} }};`,
      () => `CREATE TABLE ${table()} (x int);`,
      () => `GO\nCREATE PROCEDURE p AS DELETE ${table()};\nGO`,
      () => `ALTER TABLE ${table()} ${pick(['ADD y int', 'DROP COLUMN x'])};`,
      () => `SELECT x, y FROM ${table()};`,
      () => 'EXEC p;',
      () => 'EXEC (@sql);',
      () => `BEGIN TRY DELETE ${table()} END TRY BEGIN CATCH PRINT 'x' END CATCH`,
      () => `SELECT * FROM {{ ${name()} }};`,
      () => `{% set ${name()} = 'x' %}`,
      () => `SELECT {{ ti.xcom_pull(task_ids='${name()}') }};`,
      () => `{% set n = '${name()}' %}{{ ti.xcom_pull(task_ids=n) }}`,
      () => `{% import '_lib/macros.sql' as m %}{{ m.load() }}`,
      () => `{% include '${pick([...LIBRARIES, '_lib/part.sql', taskFile()])}' %}`,
      () => `{% include '_lib/' ~ params.part ~ '.sql' %}`,
      () => `{% extends '_lib/base.sql' %}{% block main %}SELECT {{ ${name()} }}{% endblock %}`,
      () => `{% if params.days > 7 %}{{ 1 // 0 }}{% else %}DELETE ${table()};{% endif %}`,
      () => `SELECT '{{ var.value.token }}', '{{ ti.task_id }}';`,
      () => '-- a comment',
      () => pick([':r other.sql', '/* sqldag retries: 1 */', 'DROP DATABASE old;']),
    ])();
  const setting = () =>
    pick([
      () => `depends_on: [${name()}]`,
      () => `materialize: ${pick(['table', 'view'])}`,
      () => `materialize: table, schema: ${pick(['stg', 'mart'])}`,
      () => `trigger_rule: ${pick(['one_failed', 'all_done'])}`,
      () => `params: { own: ${below(3)} }`,
      () => `allow: [${pick(['unknown-param', 'table-conflict', 'unknown-tables'])}]`,
      () =>
        `check: { type: threshold, min_threshold: "SELECT {{ params.${pick(['days', 'nope'])} }} FROM ${table()}" }`,
      () => `branch: { if_true: [${name()}], if_false: [${name()}] }`,
      () => `writes: [${table()}]`,
      () => pick(['enabled: false', 'jinja: false', 'operator: a.B', 'conn_id: other', 'retrys: 1']),
    ])();
  const header = () => (chance(0.45) ? `/* sqldag { ${setting()} } */\n` : '');
  const body = () => `${some(statement, 4).join('\n')}\n`;
  const library = (file: string) =>
    ({
      '_lib/macros.sql': `{% macro load() %}${statement()}{% endmacro %}{% macro idle() %}${statement()}{% endmacro %}`,
      '_lib/base.sql': `${statement()}\n{% block main %}{% endblock %}`,
    })[file] ?? `SELECT {{ ${name()} }} FROM ${table()}`;
  const manifestParts = [
    () => `params: { days: ${pick([7, 9])}, part: ${pick(['part', 'base'])}, region: EU }`,
    () => pick(['', `flow: [${name()} >> ${name()}]`]),
    () => pick(['', `tasks: { ${name()}: { ${setting()} } }`, `tasks:\n  w: { sql: "${statement().split('\n')[0]}" }`]),
    () => pick(['', 'folders: { side: { group: false } }', 'folders: { 01_in: { params: { own: 1 } } }']),
    () =>
      pick([
        '',
        '',
        'exclude: [side/**]',
        'encoding: windows-1252',
        'airflow: "2.7"',
        'data_edges: false',
        'discover: false',
        'doc: notes.md',
      ]),
    () => pick(['', 'environments: { dev: { variables: { token: hunter2 } }, prod: {} }']),
  ];
  const manifest = manifestParts.map((part) => part());

  const files: Record<string, string> = { 'sqldag.yml': manifest.join('\n') };
  for (const file of LIBRARIES) files[file] = library(file);
  for (const one of NAMES) files[`${pick(FOLDERS)}${one}.sql`] = header() + body();

  const existing = () => pick(Object.keys(files).filter((file) => file.endsWith('.sql'))) ?? 'a.sql';
  const type = (change: (text: string) => string, file = existing()): Edit => {
    const isThere = file in files;
    files[file] = change(files[file] ?? '');
    return isThere && chance(0.8) ? { typed: [file] } : { changed: [file] };
  };
  const splice = (inserted: string, removed = 0) =>
    type((text) => {
      const at = below(text.length + 1);
      return text.slice(0, at) + inserted + text.slice(at + removed);
    });
  const atLineStart = (inserted: string) => (text: string) => {
    const at = text.indexOf('\n', below(text.length)) + 1;
    return text.slice(0, at) + inserted + text.slice(at);
  };
  const move = (from: string, to?: string): Edit => {
    for (const file of Object.keys(files).filter((one) => one === from || one.startsWith(`${from}/`))) {
      const text = files[file];
      delete files[file];
      if (to) files[to + file.slice(from.length)] = text;
    }
    return { changed: to ? [from, to] : [from] };
  };
  const shifting = () => type(atLineStart(pick([' ', '\n', '-- x\n', 'PRINT 1; '])));
  const edits: (() => Edit)[] = [
    ...Array(6).fill(shifting),
    () => splice(pick([' ', '\n', 'x', ';', '{{', "'", '\r\n'])),
    () => splice('', 1 + below(3)),
    () => type((text) => text.replace(' ', '\n')),
    () => type((text) => text.replace("PRINT 'x'", pick(["PRINT 'y';", 'THROW']))),
    () => type(atLineStart(`${statement()}\n`)),
    () => type((text) => text.replace(/params\.\w+/, `params.${pick(['days', 'region'])}`)),
    () => type((text) => text.replace(/(FROM|INTO|TABLE) [\w.]+/, `$1 ${table()}`)),
    () => type((text) => (/^\/\*.*\n/.exec(text)?.[0] ?? '') + pick([body(), body(), ''])),
    () => type((text) => header() + text.replace(/^\/\*.*\n/, '')),
    () => {
      const file = pick(LIBRARIES);
      return type(() => library(file), file);
    },
    () => {
      const index = below(manifest.length);
      manifest[index] = manifestParts[index]();
      return type(() => manifest.join('\n'), 'sqldag.yml');
    },
    () => type(() => header() + body(), taskFile()),
    ...Array(3).fill(() => type((text) => text.replace(/(?<=^\/\* sqldag \{ )/, `${setting()}, `))),
    () => move(existing(), pick([taskFile(), undefined])),
    () =>
      pick([
        () => move(pick(['side', '01_in', '_lib']), pick(['side', '03_late', undefined])),
        () => move(pick(['sqldag.yml', 'side/sqldag.yml', 'notes.md'])),
        () => type(() => `# ${below(9)}`, pick(['README.md', 'notes.md', 'side/sqldag.yml'])),
        () => type((text) => `\n${text}`, 'sqldag.yml'),
      ])(),
    () => ({
      context: pick<Partial<RunContext>>([
        { params: { days: String(below(12)) } },
        { environment: pick(['dev', 'prod']) },
        { xcoms: { [name()]: { return_value: '1' } } },
      ]),
    }),
  ];
  return { files, chance, next: () => pick(edits)() };
}
