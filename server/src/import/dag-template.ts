// The manifest keys that a DAG's template sets.

import type { PythonModule } from './python-parser';
import type { Report } from './rows';
import { type Keys, notCarried, paramsOf, taskKeysOf } from './task-keys';
import { asText, constructorCallIn, dataOf, textOf } from './template';
import { refusalOf } from './validation';

export interface DagSettings {
  /** The template's own, which may add to the row's. */
  dagId: string;
  keys: Keys;
  defaults: Keys;
  /** The DAG's template imports the operators that the tasks' templates use. */
  imports: PythonModule['imports'];
}

const SAME_NAME = new Set(['description', 'tags', 'catchup', 'max_active_runs']);
/** Given in place of the rows' values, to see whether the template passes them on as they are. */
const START_DATE = '(1, 1, 1)';
const SCHEDULE = '1 1 1 1 1';

export function readDagTemplate(template: string | undefined, dagId: string, report: Report): DagSettings {
  const settings: DagSettings = { dagId, keys: {}, defaults: {}, imports: new Map() };
  if (template === undefined) return settings;
  const values = {
    dag_id: asText(dagId),
    start_date: START_DATE,
    schedule_interval: SCHEDULE,
    tasks: [],
    dependencies: [],
  };
  const dag = constructorCallIn(template, values, 'DAG', report);
  if ('problem' in dag) {
    report(`Nothing of it is carried over: it ${dag.problem}.`);
    return settings;
  }

  const defaults = dag.keywords.get('default_args');
  const defaultArgs = new Map(defaults?.kind === 'dict' ? defaults.entries : []);
  const isFromRows = (name: string, source = ''): boolean =>
    name === 'start_date'
      ? source.replace(/^[\w.]*datetime\s*/, '') === START_DATE
      : /^schedule(_interval)?$/.test(name) && source.slice(1, -1) === SCHEDULE;
  if (isFromRows('start_date', defaultArgs.get('start_date')?.source)) defaultArgs.delete('start_date');
  for (const [name, expression] of dag.keywords) {
    const value = dataOf(expression);
    if (name === 'default_args' && expression.kind === 'dict') continue;
    if (isFromRows(name, expression.source)) continue;
    if (name === 'dag_id' && textOf(expression)) settings.dagId = value as string;
    else if (name === 'params') settings.keys.params = paramsOf(expression, report);
    else if (SAME_NAME.has(name) && value !== undefined && !refusalOf({ [name]: value })) settings.keys[name] = value;
    else if (/^(start_date|schedule|timetable)/.test(name))
      report(`Its own ${name} is not carried over: the rows' is.`);
    else report(notCarried(name));
  }
  if (!dag.keywords.has('catchup')) {
    report("It doesn't set catchup, which Airflow 2 takes as true. Here it is false unless the manifest sets it.");
  }
  return { ...settings, defaults: taskKeysOf(defaultArgs, undefined, report), imports: dag.imports };
}
