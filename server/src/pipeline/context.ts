// From a run context to what Airflow would know when it renders one task.
import { type Data, parseData, type TemplateContext } from '../jinja';
import type { ContextFile, Environment, Param, Pipeline, RunContext, Task } from './model';
import { dataInterval, isoSeconds, previousTick } from './schedule';

/** The id is always a manual run's, so that it never meets the batch of a run that Airflow scheduled. */
export function newRunContext({ settings }: Pipeline, now: Date): RunContext {
  const [logicalDate] = dataInterval(settings, isoSeconds(now));
  const runId = `manual__${now.toISOString().replace('Z', '+00:00')}`;
  return { runId, logicalDate, params: {}, variables: {}, xcoms: {} };
}

export function environmentOf({ environments }: Pipeline, context: RunContext): Environment | undefined {
  return environments.find(({ name }) => name === context.environment) ?? environments[0];
}

export function paramsOf(pipeline: Pipeline, task: Task): Map<string, Param> {
  return new Map([...pipeline.params, ...task.params]);
}

export function variablesOf(pipeline: Pipeline, context: RunContext | ContextFile): Map<string, string> {
  const given = 'given' in context ? (context.given.variables ?? []) : undefined;
  const declared = given ?? Object.entries(environmentOf(pipeline, context)?.variables ?? {});
  return new Map([...declared, ...Object.entries(context.variables)]);
}

export function templateContext(pipeline: Pipeline, task: Task, context: RunContext | ContextFile): TemplateContext {
  const given = 'given' in context ? context.given : undefined;
  const defaults = [...paramsOf(pipeline, task).values()].flatMap(({ name, default: value }) =>
    value === undefined ? [] : [[name, value] as const],
  );
  const xcoms = Object.entries(context.xcoms).map(([id, values]) => [id, parsed(values)] as const);
  return {
    airflow: pipeline.settings.airflow,
    dagId: pipeline.dagId,
    taskId: task.id,
    timezone: pipeline.settings.timezone,
    owner: task.settings.owner ?? 'airflow',
    runType: /^(scheduled|backfill)__/.exec(context.runId)?.[1] ?? 'manual',
    ...given,
    tryNumber: context.tryNumber ?? given?.tryNumber ?? 1,
    ...datesOf(pipeline, context, given),
    // Only Airflow 2 has names for it.
    previousLogicalDate:
      pipeline.settings.airflow.major < 3 ? previousTick(pipeline.settings, context.logicalDate) : undefined,
    runId: context.runId,
    params: new Map([...defaults, ...(given?.params ?? [])]),
    // An override reaches Airflow as the run's conf.
    conf: new Map([...(given?.conf ?? []), ...parsed(context.params)]),
    variables: variablesOf(pipeline, context),
    xcoms: new Map([...(given?.xcoms ?? []), ...xcoms].map(([id, values]) => [pipeline.resolveTask(id) ?? id, values])),
    complete: given !== undefined,
  };
}

/** A context file's dates hold, even absent ones, unless the caller chose another logical date. */
function datesOf(
  { settings }: Pipeline,
  { logicalDate }: RunContext,
  given: Partial<TemplateContext> | undefined,
): Partial<TemplateContext> {
  if (given && logicalDate === (given.logicalDate ?? '') && (given.dataIntervalStart || !logicalDate)) return {};
  const [dataIntervalStart, dataIntervalEnd] = dataInterval(settings, logicalDate);
  return { logicalDate, dataIntervalStart, dataIntervalEnd };
}

function parsed(texts: Record<string, string>): Map<string, Data> {
  return new Map(Object.entries(texts).map(([name, json]) => [name, parseData(json)]));
}
