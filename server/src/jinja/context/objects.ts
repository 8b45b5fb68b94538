// `dag`, `task`, `dag_run` and `ti`.
import { parseIso } from '../dates/parse';
import { pendulumZone } from '../dates/zones';
import { fail, unfaithful } from '../problem';
import { type Definitions, Facade, Members } from '../values/members';
import { textRepr } from '../values/text';
import { TextObject, type Value } from '../values/value';
import { OTHER_ATTRIBUTES } from './attributes';
import type { RunState } from './state';
import { xcomPull } from './xcom';

export const dag = airflowObject('dag', {
  dag_id: ["The DAG's id.", (run) => run.context.dagId],
  timezone: [
    "The DAG's time zone, for in_timezone().",
    ({ pendulum, context }) => pendulumZone(pendulum, context.timezone ?? unfaithful('dag.timezone')),
  ],
});

export const task = airflowObject('task', {
  task_id: ["The task's id, after those of its groups.", (run) => run.context.taskId],
  dag_id: ["The DAG's id.", (run) => run.context.dagId],
  owner: [
    "The task's owner.",
    ({ context: { owner } }) => (typeof owner === 'string' ? owner : fail('unfaithful', owner.problem)),
  ],
  dag: ['The DAG.', (run) => run.once('dag', () => dag(run))],
});

export const dagRun = airflowObject(
  'dag_run',
  {
    conf: ['What the run was triggered with, as a dict.', (run) => run.conf],
    dag_id: ["The DAG's id.", (run) => run.context.dagId],
    run_id: ['The id of the run.', (run) => run.context.runId],
    run_type: [
      "Equal to 'scheduled', 'manual' or 'backfill'.",
      (run) => enumMember(run, 'DagRunType', run.context.runType),
    ],
    state: ["Equal to 'running'.", (run) => enumMember(run, 'DagRunState', 'running')],
    logical_date: ["The logical date, without pendulum's methods.", (run) => run.plainDate(run.context.logicalDate)],
    data_interval_start: ['The start of the period.', (run) => run.plainDate(run.interval('dataIntervalStart'))],
    data_interval_end: ['The end of the period.', (run) => run.plainDate(run.interval('dataIntervalEnd'))],
    start_date: [
      'When the run started.',
      (run) => run.plainDate(run.context.startDate) ?? unfaithful('dag_run.start_date', 'it depends on the clock'),
    ],
    end_date: ['None, since the run has not ended.', () => null],
  },
  {
    2: {
      execution_date: ['The old name of logical_date.', (run) => run.plainDate(run.context.logicalDate)],
      external_trigger: ['Whether someone triggered the run.', (run) => run.context.runType === 'manual'],
      is_backfill: ['Whether the run is part of a backfill.', (run) => run.context.runType === 'backfill'],
    },
    3: { run_after: ['When the run was due, or was triggered. Every run has it.', runAfter] },
  },
);

export const taskInstance = airflowObject(
  'ti',
  {
    "xcom_pull(task_ids=None, dag_id=None, key='return_value', include_prior_dates=False, *, default=None, **options)":
      ['What another task returned: for a SQL task, the rows of its last result set.', xcomPull],
    task_id: ["The task's id.", (run) => run.context.taskId],
    dag_id: ["The DAG's id.", (run) => run.context.dagId],
    run_id: ['The id of the run.', (run) => run.context.runId],
    try_number: ['The number of this try, from 1.', (run) => BigInt(run.context.tryNumber)],
    map_index: ['-1, since the task is not mapped.', () => -1n],
    task: ['The task.', (run) => run.once('task', () => task(run))],
  },
  {
    2: {
      execution_date: ['The logical date.', (run) => run.plainDate(run.context.logicalDate)],
      dag_run: ['The run.', (run) => run.once('dag_run', () => dagRun(run))],
    },
  },
);

/** One of Airflow's objects. Its attributes change often in Airflow 2, so there we never say that one is missing. */
class AirflowObject extends Facade<RunState> {
  override attribute(name: string): Value | undefined {
    const value = super.attribute(name);
    return value === undefined && !this.self.isAirflow3 ? unfaithful(`${this.typeName}.${name}`) : value;
  }

  override iterate(): Iterable<Value> {
    return unfaithful(`A loop over '${this.typeName}'`);
  }
}

/** A member of an enum that is also a str: equal to its value, but printed as its name. */
class EnumMember extends TextObject {
  constructor(
    readonly typeName: string,
    text: string,
  ) {
    super(text);
  }

  override attribute(name: string): Value | undefined {
    return name === 'value' ? this.text : name === 'name' ? this.text.toUpperCase() : undefined;
  }

  override names(): string[] {
    return ['value', 'name'];
  }

  override str(): string {
    return `${this.typeName}.${this.text.toUpperCase()}`;
  }

  override repr(): string {
    return `<${this.str()}: ${textRepr(this.text)}>`;
  }

  override format(): string {
    return unfaithful(`Formatting a ${this.typeName}`, "it depends on the version of Python; add '.value'");
  }
}

function airflowObject(
  name: keyof typeof OTHER_ATTRIBUTES,
  common: Definitions<RunState>,
  only: { 2?: Definitions<RunState>; 3?: Definitions<RunState> } = {},
): (run: RunState) => Value {
  const inAirflow2 = new Members({ ...common, ...only[2] });
  const inAirflow3 = new Members({ ...common, ...only[3] }, OTHER_ATTRIBUTES[name]);
  return (run) => new AirflowObject(name, run.isAirflow3 ? inAirflow3 : inAirflow2, run);
}

function enumMember(run: RunState, type: string, value: string): Value {
  return run.isAirflow3 ? new EnumMember(type, value) : value;
}

/** The id of a manual run holds the time that it was triggered. */
function runAfter(run: RunState): Value {
  const { runId, dataIntervalEnd, startDate } = run.context;
  const triggered = /^manual__(\d{4}-[\d-]+T[\d:.]+\+00:00)/.exec(runId)?.[1];
  const iso = triggered && parseIso(triggered) ? triggered : (dataIntervalEnd ?? startDate);
  return run.plainDate(iso) ?? unfaithful('dag_run.run_after', 'the context has no date');
}
