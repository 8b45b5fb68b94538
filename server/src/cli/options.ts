// What several commands take: the run context, and a task's name.

import fs from 'node:fs';
import type { Command } from 'commander';
import { causeOf, closestName, startOf } from '../base';
import { MANIFEST, type Param, parseLogicalDate, parseParamValue } from '../config';
import { dataToJson } from '../jinja';
import { decode, manifestError, type Pipeline, type Task } from '../project';
import { allParams, newRunContext, parseContextFile, type RunContext, unusedOverrides } from '../render';

/** A wrong call: exit status 2. */
export class UsageError extends Error {}

/** For a name that the pipeline lacks, which may stand in a part of the manifest that couldn't be read. */
export function notFound(pipeline: Pipeline, message: string): UsageError {
  const broken = manifestError(pipeline);
  if (!broken) return new UsageError(message);
  const { line } = pipeline.position(MANIFEST, broken.span.start);
  return new UsageError(`${message}\nThe cause may be an error in line ${line} of ${MANIFEST}: ${broken.message}`);
}

export interface ContextOptions {
  env?: string;
  param?: string[];
  runId?: string;
  logicalDate?: string;
  context?: string;
}

/** The parser of an option that may be given several times. */
export const repeated = (one: string, all: string[] = []) => [...all, one];

export function withContextOptions(command: Command): Command {
  return command
    .option('--env <name>', `an environment of ${MANIFEST} (default: the first)`)
    .option('--param <name=value>', "a param's value: text, or JSON if it takes no text", repeated)
    .option('--run-id <id>', 'the run id (default: manual__ and the time)')
    .option('--logical-date <date>', 'such as 2025-01-31, which is in UTC, or 2025-01-31T06:00:00+01:00')
    .option('--context <file>', "a JSON file with the whole context, which wins over the manifest's");
}

/** The flags win over `--context`, which wins over `base`. */
export function resolveContext(
  pipeline: Pipeline,
  options: ContextOptions,
  base: RunContext = newRunContext(pipeline, new Date()),
): RunContext {
  const context = options.context === undefined ? base : readContextFile(options.context, base);
  if (options.runId === '') throw new UsageError('--run-id must not be empty.');
  return {
    ...context,
    environment: options.env === undefined ? context.environment : environmentNamed(pipeline, options.env),
    runId: options.runId ?? context.runId,
    logicalDate: options.logicalDate === undefined ? context.logicalDate : logicalDate(pipeline, options.logicalDate),
    params: { ...context.params, ...Object.fromEntries((options.param ?? []).map((one) => override(pipeline, one))) },
  };
}

export function findTask(pipeline: Pipeline, name: string): Task {
  const task = pipeline.tasks.get(pipeline.resolveTask(name) ?? name);
  if (task) return task;
  const all = [...pipeline.tasks.values()];
  const namesakes = all.filter((other) => other.name === name).map(({ id }) => id);
  const [only, another] = namesakes.flatMap((id) => pipeline.tasks.get(id) ?? []);
  if (only && !another) return only;
  if (namesakes.length) throw new UsageError(`'${name}' could mean ${namesakes.join(' or ')}. Use the full id.`);
  const names = all.flatMap(({ id, name }) => [id, name]);
  throw notFound(
    pipeline,
    `No task is named '${name}'. ${suggestion(name, names) ?? '`sqldag graph` lists the tasks.'}`,
  );
}

function readContextFile(file: string, base: RunContext): RunContext {
  try {
    return parseContextFile(decode(fs.readFileSync(file)), base);
  } catch (error) {
    throw new UsageError(`Can't use ${file} as the context: ${causeOf(error)}.`);
  }
}

function environmentNamed(pipeline: Pipeline, name: string): string {
  const names = pipeline.environments.map((environment) => environment.name);
  if (names.includes(name)) return name;
  throw notFound(pipeline, `No environment is named '${name}'. ${MANIFEST} has ${names.join(', ') || 'none'}.`);
}

/** `ds` is the logical date's day in UTC, and must not silently be another than the one that was typed. */
function logicalDate({ settings: { timezone } }: Pipeline, text: string): string {
  const inUtc = parseLogicalDate(text);
  if (!inUtc) {
    throw new UsageError(
      `--logical-date must be a date such as 2025-01-31 or 2025-01-31T06:00:00+00:00, not '${text}'.`,
    );
  }
  const hasTime = text.length > 'YYYY-MM-DD'.length;
  const date = (hasTime && parseLogicalDate(text, timezone)) || inUtc;
  if (date.slice(0, 10) === inUtc.slice(0, 10)) return date;
  throw new UsageError(
    `--logical-date ${text} is ${date} if it is in ${timezone}, and ${inUtc} to \`airflow dags test\`. Their ds differ, so write the one that you mean.`,
  );
}

function override(pipeline: Pipeline, assignment: string): [name: string, json: string] {
  const [, name, typed = ''] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined) throw new UsageError(`--param takes NAME=VALUE, not '${assignment}'.`);
  const parsed = parseParamValue(paramNamed(pipeline, name), typed);
  if ('problem' in parsed) throw new UsageError(`--param ${parsed.problem}`);
  return [name, dataToJson(parsed.value)];
}

/** Airflow takes any key as a run's conf, but one that no template has is a slip of the hand. */
function paramNamed(pipeline: Pipeline, name: string): Param {
  const declared = allParams(pipeline);
  const param = declared.find((other) => other.name === name);
  if (param) return param;
  if (unusedOverrides(pipeline, [name]).length === 0)
    return { name, default: undefined, keywords: new Map(), declaration: startOf(MANIFEST) };
  const names = [...new Set(declared.map((other) => other.name))];
  const advice =
    suggestion(name, names) ?? (names.length ? `The params are ${names.join(', ')}.` : 'No template uses it.');
  throw notFound(pipeline, `No param is named '${name}'. ${advice}`);
}

function suggestion(name: string, candidates: string[]): string | undefined {
  const nearest = closestName(name, candidates);
  return nearest && `Did you mean '${nearest}'?`;
}

export interface RunOptions extends ContextOptions {
  task?: string[];
  dir?: string;
  since?: string;
  upstream?: boolean;
  downstream?: boolean;
  resume?: boolean;
  rehearse?: boolean;
  parallel: number;
  passOver?: boolean;
  timings?: boolean;
  estimatedPlan?: string;
  actualPlan?: string;
  newRun?: boolean;
  yes?: boolean;
  output?: string;
  json?: boolean;
}
