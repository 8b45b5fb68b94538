// The keys of a task that runs SQL on SQL Server.
import { listed } from '../../base';
import { type Data, textRepr } from '../../jinja';
import { parse, splitBatches } from '../../tsql';
import { isTagged, ownAttributesRead, type Value, type WrittenSql, type WrittenTask } from '../written';
import type { Context } from './context';
import type { Subject } from './findings';
import { type Keys, keysOf, unlessEmpty } from './keys';
import { runsScripts } from './sql-kind';
import { UNSETTLED_NAME, UNSETTLED_SQL, UNSETTLED_TEMPLATE } from './stand-ins';
import { escaped, partsOf, templateOf } from './templates';
import { dataOf, entriesIn, inside, itemsIn, type Place } from './values';

/** Those that the keys stand for, or that only bear on the log. */
const KNOWN_ARGS = `conn_id database hook_params autocommit parameters split_statements return_last retry_on_failure
  show_return_value_in_logs requires_result_fetch pass_value tolerance min_threshold max_threshold
  follow_task_ids_if_true follow_task_ids_if_false`.split(/\s+/);
/** What a subclass may replace with no effect on a run, or with one that the export shows. */
const HARMLESS_OVERRIDES = /^(ui_(fg)?color|template_(fields(_renderers)?|ext)|custom_operator_name|conn_id_field)$/;

export function sqlTask(task: WrittenTask, sql: WrittenSql, context: Context): Keys {
  const subject = context.findings.task(task.id);
  const { args } = sql;
  const field = (name: string) => (value: Value, place: Place) =>
    templateOf(task.templateFields.includes(name) ? value : asWritten(value), place, context.macros);
  const database = databaseOf(sql, subject);
  const parameters = parametersOf(args.parameters, field('parameters'), { name: 'parameters', subject });
  if (context.dag.args.render_template_as_native_obj && /\{[{%]/.test(JSON.stringify(args.parameters ?? '')))
    subject.leave(
      'a template in its parameters can give a number or a list in this DAG, and here gives text. See that the SQL takes that.',
    );
  leaveOwnCode(task, sql, ownAttributesRead(context.exported, context.dag, task), subject);
  leaveBatches(sql, context.renderingsOf(task.id), subject);
  return keysOf([
    ...scriptKeys(sql, field('sql'), context, subject),
    [
      'jinja',
      task.templateFields.includes('sql') || sql.scripts.every((script) => 'text' in script) ? undefined : false,
    ],
    ['conn_id', connectionOf(sql, subject, context.findings.dag)],
    [
      'database',
      database && (field(database.field)(database.value, { name: 'database', subject }) ?? UNSETTLED_TEMPLATE),
    ],
    ['transaction', runsScripts(sql) ? transactionOf(args.autocommit, subject) : undefined],
    // Airflow gives the whole list to each script.
    ['parameters', Array.isArray(parameters) ? sql.scripts.flatMap(() => parameters) : parameters],
  ]);
}

type Templater = (value: Value, place: Place) => string | undefined;

function asWritten(value: Value): Value {
  if (typeof value === 'string') return escaped(value);
  const parts = partsOf(value)?.map((part) => (typeof part === 'string' ? escaped(part) : part));
  return parts ? { type: 'text', parts } : value;
}

function scriptKeys({ scripts }: WrittenSql, template: Templater, { files }: Context, subject: Subject): Keys {
  const place = { name: 'its SQL', subject };
  const items = scripts.map((script): { file: string } | { text: string } => {
    if ('text' in script) return { text: template(script.text, place) ?? UNSETTLED_SQL };
    const found = files.find(script.file);
    if (found && 'name' in found) {
      if (typeof script.file !== 'string')
        subject.note(`its file is named by a value that the DAG reads, and is ${found.name} here.`);
      return { file: found.name };
    }
    const name = typeof script.file === 'string' ? script.file : 'its file';
    if (found)
      subject.leave(
        `${name} is not in the repository, so the manifest has a copy. Bring the file in, or keep the copy.`,
      );
    else subject.leave(`Airflow can't find ${name} here, and nor can SQL DAG. Name it with 'file', in place of 'sql'.`);
    return { text: found?.text.replace(/^\ufeff/, '') ?? UNSETTLED_SQL };
  });
  const [first] = items;
  if (first && items.length === 1 && 'file' in first) return keysOf({ file: first.file });
  const texts = items.map((item) => ('file' in item ? `{% include ${textRepr(item.file)} %}` : trimmed(item.text)));
  // A tag that strips white space would pull a GO onto its own line.
  const batches = texts.map((text) =>
    texts.length > 1 ? text.replace(/^(?=\s*\{[{%#]-)|(?<=-[}%#]\})$/g, '{# #}') : text,
  );
  const text = batches.join('\nGO\n') || '{# Nothing to run. #}';
  return keysOf({ sql: text.includes('\n') ? `${text}\n` : text });
}

/** A block in YAML can't end in spaces, and Jinja reads every line break as LF. */
function trimmed(sql: string): string {
  return sql
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
}

function connectionOf(
  { args, operator, connectionType }: WrittenSql,
  subject: Subject,
  ofDag: Subject,
): Data | undefined {
  const { conn_id: id = operator === 'MsSqlOperator' ? 'mssql_default' : null } = args;
  if (id === null) subject.leave("it has no conn_id, so Airflow can't run it. Give it one.");
  else if (connectionType === undefined && operator !== 'MsSqlOperator')
    ofDag.note(
      `${typeof id === 'string' ? `The connection ${id}` : 'A connection'} is not known here, and is taken to be SQL Server.`,
    );
  if (id === null) return UNSETTLED_NAME;
  if (id === 'mssql_default') return undefined;
  const variable = typeof id === 'string' && /^\{\{\s*var\.value\.(\w+)\s*\}\}$/.exec(id)?.[1];
  return variable ? keysOf({ $var: variable }) : (dataOf(id, { name: 'conn_id', subject }) ?? UNSETTLED_NAME);
}

/** Each of Airflow's two hooks reads it from another argument. */
function databaseOf(
  { args, connectionType }: WrittenSql,
  subject: Subject,
): { field: string; value: Value } | undefined {
  const hookParams = new Map(entriesIn(args.hook_params));
  const isOdbc = connectionType === 'odbc' || (connectionType === undefined && hookParams.has('database'));
  const own = isOdbc ? 'database' : 'schema';
  const others = [...hookParams.keys()].filter((name) => !['database', 'schema', 'log_sql'].includes(name));
  if (others.length || (args.hook_params != null && !entriesIn(args.hook_params)))
    subject.leave(
      `hook_params${others.length ? ` has ${listed(others)}, which` : ''} is not carried over. Set it on the connection.`,
    );
  const given = [
    { field: 'database', value: args.database, isRead: !isOdbc },
    ...['schema', 'database'].map((name) => ({
      field: 'hook_params',
      value: hookParams.get(name),
      isRead: name === own,
    })),
  ].flatMap(({ value, ...rest }) => (value ? { value, ...rest } : []));
  const taken = given.find(({ isRead }) => isRead);
  if (given.length && !taken)
    subject.note(
      `it names a database in a way that Airflow's ${isOdbc ? 'OdbcHook' : 'MsSqlHook'} ignores, so it stays in the connection's.`,
    );
  return taken;
}

function transactionOf(autocommit: Value | undefined, subject: Subject): true | undefined {
  if (isTagged(autocommit)) subject.leave("autocommit is not a fixed value. Set 'transaction' to its opposite.");
  return !autocommit || isTagged(autocommit) ? true : undefined;
}

function parametersOf(parameters: Value | undefined, template: Templater, place: Place): Data | undefined {
  if (parameters == null) return undefined;
  const itemsOf = (items: Value[], at: Place) =>
    items.map((item, index) => one(item, { ...at, name: `${at.name}[${index}]` }));
  const one = (value: Value, at: Place): Data => {
    const items = itemsIn(value);
    if (items) return itemsOf(items, at);
    if (typeof value === 'string' || partsOf(value)) return template(value, at) ?? UNSETTLED_TEMPLATE;
    if (!isTagged(value) || value.type === 'withheld' || (value.type === 'number' && value.kind !== 'decimal'))
      return value === null ? null : (dataOf(value, at) ?? UNSETTLED_TEMPLATE);
    const text = value.type === 'number' ? value.text : 'iso' in value && !('moving' in value) && value.iso;
    at.subject.leave(
      text
        ? `${at.name} is a ${value.type === 'number' ? 'Decimal' : value.type}, and is sent as text here. See that the SQL converts it.`
        : `${at.name} is neither text nor a number. Write a value or a template for it.`,
    );
    return text || UNSETTLED_TEMPLATE;
  };
  const [items, entries] = [itemsIn(parameters), entriesIn(parameters)];
  if (items) return unlessEmpty(itemsOf(items, place));
  if (entries) return unlessEmpty(keysOf(entries.map(([name, value]) => [name, one(value, inside(place, name))])));
  place.subject.leave(
    'parameters is neither a list nor a mapping until the task runs. Write one, with templates as values.',
  );
  return undefined;
}

function leaveOwnCode(
  { class: code, overrides }: WrittenTask,
  { args }: WrittenSql,
  attributes: string[],
  subject: Subject,
): void {
  const name = code.type === 'import' ? code.path : code.name;
  const keep = `To keep that, make it a task with 'operator'${code.type === 'local' ? ', and move the class to a module' : ''}.`;
  const own = overrides.filter((member) => !HARMLESS_OVERRIDES.test(member));
  if (own.length) subject.leave(`${name} has its own ${listed(own)}, and the manifest runs only the SQL. ${keep}`);
  if (attributes.length)
    subject.leave(
      `its templates read ${listed(attributes.map((one) => `task.${one}`))} from ${name}, and here the task has another operator. ` +
        "Use a param, or make it a task with 'operator'.",
    );
  const others = Object.keys(args).filter((arg) => !KNOWN_ARGS.includes(arg));
  if (others.length) subject.leave(`it is given ${listed(others)}, and the manifest runs only the SQL. ${keep}`);
}

/** They mean the same in a batch with others, where a transaction stops at the first error. */
const INDEPENDENT = /^(query|insert|update|delete|merge|execute|TRUNCATE TABLE)$/;

function leaveBatches({ scripts, args }: WrittenSql, renderings: string[], subject: Subject): void {
  if (renderings.some((sql) => batchCount(sql) > scripts.length)) {
    subject.leave(
      "its SQL has a GO line, which Airflow's operator sends to the server, and which here ends a batch. See that this is what you want.",
    );
  }
  const needsSplitting = (sql: string): boolean =>
    parse(sql).batches.some(
      ({ statements }) =>
        statements.length > 1 &&
        (!!args.autocommit ||
          !statements.every((one) => INDEPENDENT.test(one.kind === 'command' ? one.verb : one.kind))),
    );
  if (args.split_statements && renderings.some(needsSplitting))
    subject.leave('split_statements sends each statement alone, and here they are one batch. Put GO between them.');
}

/** A last GO makes no batch by itself. */
function batchCount(sql: string): number {
  return splitBatches(`${sql}\n;`).length;
}
