import { prepareRun } from '../../analysis';
import { type Diagnostic, listed, type Span } from '../../base';
import { dataToJson } from '../../jinja';
import { type Pipeline, sendsSql, settingAt, type Task } from '../../project';
import { databaseOf, pulledTasks, standInNote, templateContext, withLiterals } from '../../render';
import { type CancelEffect, type Connection, type ConnectionFailure, describeServer, type Sink } from '../../sqlserver';
import { errorEvent, type RunEvent } from '../events';
import { type TaskResults, XCOM_ROWS } from '../results';
import { xcomJson } from '../xcom';
import { branchCase, checkFailure } from './checks';
import type { TaskJob } from './job';
import { maskedSink } from './mask';
import { selectedSql } from './selected-part';
import { sendScript } from './send-script';

export interface TryJob extends Omit<TaskJob, 'connection'> {
  connect(connId: string): { connection: Connection } | { error: string };
  /** Send only what this part of the task's file renders to. */
  span?: Span;
  /** A rehearsal sends the script its own way. */
  send?: typeof sendScript;
}

export type TryOutcome =
  /** `xcom` is JSON text. `chosen` are the tasks that a branch follows. */
  | { state: 'success'; xcom?: string; chosen?: string[] }
  | {
      state: 'failed';
      /** It never got as far as a login, so another try would end alike. */
      unsent?: boolean;
      /** Its template can't be previewed faithfully. */
      unfaithful?: boolean;
      /** It could not log in. */
      failure?: ConnectionFailure;
      cancelled?: CancelEffect;
    };

/** One try of a task. It reports `running` and all that follows, but not how the task ends. */
export async function tryTask(
  { connect, span, send = sendScript, ...job }: TryJob,
  sink: Sink<RunEvent>,
): Promise<TryOutcome> {
  const { pipeline, task, context } = job;
  const found = sendsSql(task) ? connect(task.settings.connId) : undefined;
  const login = found && 'connection' in found ? found.connection : undefined;
  const emit = maskedSink({ pipeline, context, connection: login ?? { password: '' } }, sink);
  const refuse = (text: string): Extract<TryOutcome, { state: 'failed' }> => {
    emit(errorEvent(task, text));
    return { state: 'failed', unsent: true };
  };
  // An error in the settings may be why the connection is missing.
  if (found && 'error' in found && !task.settingErrors.length) return refuse(found.error);

  const prepared = prepareRun(pipeline, task, context);
  if ('errors' in prepared) {
    for (const error of prepared.errors) emit(diagnosticEvent(pipeline, task, error));
    return { state: 'failed', unsent: true, unfaithful: prepared.unfaithful };
  }
  if (!login) {
    emit({ event: 'task', task: task.id, state: 'running' });
    const picked = paramCase(job);
    if (!('error' in picked)) return follow(task, picked.case, emit);
    return { ...refuse(picked.error), unsent: false };
  }
  const isEstimate = job.measuring?.plans === 'estimated';
  // What sp_executesql is given has no estimated plan.
  const fill = isEstimate ? withLiterals : undefined;
  const part = span
    ? selectedSql(pipeline, task, prepared.unfilled, span, fill)
    : { rendering: fill?.(prepared.unfilled) ?? prepared.rendering };
  if ('error' in part) return refuse(part.error);

  const database = databaseOf(pipeline, task, context);
  if ('error' in database) {
    emit(diagnosticEvent(pipeline, task, database.error));
    return { state: 'failed', unsent: true, unfaithful: database.unfaithful };
  }
  const connection = { ...login, database: database.name ?? login.database };
  emit({ event: 'task', task: task.id, state: 'running', server: describeServer(connection), source: login.source });
  emit({ event: 'sql', task: task.id, text: part.rendering.sql });
  if (part.rendering.standIns.length) emit({ event: 'message', task: task.id, text: standInNote(part.rendering) });
  const judge = (results: TaskResults) => (span ? undefined : faultIn(job, results));
  const sent = await send({ ...job, connection }, part.rendering, emit, judge);
  if (!('results' in sent)) return { state: 'failed', ...sent };
  if (span || isEstimate) return { state: 'success' };
  const picked = task.branch && branchCase(sent.results);
  if (picked && 'case' in picked) return follow(task, picked.case, emit);
  const { xcom: form } = task.settings;
  const result = form === 'tuples' ? sent.results.leading : sent.results.last;
  return { state: 'success', xcom: result && xcomJson(result, form) };
}

/** Why results that the server gave without an error fail the task. */
function faultIn({ pipeline, task }: Omit<TaskJob, 'connection'>, results: TaskResults): RunEvent | undefined {
  const fault = (text: string, key?: 'check' | 'branch'): RunEvent => {
    const at = key && settingAt(pipeline, task, key);
    return at ? diagnosticEvent(pipeline, task, { message: text, ...at }) : errorEvent(task, text);
  };
  if (task.branch) {
    const picked = branchCase(results);
    return 'error' in picked ? fault(picked.error, 'branch') : undefined;
  }
  const unmet = task.check && checkFailure(task.check, results);
  if (unmet) return fault(unmet, 'check');
  const { last } = results;
  if (!last || last.count <= XCOM_ROWS || task.settings.xcom === 'tuples') return undefined;
  if (!pulledTasks(pipeline).has(task.id)) return undefined;
  return fault(
    `Another task pulls this task's XCom, which holds up to ${XCOM_ROWS} rows, but its last result set has ${last.count}.`,
  );
}

function paramCase({ pipeline, task, context }: Omit<TaskJob, 'connection'>): { case: string } | { error: string } {
  const { param = '', cases = new Map() } = task.branch ?? {};
  const { conf, params } = templateContext(pipeline, task, context);
  const value = (conf.has(param) ? conf : params).get(param) ?? null;
  const text = typeof value === 'string' ? value : dataToJson(value);
  if (cases.has(text)) return { case: text };
  const expected = [...cases.keys()].map((key) => `'${key}'`).join(' or ');
  return { error: `The branch failed: expected the param '${param}' to be ${expected}, got '${text}'.` };
}

function follow(task: Task, picked: string, emit: Sink<RunEvent>): TryOutcome {
  const chosen = task.branch?.cases.get(picked) ?? [];
  const text = `The case '${picked}' leads to ${chosen.length > 0 ? listed(chosen, 'and') : 'no task'}.`;
  emit({ event: 'message', task: task.id, text });
  return { state: 'success', chosen };
}

function diagnosticEvent(
  pipeline: Pipeline,
  task: Task,
  { message, file, span }: Pick<Diagnostic, 'message' | 'file' | 'span'>,
): RunEvent {
  const at = pipeline.position(file, span.start);
  return { ...errorEvent(task, message), file: at.file, line: at.line };
}
