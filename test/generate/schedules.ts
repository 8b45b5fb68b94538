// Manifests with every form of schedule, each with the first version of Airflow that takes it.
const START = 'start_date: 2025-01-01';

export const BY_ASSETS: [since: string, schedule: string, met: string[][], unmet: string[][]][] = [
  ['2.7', '[s3://a/x, b]', [['s3://a/x', 'b']], [['b']]],
  ['2.7', '{ any: [{ all: [{ uri: a.csv, extra: { n: 1 } }] }] }', [['a.csv']], [[]]],
  ['2.7', '[{ uri: s3://a/y, name: why, group: files }]', [['s3://a/y']], [[]]],
  ['2.7', '{ assets: mssql://host:1433/DW/dw/Orders }', [['mssql://host:1433/DW/dw/Orders']], [[]]],
  ['2.9', '{ any: [a, { all: [b, c] }] }', [['a'], ['b', 'c']], [['b'], ['c']]],
  ['2.9', '[a, { any: [b, c] }]', [['a', 'c']], [['a'], ['b', 'c']]],
  ['2.9', `{ assets: [a, b], time: 6h }\n${START}`, [['a', 'b']], [['a']]],
  ['2.9', `{ any: [a, b], time: "@daily" }\ntimetable: trigger\n${START}`, [['b']], [[]]],
];

export const OTHERS: [since: string, manifest: string][] = [
  [
    '2.7',
    'schedule: [{ name: orders }]\ndefaults: { outlets: [{ name: made }], inlets: [{ name: orders }, s3://a/x] }',
  ],
  ['2.7', `schedule: "@continuous"\n${START}`],
  ['2.7', `schedule: { $env: NO_SUCH_SCHEDULE, default: "@daily" }\n${START}`],
  ['2.7', `schedule: { $env: NO_SUCH_SCHEDULE, default: null }\n${START}`],
  ['3.0', 'schedule: "@daily"\ntimetable: trigger'],
  ['3.0', 'schedule: 1d'],
  ['3.0', 'schedule: "@once"'],
];

/** For the linter: all that the DAG file may import and call. */
export const EVERY_FORM = {
  'sqldag.yml': `dag_id: every_form
schedule: { any: [{ name: a }, { all: [{ uri: s3://a/y, name: why }, { table: dw.Orders }] }], time: 1mo 2d }
start_date: 2024-10-27T02:30:00+02:00
end_date: 2030-01-01
timezone: Europe/Berlin
dag_args: { dagrun_timeout: { $duration: 2h }, on_failure_callback: { $import: builtins.print } }
defaults: { announce: true }`,
  'a.sql': 'INSERT dw.Totals (n) SELECT n FROM dw.Orders',
};
