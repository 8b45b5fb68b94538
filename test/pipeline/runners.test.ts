import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runnerEdits } from '../../server/src/project/runners/moves';
import { renderTask } from '../../server/src/render/task';
import { readRunner } from '../../server/src/tsql';
import { reasonsOf } from '../support/edges';
import { edited, type Files, pipelineOf, RUN } from '../support/fixture';
import { chains, edgesOf, idsOf, messagesOf, scripts } from '../support/order';

const runs = (...paths: string[]) => paths.map((path) => `:r ${path}\nGO\n`).join('');

function checkOrder(files: Files, ...lines: string[]) {
  expect(messagesOf(files)).toEqual([]);
  expect(edgesOf(files)).toEqual(chains(...lines));
}

function sqlOf(files: Files, id: string) {
  const pipeline = pipelineOf(files);
  return renderTask(pipeline, pipeline.tasks.get(id), RUN).sql.trim();
}

describe('paths', () => {
  test.each([
    '..\\My Steps\\NAME.sql',
    '"../My Steps/NAME.sql"',
    '"MY STEPS\\NAME.SQL"',
    '"C:\\Users\\kim\\dw\\My Steps\\NAME.sql" -- why',
    '"\\\\server\\share\\My Steps\\NAME.sql";',
    '"/home/kim/dw/My Steps/NAME.sql"',
    '"repo\\sql\\My Steps\\NAME.sql"',
    'NAME.sql',
    '$(Steps)\\NAME.sql',
    '""$(steps)\\NAME.sql""',
    '$(Steps)"\\NAME.sql"',
    '"$(GivenOnTheCommandLine)\\My Steps\\NAME.sql"',
  ])('%s', (path) => {
    const runner = `:setvar Root "D:\\dw"\n:SETVAR Steps "$(Root)\\My Steps"\n${runs(path.replace('NAME', 'b'), path.replace('NAME', 'a'))}`;
    const files = { ...scripts('My Steps/a.sql', 'My Steps/b.sql'), 'run/all.sql': runner.replaceAll('\n', '\r\n') };
    checkOrder(files, 'My_Steps.b > My_Steps.a');
  });

  test('the folder tells files of one name apart, and where nothing does it is an error', () => {
    const files = scripts('x/init.sql', 'y/init.sql');
    checkOrder({ ...files, 'all.sql': runs('C:\\p\\y\\init.sql', 'C:\\p\\x\\init.sql') }, 'y.init > x.init');
    expect(messagesOf({ ...files, 'all.sql': runs('$(Dir)\\init.sql') })).toEqual([
      expect.stringMatching(/^all.sql:1: ambiguous-task: This could mean x\/init.sql or y\/init.sql/),
    ]);
  });

  test.each(['vars.sql', '_vars.sql', 'vars.inc'])('variables may come from %s, which is no task', (name) => {
    const runner = runs(name, '$(First)\\a.sql', 'x/a.sql');
    const files = { ...scripts('x/a.sql', 'y/a.sql'), [name]: ':setvar First y', 'all.sql': runner };
    checkOrder(files, 'y.a > x.a');
    expect(idsOf(files)).toEqual(['x.a', 'y.a']);
  });

  test.each(['gone.sql', '_old/b.sql', 'C:\\other\\b.sql'])('%s is not lost in silence', (path) => {
    const files = { ...scripts('a.sql', '_old/b.sql', 'x/b.sql'), 'all.sql': runs('a.sql', path) };
    expect(messagesOf(files)).toEqual([expect.stringMatching(/^all.sql:3: not-in-runner: .* is no task/)]);
  });

  test.each([
    ['_b.sql', "The name _b.sql starts with '_'"],
    ['.old/b.sql', "The name .old starts with '.'"],
    ['b.txt', 'ends in .sql'],
  ])('the warning for %s names the cause', (path, cause) => {
    expect(messagesOf({ ...scripts('a.sql', path), 'all.sql': runs('a.sql', path) })).toEqual([
      expect.stringContaining(cause),
    ]);
  });

  test.each([
    ['disabled', 'tasks: {drop: {enabled: false}}'],
    ['excluded', 'exclude: [x/drop.sql]'],
  ])('the order goes past a script that is %s', (_, manifest) => {
    const runner = runs('b.sql', 'C:\\dw\\x\\drop.sql', 'a.sql');
    checkOrder({ ...scripts('a.sql', 'b.sql', 'x/drop.sql'), 'all.sql': runner, 'sqldag.yml': manifest }, 'b > a');
  });
});

test('an edge is written, and leads to its :r line', () => {
  const runner = runs('b.sql', 'a.sql');
  const reasons = reasonsOf({ ...scripts('a.sql', 'b.sql'), 'all.sql': runner }, 'b', 'a');
  const start = runner.indexOf(':r a');
  expect(reasons).toEqual([
    { kind: 'written', text: 'all.sql runs b before a', file: 'all.sql', span: { start, end: start + 8 } },
  ]);
});

test('lines may end in CR alone', () => {
  checkOrder(
    { ...scripts('a.sql', 'b.sql', 'c.sql'), 'all.sql': '-- x\r:r b.sql\rGO\r:r a.sql\r-- :r c.sql' },
    'b > a',
  );
});

test.each([
  [':r ..\\s\\a.sql', 's/a.sql', 's/b.sql', ':r ..\\s\\b.sql'],
  ['-- :r ../s/A.SQL on Sundays', 's/a.sql', 's/b c.sql', '-- :r "../s/b c.sql" on Sundays'],
  [':r ""$(Dir)\\a.sql"" -- why', 's/a.sql', 's/b.sql', ':r ""$(Dir)\\b.sql"" -- why'],
  [':r "C:\\My dw\\s\\a.sql"', 's', 't/u', ':r "C:\\My dw\\t\\u\\a.sql"'],
  [':r "$(Dir)\\a.sql"', 's/a.sql', 't/a.sql', ':r ..\\t\\a.sql'],
  [':r ..\\s\\a.sql', 'other.sql', 'more.sql', ':r ..\\s\\a.sql'],
])('%s follows a move from %s to %s', (line, from, to, expected) => {
  const files = { ...scripts('s/a.sql', 'other.sql'), 'run/all.sql': `${line}\r\n` };
  const edits = runnerEdits(pipelineOf(files), (path) => (path.startsWith(from) ? to + path.slice(from.length) : path));
  expect(edited(files, edits)['run/all.sql']).toBe(`${expected}\r\n`);
});

describe('commented out', () => {
  const files = scripts('a.sql', 'wipe.sql');

  test.each([
    '--:r wipe.sql',
    '---- :R ".\\WIPE.sql" -- never',
    '-- :r wipe.sql only on Sundays',
    '/* :r wipe.sql */',
    '{# :r wipe.sql #}',
    '{#- :r wipe.sql -#}',
    '{#\n:r wipe.sql\n#}',
    '/*\nPRINT 1\n  :r wipe.sql\nGO\n*/',
  ])('%j', (comment) => {
    expect(idsOf({ ...files, 'all.sql': `:r a.sql\n${comment}` })).toEqual(['a']);
  });

  test('a runner takes its scripts with it', () => {
    const nested = { 'all.sql': ':r a.sql\n-- :r reset.sql', 'reset.sql': `${runs('a.sql', 'wipe.sql')}DELETE t` };
    expect(idsOf({ ...files, ...nested })).toEqual(['a']);
  });

  test('a bare name means a script where the others are, and none far away', () => {
    const all = {
      ...scripts('s/a.sql', 's/wipe.sql', 'x/wipe.sql', 'x/old.sql'),
      'run/all.sql': '-- :r wipe.sql\n-- :r old.sql\n:r a.sql',
    };
    expect([idsOf(all), messagesOf(all)]).toEqual([['s.a', 'x.old', 'x.wipe'], []]);
  });

  test('every line', () => expect(idsOf({ ...files, 'all.sql': '-- :r wipe.sql' })).toEqual(['a']));

  test.each([
    ['another line runs it', { 'all.sql': ':r a.sql\n-- :r wipe.sql\n:r wipe.sql' }],
    ['another runner runs it', { 'all.sql': ':r a.sql\n-- :r wipe.sql', 'weekly.sql': ':r wipe.sql' }],
    ['it is enabled', { 'all.sql': ':r a.sql\n-- :r wipe.sql', 'sqldag.yml': 'tasks: {wipe: {enabled: true}}' }],
    ['the comment is in a plain script', { 'a.sql': '-- :r wipe.sql\nSELECT 1' }],
    ['the runner is excluded', { 'all.sql': ':r a.sql\n-- :r wipe.sql', 'sqldag.yml': 'exclude: [all.sql]' }],
  ])('it stays if %s', (_, more) => expect(idsOf({ ...files, ...more })).toEqual(['a', 'wipe']));

  test('switching the runner off does not bring it back', () => {
    const off = { ...files, 'all.sql': '/* sqldag enabled: false */\n:r a.sql\n-- :r wipe.sql' };
    expect([idsOf(off), messagesOf(off)]).toEqual([['a'], [expect.stringMatching(/^wipe.sql:1: doubtful-task/)]]);
    const kept = { ...off, 'sqldag.yml': 'tasks: {wipe: {enabled: true}}' };
    expect([idsOf(kept), messagesOf(kept)]).toEqual([['a', 'wipe'], []]);
    const nested = { 'all.sql': '/* sqldag enabled: false */\n-- :r reset.sql', 'reset.sql': ':r wipe.sql\nDELETE t' };
    expect(idsOf({ ...files, ...nested })).toEqual(['a']);
  });

  test.each([':exit', ':EXIT()', ':quit', 'GO\nEXIT\nGO'])('what follows %j is no task either', (exit) => {
    const rest = 'DELETE t\nIF 1 = 1\n:r wipe.sql';
    const nested = { 'all.sql': ':r sub.sql\nDELETE t\n:r wipe.sql', 'sub.sql': `:r a.sql\n${exit}` };
    for (const more of [{ 'all.sql': `:r a.sql\n${exit}\n${rest}` }, nested])
      expect([idsOf({ ...files, ...more }), messagesOf({ ...files, ...more })]).toEqual([['a'], []]);
  });

  test('whoever names it is told why', () => {
    expect(messagesOf({ ...files, 'all.sql': ':r a.sql\n-- :r wipe.sql', 'sqldag.yml': 'flow: [a >> wipe]' })).toEqual([
      "sqldag.yml:1: unknown-task: 'wipe' is not a task, since all.sql has it commented out.",
    ]);
  });
});

describe("a runner's own SQL", () => {
  const files = scripts('a.sql', 'b.sql');

  test('is a task in its place, with the values of its variables', () => {
    const runner = ":setvar Days 7\nDELETE x\n:r a.sql\n:on error exit\nEXEC dw.Load $(Days)\n:r b.sql\nPRINT 'Done'";
    const all = { ...files, 'a.sql': 'CREATE PROC dw.Load @d int AS SELECT 1', 'all.sql': runner };
    checkOrder(all, 'all_start > a > all_after_a > b');
    expect(sqlOf(all, 'all_after_a')).toBe('EXEC dw.Load 7');
  });

  test('takes settings under its name', () => {
    const all = { ...files, 'all.sql': 'DROP DATABASE DW\n:r b.sql\nDELETE t\n:r a.sql' };
    const manifest = 'tasks: {all_start: {enabled: false}, all_after_b: {retries: 3}}';
    checkOrder({ ...all, 'sqldag.yml': manifest }, 'b > all_after_b > a');
    expect(pipelineOf({ ...all, 'sqldag.yml': manifest }).tasks.get('all_after_b').settings.retries).toBe(3);
  });

  test('has its problems where they are written', () => {
    expect(messagesOf({ ...files, 'all.sql': ':r a.sql\n:r b.sql\n\nDELETE t WHERE d = {{ dss }}' })).toEqual([
      expect.stringMatching(/^all.sql:4: unknown-name/),
    ]);
  });

  test('is no task where it only prints, times itself or looks for SQLCMD mode', () => {
    const runner = `:setvar __IsSqlCmdEnabled "True"\nGO\nIF N'$(__IsSqlCmdEnabled)' NOT LIKE N'True' BEGIN PRINT 'x'; SET NOEXEC ON; END\nGO
DECLARE @t datetime = GETDATE()\n:r b.sql\nRAISERROR('b', 0, 1) WITH NOWAIT\n:r a.sql\nPRINT DATEDIFF(s, @t, GETDATE())`;
    checkOrder({ ...files, 'all.sql': runner }, 'b > a');
  });

  test('a script that only fetches its variables keeps its name and number', () => {
    const script = ':r vars.sql\nSELECT $(n)';
    const all = { 'vars.sql': ':setvar n 5', '1_a.sql': script, '2_b.sql': script, ...scripts('3_c.sql') };
    checkOrder(all, '1_a > 2_b > 3_c');
    expect(sqlOf(all, '2_b')).toBe('SELECT 5');
  });

  test('a whole IF ends before the next :r, whatever its condition', () => {
    expect(readRunner('IF {{ params.loud }} = 1 PRINT 1\n:r a.sql').tie).toBeUndefined();
  });

  test.each([
    ["IF '$(Env)' = 'dev'\nBEGIN\n:r a.sql\nEND", 3, 'inside an IF'],
    ['IF 1 = 0\n:r a.sql', 2, 'inside an IF'],
    ['BEGIN TRY\n:r a.sql\nEND TRY BEGIN CATCH THROW; END CATCH', 2, 'a block'],
    ['BEGIN TRAN\nGO\n:r a.sql\nGO\nCOMMIT', 3, 'inside a transaction'],
    ['SELECT * FROM (\n:r a.sql\n) AS x', 2, 'inside a statement'],
    ['IF 1 = 0 PRINT 1\n:r a.sql\nELSE PRINT 2', 2, 'inside an IF'],
    ['IF 1 = 0 IF 2 = 0 PRINT 1 ELSE\n:r a.sql', 2, 'inside an IF'],
    ['INSERT t\n:r a.sql', 2, 'inside a statement'],
    ['IF 1 = 0 RETURN\n:r a.sql', 2, 'RETURN may skip'],
    ['IF 1 = 0 SET NOEXEC ON\nGO\n:r a.sql', 3, 'SET NOEXEC ON may skip'],
    ['DECLARE @id int = 1\n:r a.sql\nDELETE t WHERE Id = @id', 3, 'uses @id from all.sql', ['undeclared-variable']],
  ])('%j is refused', (runner, line, why, more = []) => {
    expect(messagesOf({ ...files, 'all.sql': runner })).toEqual([
      expect.stringMatching(new RegExp(`^all.sql:${line}: sqlcmd-syntax: .*${why}`)),
      ...more.map((code) => expect.stringContaining(code)),
    ]);
  });

  test.each([':connect other', '!! bcp t in t.csv'])('%s gets a warning', (command) => {
    expect(messagesOf({ ...files, 'all.sql': `${command}\n:r a.sql` })).toEqual([
      expect.stringMatching(/^all.sql:1: not-in-runner: .* no task carries it out/),
    ]);
  });
});

describe('USE', () => {
  const files = {
    ...scripts('a.sql', 'b.sql', 'd.sql'),
    'c.sql': 'USE Mart\nSELECT 1',
    'all.sql': `:setvar Db DW\n:r a.sql\nUSE [$(Db)]\n${runs('b.sql', 'c.sql', 'd.sql')}`,
  };
  const databases = (manifest: string) =>
    [...pipelineOf({ ...files, 'sqldag.yml': manifest }).tasks.values()].map(({ settings }) => settings.database);

  test('holds for the scripts that follow, as in one session', () => {
    expect(databases('')).toEqual([undefined, 'DW', undefined, 'Mart']);
  });

  test('yields to the manifest', () => {
    expect(databases('defaults: {database: X}')).toEqual(['X', 'X', 'X', 'X']);
    const environment = 'environments: {dev: {connections: {mssql_default: {host: h, database: DW_dev}}}}';
    expect(databases(environment)).toEqual([undefined, undefined, undefined, undefined]);
  });
});

describe('several runners', () => {
  const files = scripts('a.sql', 'b.sql', 'c.sql');

  test('nest', () => {
    const nested = { 'all.sql': runs('sub/part.sql', 'a.sql'), 'sub/part.sql': runs('..\\c.sql', 'b.sql') };
    checkOrder({ ...files, ...nested }, 'c > b > a');
  });

  test('a script that is run twice is two tasks', () => {
    checkOrder({ ...files, 'all.sql': runs('c.sql', 'b.sql', 'c.sql', 'a.sql') }, 'c > b > c_2 > a');
  });

  test('one that is part of another adds nothing, so that nothing is loaded twice', () => {
    const short = `${runs('c.sql', 'b.sql')}delete t -- all\n:r b.sql`;
    const long = `:r c.sql\nPRINT 1\nDELETE  t;\n${runs('b.sql', 'a.sql')}`;
    checkOrder({ ...files, 'daily.sql': short, 'full.sql': long }, 'c > full_after_c > b > a');
  });

  test('they share a script', () => {
    checkOrder({ ...files, 'x.sql': runs('c.sql', 'a.sql'), 'y.sql': runs('c.sql', 'b.sql') }, 'c > a', 'c > b');
  });

  test('the same scripts with other SQL between them get a warning', () => {
    const runner = (n: number) => `:r a.sql\nSELECT ${n}\n${runs('b.sql', 'c.sql')}`;
    expect(messagesOf({ ...files, 'x.sql': runner(1), 'y.sql': runner(2) })).toEqual([
      expect.stringMatching(/^y.sql:2: not-in-runner: x.sql runs the same scripts/),
    ]);
  });

  test('opposite orders are a cycle that names both', () => {
    const opposed = { ...scripts('a.sql', 'b.sql'), 'x.sql': runs('a.sql', 'b.sql'), 'y.sql': runs('b.sql', 'a.sql') };
    expect(messagesOf(opposed)).toEqual([
      expect.stringMatching(/cycle: (?=.*x.sql runs a before b)(?=.*y.sql runs b)/s),
    ]);
  });

  test('runners that run each other are an error', () => {
    expect(messagesOf({ ...scripts('a.sql'), 'x.sql': runs('a.sql', 'y.sql'), 'y.sql': runs('x.sql') })).toEqual([
      expect.stringMatching(/^y.sql:1: cycle: x.sql would run itself/),
    ]);
  });

  test('runners that double at each level are refused', () => {
    const doubling = Array.from({ length: 40 }, (_, n) => [`r${n}.sql`, runs(`r${n + 1}.sql`, `r${n + 1}.sql`)]);
    const all = { ...Object.fromEntries(doubling), 'r40.sql': ':setvar a b', ...scripts('a.sql') };
    expect(messagesOf(all)).toEqual([expect.stringContaining('too-many-tasks: r0.sql runs more than 50,000 scripts')]);
  });
});

test('scripts beside those of a runner get one warning, unless they have settings of their own', () => {
  const files = {
    ...scripts('a.sql', 'b.sql', 'c.sql', 'd.sql', 'x/e.sql'),
    'f.sql': '/* sqldag retries: 1 */ SELECT 1',
  };
  expect(messagesOf({ ...files, 'all.sql': runs('a.sql', 'b.sql') })).toEqual([
    expect.stringMatching(/^all.sql:1: not-in-runner: This runner doesn't run c.sql and d.sql, but/),
  ]);
});

describe('numbers', () => {
  test('yield to the runner, and still order the rest', () => {
    const files = scripts('1_init/a.sql', '2_map/b.sql', '3_code/1_c.sql', '3_code/2_d.sql', '4_report/e.sql');
    const runner = `${runs('3_code/2_d.sql', '2_map/b.sql')}DELETE t\n:r 3_code/1_c.sql`;
    checkOrder(
      { ...files, '0_run/all.sql': runner },
      'init.a > code.2_d > map.b > run.all_after_b > code.1_c > report.e',
    );
  });

  test("a runner's number is that of its scripts", () => {
    const files = { '1_x.sql': runs('s/b.sql', 's/a.sql'), '2_y.sql': runs('t/c.sql') };
    checkOrder({ ...files, ...scripts('s/a.sql', 's/b.sql', 't/c.sql', '3_z.sql') }, 's.b > s.a > t.c > 3_z');
  });

  test('never make a cycle with a runner', () => {
    const paths = ['1_a', '2_b', '3_c'].flatMap((folder) => ['1_x', '2_y', 'z'].map((name) => `${folder}/${name}.sql`));
    fc.assert(
      fc.property(fc.shuffledSubarray(paths), fc.nat(9), (order, cut) => {
        const [first, second] = [runs(...order.slice(0, cut)), runs(...order.slice(cut))];
        const files = { ...scripts(...paths), '2_b/1_run.sql': `${first}SELECT 2`, '2_b/3_run.sql': second };
        expect(messagesOf(files).filter((message) => !message.includes('not-in-runner'))).toEqual([]);
      }),
    );
  });
});
