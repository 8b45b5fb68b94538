import { describe, expect, test } from 'vitest';
import { reasonsOf } from '../support/edges';
import { type Files, pipelineOf } from '../support/fixture';
import { chains, edgesOf, idsOf, messagesOf, scripts } from '../support/order';

const many = (path: (index: number) => string, text: string): Files =>
  Object.fromEntries(Array.from({ length: 30 }, (_, index) => [path(index + 1), text]));

function checkOrder(files: Files, ...lines: string[]) {
  expect(messagesOf(files)).toEqual([]);
  expect(edgesOf(files)).toEqual(chains(...lines));
  expect(idsOf(files)).toEqual([...new Set(lines.flatMap((line) => line.split(' > ')))].sort());
}

function checkRefused(files: Files, file: string, tool: string, left: string[] = []) {
  expect(messagesOf(files)).toEqual([expect.stringMatching(new RegExp(`^${file}:1: other-tool: .*${tool}`))]);
  expect(idsOf(files)).toEqual(left);
}

describe('dbt', () => {
  const models = many((n) => `dbt/models/m${n}.sql`, "{{ config(materialized='table') }} select * from {{ ref('a') }}");
  const project = { 'dbt/dbt_project.yml': 'name: x', ...models, ...scripts('dbt/target/m1.sql', 'load.sql') };

  test('a project gets one message', () => checkRefused(project, 'dbt/dbt_project.yml', 'dbt', ['load']));

  test('so do its models alone', () => checkRefused(models, 'dbt/models/m1.sql', 'dbt'));

  test('nothing is said once they are excluded or rewritten, or of a macro named ref', () => {
    expect(messagesOf({ ...project, 'sqldag.yml': 'exclude: [dbt]' })).toEqual([]);
    checkOrder({ 'dbt_project.yml': 'name: x', ...scripts('models/a.sql') }, 'models.a');
    const own = "{% from '_m.sql' import ref %}SELECT * FROM {{ ref('t') }}";
    checkOrder({ '_m.sql': '{% macro ref(n) %}{{ n }}{% endmacro %}', 'a.sql': own, 'b.sql': own }, 'a', 'b');
  });
});

describe('Bruin', () => {
  test.each(['/* @bruin\nname: a\n@bruin */', '-- @bruin.name: a'])('%j gets one message', (header) => {
    checkRefused(
      many((n) => `a${n}.sql`, `${header}\nSELECT '{{ start_date }}'`),
      'a1.sql',
      'Bruin',
    );
  });

  test('its files are tasks if that is allowed, or they have our header too', () => {
    const text = '/* @bruin\nname: a\n@bruin */ SELECT 1';
    checkOrder({ 'a.sql': text, 'sqldag.yml': 'allow: [other-tool]' }, 'a');
    checkOrder({ 'a.sql': `/* sqldag retries: 1 */\n${text}` }, 'a');
  });
});

describe('Flyway', () => {
  test('versions run in order through all folders, then the repeatable scripts', () => {
    const names = ['x/V1__a', 'y/V1.1__b', 'x/V2_0_1__c', 'V10__d', 'R__b', 'y/R__a', 'beforeMigrate', 'afterMigrate'];
    checkOrder(
      scripts(...[...names, 'U10__d', 'undo/U1__a'].map((name) => `${name}.sql`)),
      'beforeMigrate > x.V1__a > y.V1.1__b > x.V2_0_1__c > V10__d > y.R__a > R__b > afterMigrate',
    );
  });

  test('where nothing else says Flyway, U1__ and B1__ are names like any other', () => {
    checkOrder(scripts('U1__users.sql', 'B1__budget.sql'), 'U1__users', 'B1__budget');
  });

  test.each([
    ['B1__budget.sql', scripts('V1__a.sql')],
    ['U1__users.sql', scripts('V1__a.sql')],
    ['U1__users.sql', { ...scripts('a.sql'), 'flyway.conf': '' }],
    ['undo/U1__users.sql', scripts('a.sql')],
  ])('%s is not lost in silence beside %j', (file, others) => {
    const files = { ...scripts(file), ...others };
    expect([idsOf(files).length, messagesOf(files)]).toEqual([
      1,
      [expect.stringContaining(`${file}:1: doubtful-task`)],
    ]);
  });

  test('folders that repeat a version are separate', () => {
    checkOrder(
      scripts('x/V1__a.sql', 'x/V3__b.sql', 'y/V1__a.sql', 'y/V2__c.sql'),
      'x.V1__a > x.V3__b',
      'y.V1__a > y.V2__c',
    );
  });

  test('a callback for another event is no task, with a warning', () => {
    const files = scripts('V1__a.sql', 'afterMigrateError.sql', 'beforeClean__x.sql');
    expect([idsOf(files), messagesOf(files)]).toEqual([['V1__a'], [expect.stringContaining('doubtful-task: Flyway')]]);
  });

  test('placeholders in many files get one message', () => {
    checkRefused(
      many((n) => `V${n}__a.sql`, `SELECT * FROM $\{schema}.t`),
      'V1__a.sql',
      'Flyway',
    );
  });
});

describe('DbUp', () => {
  const project = { 'Db.csproj': '<PackageReference Include="dbup-sqlserver" Version="5" />' };

  test('one folder runs by name, without its undo scripts', () => {
    checkOrder({ ...project, ...scripts('S/tables.sql', 'S/Schemas.sql', 'Rollback/x.sql') }, 'S.Schemas > S.tables');
  });

  test('several folders, or variables, get one message', () => {
    checkRefused({ ...project, ...scripts('Pre/a.sql', 'Main/b.sql') }, 'Db.csproj', 'DbUp');
    checkRefused({ ...project, ...many((n) => `S/${n}_a.sql`, 'USE $Database$') }, 'Db.csproj', 'DbUp');
  });

  test.each([
    '<EmbeddedResource Include="S\\*.sql" /><EmbeddedResource Remove="S\\3_wipe.sql" />',
    '<EmbeddedResource Include="**\\*.sql" Exclude="S\\*wipe.sql" />',
    '<None Remove="S\\1_a.sql" /><EmbeddedResource Include="S\\1_a.sql" />',
    '<EmbeddedResource Remove="S\\3_wipe.sql" />',
  ])('what %s leaves out is no task', (items) => {
    const files = { 'Db.csproj': project['Db.csproj'] + items, ...scripts('S/1_a.sql', 'S/3_wipe.sql') };
    expect([idsOf(files), messagesOf(files)]).toEqual([['S.1_a'], [expect.stringContaining("doesn't embed")]]);
  });

  test('scripts may be read from the disk', () => {
    const items = '<EmbeddedResource Remove="S\\*.sql" /><Content Include="S\\*.sql" />';
    checkOrder({ 'Db.csproj': project['Db.csproj'] + items, ...scripts('S/a.sql', 'S/b.sql') }, 'S.a > S.b');
  });

  test('another C# project says nothing', () => {
    checkOrder({ 'App.csproj': '<Project />', ...scripts('x/a.sql', 'y/b.sql') }, 'x.a', 'y.b');
  });
});

test('Sqitch gets one message, and its revert scripts are never tasks', () => {
  const files = { 'sqitch.plan': '%project=a', ...scripts('deploy/a.sql', 'revert/a.sql', 'revert/b.sql') };
  checkRefused(files, 'sqitch.plan', 'Sqitch');
  checkOrder({ ...files, 'sqldag.yml': 'allow: [other-tool]' }, 'deploy.a');
});

test.each([
  ['goose', '-- +goose Up', '-- +goose Down'],
  ['dbmate', '-- migrate:up', '-- migrate:down transaction:false'],
  ['sql-migrate', '-- +migrate Up', '-- +migrate Down'],
  ['MyBatis', '-- // add t', '-- //@UNDO'],
])("%s's Down section is refused, whatever is allowed, unless it is empty", (tool, up, down) => {
  const files = many((n) => `${n}_a.sql`, `${up}\r\nSELECT 1\r\n${down}\r\nDROP TABLE t`);
  const allowed = { ...files, 'sqldag.yml': 'allow: [other-tool]' };
  expect(messagesOf(allowed)).toEqual([expect.stringMatching(new RegExp(`^1_a.sql:1: undo-section: .*${tool}`))]);
  expect(idsOf(allowed)).toEqual([]);
  checkOrder({ 'a.sql': `${up}\nSELECT 1\n${down}\n-- nothing` }, 'a');
});

describe('undo scripts', () => {
  test.each([
    ['V1__a.sql', 'U1__a.sql'],
    ['1_a/up.sql', '1_a/down.sql'],
    ['1_a.sql', '1_a_rollback.sql'],
  ])('switching off %s does not make %s a task', (script, undo) => {
    expect(idsOf({ [script]: '/* sqldag enabled: false */ SELECT 1', ...scripts(undo) })).toEqual([]);
  });

  test.each([
    ['002_add.up.sql', '002_add.down.sql'],
    ['001_a/up.sql', '001_a/down.sql'],
    ['add/Up.sql', 'add/Down.sql'],
    ['20250101120000_a/migration.sql', '20250101120000_a/down.sql'],
    ['001_a/create.sql', '001_a/rollback.sql'],
    ['add.up.sql', 'add.down.sql'],
    ['deploy/a.sql', 'revert/a.sql'],
    ['002.do.add.sql', '002.undo.add.sql'],
    ['002_add.sql', '002_add_rollback.sql'],
    ['002_add.sql', 'rollback_002_add.sql'],
    ['Script0002 - Add.sql', 'Rollback Scripts/Script0002 - Add.sql'],
    ['Script0002_Add.sql', 'Script0002_Undo.sql'],
    ['2025-03-09_add.sql', '2025-03-09_rollback.sql'],
  ])('beside %s, %s is no task', (script, undo) => {
    const files = scripts(script, undo);
    expect([...pipelineOf(files).tasks.values()].map(({ file }) => file)).toEqual([script]);
    expect(messagesOf(files)).toEqual([expect.stringContaining(`${undo}:1: doubtful-task`)]);
  });

  test.each([
    scripts('scale_up.sql', 'scale_down.sql'),
    scripts('load.sql', 'rollback.sql'),
    scripts('1_scale_up.sql', '9_scale_down.sql'),
    scripts('5_load.sql', '5_rollback_stale_batches.sql'),
    { ...scripts('1_a.sql'), '1_a_rollback.sql': '/* sqldag enabled: true */ SELECT 1' },
    { ...scripts('1_a.sql', '1_a_undo.sql'), 'all.sql': ':r 1_a_undo.sql\n:r 1_a.sql' },
  ])('these stay: %j', (files) => expect([idsOf(files).length, messagesOf(files)]).toEqual([2, []]));
});

describe('SSDT', () => {
  const deployment = '<PreDeploy Include="Pre.sql" /><PostDeploy Include="Scripts\\POST.sql" />';
  const files = {
    ...scripts('Db/Pre.sql', 'Db/Tables/A&B.sql', 'Db/Tables/C.sql', 'Db/Scripts/x.sql', 'Db/Scripts/y.sql'),
    'Db/Scripts/Post.sql': ':r .\\y.sql\n:r .\\x.sql',
  };
  const order = ['Db.Pre > Db.Tables.A_B > Db.Scripts.y > Db.Scripts.x', 'Db.Pre > Db.Tables.C > Db.Scripts.y'];
  const listing = `${deployment}<Build Include="Tables\\A&amp;B.sql" /><Build Include="Tables/C.sql" />`;

  test.each([
    listing,
    `${deployment}<Build Include="Tables\\**\\*.sql" />`,
    `<Sdk Name="Microsoft.Build.Sql" />${deployment}`,
  ])('the deployment scripts come first and last: %s', (project) =>
    checkOrder({ ...files, 'Db/Db.sqlproj': project }, ...order),
  );

  test('an edge leads to the line of the project', () => {
    const [{ file, span }] = reasonsOf({ ...files, 'Db/Db.sqlproj': listing }, 'Db.Pre', 'Db.Tables.C');
    expect([file, listing.slice(span.start, span.end)]).toEqual(['Db/Db.sqlproj', 'Pre.sql']);
  });

  test("a script that it doesn't deploy is no task", () => {
    const project = `${listing}<None Include="Wipe.sql" /><!-- <Build Include="Old.sql" /> -->`;
    const all = { ...files, ...scripts('Db/Wipe.sql', 'Db/Old.sql'), 'Db/Db.sqlproj': project };
    expect(edgesOf(all)).toEqual(chains(...order));
    expect(messagesOf(all)).toEqual([expect.stringMatching(/doubtful-task: .*Db\/Old.sql and Db\/Wipe.sql/)]);
  });

  test('a script that another project of the folder deploys stays', () => {
    const projects = { 'A.sqlproj': '<Build Include="a.sql" />', 'B.sqlproj': '<Build Include="b.sql" />' };
    checkOrder({ ...projects, 'a.sql': '/* Example: $(TableName) */ SELECT 1', ...scripts('b.sql') }, 'a', 'b');
  });

  test('variables in many files get one message', () => {
    const views = many((n) => `Db/v${n}.sql`, 'SELECT * FROM [$(Stage)].dbo.t');
    const post = { 'Db/Scripts/Post.sql': 'IF 1 = 1\n:r x.sql' };
    checkRefused({ ...files, ...views, ...post, 'Db/Db.sqlproj': listing }, 'Db/Db.sqlproj', 'SSDT');
  });
});
