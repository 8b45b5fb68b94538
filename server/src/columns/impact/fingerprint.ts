// What a task is, without what makes no difference to a run: comments, layout, line ends and the name of its file.

import { weaklyMemoized } from '../../base';
import { type Param, parameterValues } from '../../config';
import { type Node, render, type Template } from '../../jinja';
import { factsOf, loadedByTask, type Pipeline, paramStep, type Task } from '../../project';
import { branchesOf, newRunContext, ownScriptOf, paramsOf, reachableIn, templateContext } from '../../render';
import { eachRegion, splitBatches, UNKNOWN } from '../../tsql';

export interface Fingerprint {
  /** In every Jinja branch. */
  sql: string[];
  /** What decides the branches and the values that only a run knows. Empty if it has neither. */
  logic: unknown[];
  /** The settings that bear on what it does to data. */
  settings: unknown;
  /** The others, such as its retries and its owner. */
  operation: unknown;
}

/** Any day will do, as long as both sides get the same. */
const SOME_DAY = new Date('2024-02-29T12:00:00Z');
const LAYOUT = /\s+/g;
const JOINS_UP = /[\p{L}\p{N}_@#$'"[\]\ufffc]/u;

export function fingerprintOf(pipeline: Pipeline, task: Task, environments: string[]): Fingerprint {
  const { renderings, unseen } = branchesOf(pipeline, task);
  const sql = [...new Set(renderings.map((rendering) => withoutLayout(rendering.sql)))];
  const isFixed = !unseen && sql.length === 1 && !sql[0]?.includes(UNKNOWN) && !renderings[0]?.problems.length;
  const { connId, database, transaction, xcom, dateFormat, triggerRule, doc, ...operation } = task.settings;
  const { model, check, branch, operator, args, expansion } = task;
  return {
    sql,
    logic: isFixed ? [] : logicOf(pipeline, task, environments),
    settings: {
      ...{
        connId,
        database,
        transaction,
        xcom,
        dateFormat,
        triggerRule,
        model,
        check,
        branch,
        operator,
        args,
        expansion,
      },
      errors: task.settingErrors.map(({ message }) => message),
      declared: task.declared?.map(({ role, name }) => [role, name]),
      params: task.paramMentions?.map(({ name }) => writtenDefault(paramsOf(pipeline, task).get(name))),
    },
    operation,
  };
}

function writtenDefault(param: Param | undefined) {
  return param?.reference ?? param?.default;
}

/** Two scripts give the same text if they differ only in comments and white space. */
export function withoutLayout(sql: string): string {
  return splitBatches(sql)
    .map(({ text, repeat }) => ({ text: compacted(text), repeat }))
    .flatMap(({ text, repeat }) => (text ? `${text}\nGO ${repeat}\n` : []))
    .join('');
}

function compacted(sql: string): string {
  const parts: string[] = [];
  let [done, isApart] = [0, false];
  const add = (text: string): void => {
    if (!text) return;
    if (isApart && JOINS_UP.test(text.charAt(0)) && JOINS_UP.test(parts.at(-1)?.at(-1) ?? '')) parts.push(' ');
    parts.push(text);
    isApart = false;
  };
  const addCodeTo = (end: number): void =>
    sql
      .slice(done, end)
      .split(LAYOUT)
      .forEach((word, index) => {
        isApart ||= index > 0;
        add(word);
      });
  for (const { kind, start, end } of eachRegion(sql)) {
    addCodeTo(start);
    if (kind.endsWith('Comment')) isApart = true;
    else add(sql.slice(start, end).replace(/\r\n?/g, '\n'));
    done = end;
  }
  addCodeTo(sql.length);
  return parts.join('');
}

/** `{{ ds }}` and `{{ prev_ds }}` are both unknown before a run, so the SQL of the branches doesn't tell them apart. */
function logicOf(pipeline: Pipeline, task: Task, environments: string[]): unknown[] {
  const script = ownScriptOf(task);
  const files = loadedByTask(pipeline, task, script);
  const isReached = reachableIn(files, pipeline.template);
  const contexts = (environments.length ? environments : [undefined]).map((environment) =>
    templateContext(pipeline, task, { ...someRun(pipeline), environment }),
  );
  const logic: unknown[] = contexts.map((context) => withoutLayout(render(script, context, pipeline).sql));
  logic.push(task.parameters && parameterValues(task.parameters, ({ text }) => text));
  const { macros, filters } = pipeline.settings;
  for (const { name, importPath, written } of [...macros.values(), ...filters.values()]) {
    const word = name.slice(name.lastIndexOf('.') + 1);
    if (files.some((file) => pipeline.template(file)?.text.includes(word))) logic.push([name, importPath, written]);
  }
  for (const file of files) {
    const template = pipeline.template(file);
    if (!template) continue;
    if (template.problems.length) logic.push(template.text.replace(/\r\n?/g, '\n'));
    for (const { node, words } of tagsOf(template)) if (isReached({ file, span: node.span })) logic.push(words);
    for (const access of factsOf(template).accesses) {
      if (!isReached({ file, span: access.node.span })) continue;
      const param = paramStep(access)?.name;
      const variable = access.root.name === 'var' ? access.steps[1]?.name : undefined;
      if (param !== undefined) logic.push(writtenDefault(paramsOf(pipeline, task).get(param)));
      if (variable !== undefined) logic.push(contexts.map(({ variables }) => variables.get(variable)));
    }
  }
  return logic;
}

const someRun = weaklyMemoized((pipeline: Pipeline) => newRunContext(pipeline, SOME_DAY));

/** Each piece of Jinja, as its kind and its own names, operators and values. */
const tagsOf = weaklyMemoized((template: Template) => {
  const { nodes } = factsOf(template);
  const all = new Set<unknown>(nodes);
  const wordsOf = (node: Node): string =>
    JSON.stringify(node, (key, value: unknown) => {
      if (key === 'span' || key === 'tag' || key === 'statements' || (key && all.has(value))) return undefined;
      return typeof value === 'bigint' ? `${value}n` : value;
    });
  return nodes
    .filter(({ kind }) => kind !== 'text' && kind !== 'macro')
    .map((node) => ({ node, words: wordsOf(node) }));
});
