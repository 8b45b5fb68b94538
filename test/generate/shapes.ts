// Manifests that state what a DAG written in Python can.
import type { Files } from '../support/fixture';

const SQL = '{ sql: PRINT 1 }';
const python = (major: string) =>
  `${major === '2' ? 'airflow' : 'airflow.providers.standard'}.operators.python.PythonOperator`;

/** Each form, with the repr of what Airflow gets. */
export const VALUES = [
  ['{ $duration: 1s500ms }', 'datetime.timedelta(seconds=1, microseconds=500000)'],
  ['{ $duration: -1d }', 'datetime.timedelta(days=-1)'],
  ['{ $duration: 0s }', 'datetime.timedelta(0)'],
  ['{ $datetime: "2025-01-31 06:00:00.5" }', 'datetime.datetime(2025, 1, 31, 6, 0, 0, 500000)'],
  ['{ $object: builtins.str, $args: [{ $datetime: "2025-07-01T06:00", timezone: Europe/Berlin }] }', '06:00:00+02:00'],
  ['{ $object: builtins.str, $args: [{ $datetime: 2025-07-01, timezone: "-03:30" }] }', '00:00:00-03:30'],
  ['{ $date: 2025-01-31 }', 'datetime.date(2025, 1, 31)'],
  ['{ $time: "00:00" }', 'datetime.time(0, 0)'],
  ['[{ $set: [] }, { $set: [1] }, { $tuple: [] }, { $tuple: [a] }]', "[set(), {1}, (), ('a',)]"],
  [`{ $tuple: [${'long'.repeat(20)}] }`, `('${'long'.repeat(20)}',)`],
  ['{ $dict: [[1, a], [$x, b], [null, c]] }', "{1: 'a', '$x': 'b', None: 'c'}"],
  ['{ $dict: [[{ $tuple: [1, { $duration: 1d }] }, a]] }', "{(1, datetime.timedelta(days=1)): 'a'}"],
  ['{ $object: fractions.Fraction, $args: [1], denominator: 2 }', 'Fraction(1, 2)'],
];

/** What the references of `whole` read. */
export const WHOLE_ENVIRONMENT = {
  AIRFLOW_VAR_POOL: 'warehouse',
  AIRFLOW_VAR_TEAM: '{"name": "data", "retries": "4"}',
  SQLDAG_STAGE: 'prod',
};

export const whole = (major: string): Files => ({
  'sqldag.yml': `
dag_id: whole
airflow: "${major === '2' ? '2.7' : '3.1'}"
discover: false
data_edges: false
allow: [hidden-failure]
params:
  stage: { $env: SQLDAG_STAGE }
  limit: { type: integer, default: { $var: limit, default: 5, as: int } }
defaults:
  conn_id: { $text: [dw_, { $env: SQLDAG_STAGE }] }
  owner: { $var: team, json: true, path: name }
  args: { pool: { $var: pool } }
groups:
  in: { tooltip: From the ERP, group_args: { ui_color: "#fff" }, retries: { $var: team, json: true, path: retries } }
  in.set: {}
  old: { prefix: false }
  inner: { group: old }
  last: {}
tasks:
  set: { sql: PRINT 1, setup: true, email: [a@example.com, { $text: [{ $env: SQLDAG_STAGE }, "@example.com"] }] }
  in.orders: { file: sql/01_load.sql }
  in.set.v1.2: { file: sql/01_load.sql }
  in.top: { sql: PRINT 1, group: false }
  in.count:
    operator: ${python(major)}
    args: { python_callable: { $import: builtins.len }, op_args: [{ $output: inner.größe, key: rows }] }
  old.x: { sql: PRINT 1, group: old }
  inner.größe: ${SQL}
  last.each:
    operator: ${python(major)}
    failure_threshold: 1
    args: { python_callable: { $import: builtins.print } }
    expand: { op_args: { $output: last.sets } }
  last.sets:
    operator: ${python(major)}
    args: { python_callable: { $import: builtins.print } }
    expand_kwargs: [{ op_args: [1] }, { op_args: [{ $output: in.count }] }]
  values:
    operator: ${python(major)}
    args:
      python_callable: { $import: builtins.print }
      op_args: [${VALUES.map(([written]) => written).join(', ')}]
  tidy: { sql: PRINT 1, teardown: true, on_failure_fail_dagrun: true }
flow: [set >> in.orders >> old, in.orders >> in.set, "[set, last] >> tidy"]
edge_labels: { set >> in.orders: ready, last >> tidy: done }
`,
  'sql/01_load.sql': "PRINT '<< ds >> {{ params.stage }}'",
});
