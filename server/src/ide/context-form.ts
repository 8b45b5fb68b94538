// Edit Run Context: the rows of the form, and what an edit in one does to the context.

import { dataInterval, MANIFEST, parseLogicalDate } from '../config';
import { type Data, dataToJson } from '../jinja';
import type { Pipeline } from '../project';
import { environmentOf, isSecretName, type RunContext, secretMasker } from '../render';
import type { ContextEdit, ContextField } from './context-field';
import { brief, declaredParams, editParam, listed, paramField, readJson, undeclared } from './context-params';
import { type ContextUses, contextUses } from './context-uses';
import { nextRunContext } from './next-run';

export type Edited = { context: RunContext } | { problem: string };

type IsSecret = (name: string, value: string | undefined) => boolean;

const LONGEST_RUN_ID = 250;

export function contextFields(pipeline: Pipeline, context: RunContext): ContextField[] {
  const uses = contextUses(pipeline);
  const isSecret = secretTest(pipeline, context);
  return [
    ...environmentField(pipeline, context),
    runIdField(context),
    logicalDateField(pipeline, context),
    ...paramFields(pipeline, context, uses),
    ...variableFields(pipeline, context, uses, isSecret),
    ...xcomFields(context, uses, isSecret),
  ];
}

export function editContext(pipeline: Pipeline, context: RunContext, edit: ContextEdit, now = new Date()): Edited {
  const { key } = edit;
  const text = edit.action === 'set' ? edit.text : undefined;
  switch (key.kind) {
    case 'environment':
      return editEnvironment(pipeline, context, text, now);
    case 'runId':
      return editRunId(context, text?.trim() ?? '');
    case 'logicalDate':
      return editLogicalDate(context, text ?? '');
    case 'param': {
      const edited = editParam(declaredParams(pipeline).get(key.name) ?? undeclared(key.name), edit);
      if ('problem' in edited) return edited;
      return { context: { ...context, params: withEntry(context.params, key.name, edited.override) } };
    }
    case 'variable':
      return editVariable(pipeline, context, key.name, text);
    case 'xcom':
      return editXcom(context, key.task, key.name, text);
  }
}

function environmentField({ environments }: Pipeline, { environment: chosen }: RunContext): ContextField[] {
  const name = chosen ?? environments[0]?.name;
  if (name === undefined) return [];
  const isKnown = environments.some((environment) => environment.name === name);
  const choices = environments.map((each) => ({
    text: each.name,
    label: each.protected ? `${each.name} (protected)` : each.name,
  }));
  const field: ContextField = {
    key: { kind: 'environment' },
    label: 'Environment',
    description: 'Gives the connections and variables. Changing it starts a new run, with a new id and no XComs.',
    notes: [],
    control: 'select',
    text: name,
    choices,
    state: isKnown ? 'own' : 'overridden',
    problem: isKnown ? undefined : `${MANIFEST} no longer has '${name}', so nothing runs until you choose another.`,
  };
  return [field];
}

function editEnvironment(pipeline: Pipeline, context: RunContext, name: string | undefined, now: Date): Edited {
  const names = pipeline.environments.map((environment) => environment.name);
  if (name !== undefined && !names.includes(name)) return { problem: `${MANIFEST} has no environment '${name}'.` };
  // A run belongs to its environment: a batch of one database means nothing in another.
  const isSame = (name ?? names[0]) === (context.environment ?? names[0]);
  return { context: { ...(isSame ? context : nextRunContext(pipeline, context, now)), environment: name } };
}

function runIdField({ runId }: RunContext): ContextField {
  return {
    key: { kind: 'runId' },
    label: 'Run id',
    detail: 'run_id',
    description: 'Holds from one task to the next, until you start a new run.',
    notes: [],
    control: 'text',
    text: runId,
    state: 'own',
  };
}

function editRunId(context: RunContext, runId: string): Edited {
  if (!runId) return { problem: 'Enter a run id.' };
  const [refused] = /[^\w.~:+-]/u.exec(runId) ?? [];
  if (refused) return { problem: `Airflow takes only A-Z, a-z, 0-9 and _ . ~ : + - in a run id, not '${refused}'.` };
  if (runId.length > LONGEST_RUN_ID) return { problem: `A run id has at most ${LONGEST_RUN_ID} characters.` };
  return { context: { ...context, runId } };
}

function logicalDateField({ settings }: Pipeline, { logicalDate }: RunContext): ContextField {
  const interval = dataInterval(settings, logicalDate)?.map((time) => time.slice(0, 16).replace('T', ' '));
  return {
    key: { kind: 'logicalDate' },
    label: 'Logical date',
    detail: 'UTC',
    description: 'Gives ds, ts and the data interval.',
    notes: settings.schedule?.time && interval ? [`Data interval: ${interval.join(' to ')} UTC`] : [],
    control: 'datetime',
    text: logicalDate.slice(0, 19),
    state: 'own',
  };
}

function editLogicalDate(context: RunContext, text: string): Edited {
  const logicalDate = parseLogicalDate(text, 'UTC');
  // A year that is still being typed comes as 0002, then 0020.
  if (!logicalDate || !/^(19|2\d)/.test(logicalDate)) return { problem: 'Enter a date and time from 1900 to 2999.' };
  return { context: { ...context, logicalDate } };
}

function paramFields(pipeline: Pipeline, { params }: RunContext, { conf }: ContextUses): ContextField[] {
  const declared = declaredParams(pipeline);
  return [...new Set([...declared.keys(), ...conf.keys(), ...Object.keys(params)])].map((name) => {
    const field = paramField(declared.get(name) ?? undeclared(name), own(params, name));
    return declared.has(name) ? field : { ...field, notes: [usedIn(conf.get(name))] };
  });
}

function variableFields(pipeline: Pipeline, context: RunContext, uses: ContextUses, isSecret: IsSecret) {
  const environment = environmentOf(pipeline, context);
  const declared = environment?.variables ?? {};
  const possible = uses.anyVariable ? Object.keys(declared) : [];
  const names = new Set([...uses.variables.keys(), ...possible, ...Object.keys(context.variables)]);
  return [...names].sort().map((name): ContextField => {
    const [override, given] = [own(context.variables, name), own(declared, name)];
    const value = override ?? given;
    const isJson = uses.jsonVariables.has(name);
    const notes = uses.anyVariable && !uses.variables.has(name) ? [] : [usedIn(uses.variables.get(name))];
    if (override !== undefined && given !== undefined && !isSecret(name, given)) {
      notes.push(`In ${environment?.name}: ${brief(JSON.stringify(given))}`);
    }
    return {
      key: { kind: 'variable', name },
      label: name,
      detail: isJson ? 'JSON' : undefined,
      notes,
      ...(isSecret(name, value)
        ? { control: 'secret', text: '' }
        : { control: isJson ? 'json' : /[\r\n]/.test(value ?? '') ? 'multiline' : 'text', text: value ?? '' }),
      state: override !== undefined ? 'overridden' : given === undefined ? 'unset' : 'default',
    };
  });
}

function editVariable(pipeline: Pipeline, context: RunContext, name: string, text: string | undefined): Edited {
  const read = text !== undefined && contextUses(pipeline).jsonVariables.has(name) && readJson(text);
  if (read && 'problem' in read) return read;
  const isGiven = text === own(environmentOf(pipeline, context)?.variables ?? {}, name);
  return { context: { ...context, variables: withEntry(context.variables, name, isGiven ? undefined : text) } };
}

function xcomFields({ xcoms }: RunContext, uses: ContextUses, isSecret: IsSecret): ContextField[] {
  return [...uses.xcoms].flatMap(([task, keys]) =>
    [...keys].map(([name, files]): ContextField => {
      const value = own(own(xcoms, task) ?? {}, name);
      return {
        key: { kind: 'xcom', task, name },
        label: task,
        detail: name,
        notes: [usedIn(files)],
        ...(isSecret(name, value) ? { control: 'secret', text: '' } : { control: 'json', text: value ?? '' }),
        placeholder: name === 'return_value' ? '[{"column": 1}]' : undefined,
        state: value === undefined ? 'unset' : 'overridden',
      };
    }),
  );
}

function editXcom(context: RunContext, task: string, key: string, text: string | undefined): Edited {
  const read = text?.trim() ? readJson(text) : undefined;
  if (read && 'problem' in read) return read;
  const values = withEntry(own(context.xcoms, task) ?? {}, key, read && dataToJson(read.value));
  const xcoms = withEntry(context.xcoms, task, Object.keys(values).length ? values : undefined);
  return { context: { ...context, xcoms } };
}

/** By its name, by a key inside it, or by holding another's secret, be that overridden or not. */
function secretTest(pipeline: Pipeline, context: RunContext): IsSecret {
  const maskers = [context, { ...context, variables: {} }].map((each) => secretMasker(pipeline, each));
  const holdsSecret = (data: Data): boolean => {
    if (data instanceof Map) return [...data].some(([key, item]) => isSecretName(key) || holdsSecret(item));
    if (Array.isArray(data)) return data.some(holdsSecret);
    return maskers.some((mask) => mask(String(data)) !== String(data));
  };
  return (name, value = '') => {
    const read = readJson(value);
    return isSecretName(name) || holdsSecret(value) || ('value' in read && holdsSecret(read.value));
  };
}

function usedIn(files: Set<string> | undefined): string {
  return files ? `Used in ${listed(files)}` : 'No template names it';
}

/** A name such as `constructor` must not find what every object has. */
function own<T>(record: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

function withEntry<T>(record: Record<string, T>, name: string, value: T | undefined): Record<string, T> {
  const { [name]: _, ...others } = record;
  return value === undefined ? others : { ...record, [name]: value };
}
