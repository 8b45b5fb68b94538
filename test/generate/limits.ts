// Manifests on both sides of what Airflow takes. Each has one file, a.sql unless it names another.
const REQUIRED = 'params: { day: { type: string } }';
const RULE = 'defaults: { trigger_rule: all_done_min_one_success }';
const cron = (fields: string) => `schedule: "${fields}"\nstart_date: 2025-01-01`;
const param = (keywords: string) => `params: { p: { default: ba, ${keywords} } }`;

export const REFUSED: [manifest: string, message: RegExp, file?: string][] = [
  [`${REQUIRED}\n${cron('@daily')}`, /'day' needs a default/],
  [`${REQUIRED}\nairflow: "2.7"`, /Give 'day' a default: Airflow 2.7/],
  [`${RULE}\nairflow: "2.7"`, /all_done_min_one_success, which Airflow 2.7 lacks/],
  [`tags: [ok, ${'x'.repeat(101)}]`, /100 characters/],
  [`tags: ${'x'.repeat(101)}`, /100 characters/],
  [cron('0 6 * * 5L'), /doesn't take '5L'/],
  [cron('0 6 * * friL'), /doesn't take 'friL'/],
  [cron('0 6-6 * * *'), /reads '6-6' as the whole range.*Write '6'/],
  [cron('0 6 * * 1,wed-WED'), /reads 'wed-WED' as the whole range/],
  [cron('59/5 6 * * *'), /reads '59\/5' as the whole range/],
  [cron('0 6 * * 1/2'), /versions differ on '1\/2'/],
  [cron('0 6 1-31 * 1'), /versions differ on '1-31' beside '1'/],
  [cron('0 6 */1 * 1'), /versions differ on '\*\/1' beside '1'/],
  [cron('0 6 */2 * 0-6'), /versions differ on '\*\/2' beside '0-6'/],
  [cron('0 6 30 2 1'), /February 30/],
  [cron('0 6 31 4,6 1'), /day 31 of month 4,6/],
  [`${cron('0 6 29 2 *')}\nairflow: "2.7"`, /February 29/],
  [cron('0 6 1-7 * 1#1'), /doesn't combine '1#1'/],
  ...['PST', 'IST', 'US/EASTERN', 'Etc/Utc', 'SystemV/EST5'].map((zone): [string, RegExp] => [
    `timezone: ${zone}`,
    /Airflow has no time zone/,
  ]),
  ['timezone: Europe/Kyiv\nairflow: "2.7"', /Use Europe\/Kiev/],
  ['start_date: 9999-12-31 23:59', /Python's calendar/],
  [param("pattern: '(?<first>b)'"), /have no \(\?<first>/],
  [param("pattern: 'b|\\p{L}'"), /have no \\p/],
  [param("pattern: '[^]'"), /have no \[\^\]/],
  [param("pattern: '(?<=b+)a'"), /lookbehind/],
  [param('items: { type: [string, string] }'), /lists a type twice/],
  [`tasks: { a: { ${param('maximum: .inf')} } }`, /'maximum' must be finite/],
  ['', /keeps the name 'upstream_join_id'/, 'load/upstream_join_id.sql'],
  ['', /keeps the name 'downstream_join_id'/, 'load/downstream_join_id/a.sql'],
  ['airflow: "2.10"', /takes the group 'load.load' for the top-level 'load'/, 'load/load/a.sql'],
  ['airflow: "2.7"\ntasks: { b: { sql: x } }', /top-level 'b'/, 'load/b/a.sql'],
  ['', /19 groups deep/, `${'g/'.repeat(19)}a.sql`],
  ['', /251 characters/, `${'g'.repeat(200)}/${'a'.repeat(50)}.sql`],
];

/** Only Airflow 3 is asked to load these. */
export const ACCEPTED_ON_3: [manifest: string, file?: string][] = [
  [REQUIRED],
  [RULE],
  ['timezone: Europe/Kyiv'],
  [cron('0 6 29 2 *')],
  ['', 'load/load/a.sql'],
];

export const ACCEPTED: [manifest: string, file?: string][] = [
  [`tags: [${'😀'.repeat(100)}]`],
  ...['0 6 L * *', '0 6 * jul MON#1', '5/15 1-5/2 * jan/3 mon-fri', '0 6 1,15 * 0/2', '0 6 L 2 *', '@quarterly'].map(
    (fields): [string] => [cron(fields)],
  ),
  ...['CET', 'US/Eastern', 'Etc/GMT+5', 'Etc/UTC', 'Australia/NSW', 'Asia/Kolkata'].map((zone): [string] => [
    `timezone: ${zone}`,
  ]),
  [param("pattern: '(?<=[b+])a|\\\\p|\\(?<n>|\\d'")],
  [`${cron('@daily')}\ndefaults: { ${REQUIRED} }`],
  ['params: { "": 1, self: 2, __type: { __var: 3 } }'],
  ['defaults: { trigger_rule: all_done_setup_success, retry_delay: 9999999d, doc: notes.md }'],
  [`dag_id: ${'d'.repeat(200)}`],
  ['dag_id: pendulum'],
  ['', 'upstream_join_id.sql'],
  ['', 'upstream_join_id/a..b.sql'],
  ['', `${'g'.repeat(200)}/${'a'.repeat(49)}.sql`],
];
