// Reads the keys that make a task a check, a branch or another operator.

import { type Diagnostic, diagnostic, type FileSpan } from '../base';
import type { Data } from '../jinja';
import { codeOnly } from '../tsql';
import { type Expansion, outputsIn, paramsInArgs, readArgs, readExpansion } from './args';
import { type CheckScript, readCheck } from './data-check';
import { type DatabaseTemplate, readDatabaseTemplate } from './database';
import type { Mention } from './flow';
import { isInherited, KIND_KEYS, kindKeysOf, type Layer, mergedKeys } from './layers';
import { readParameters, type TaskParameters } from './parameters';
import { readTaskAssets, type TaskAssets } from './schedule/task-assets';
import type { TaskKeys } from './schema/keys';
import type { Branch, DataCheck } from './settings';

export interface KindFields {
  check?: DataCheck;
  branch?: Branch;
  /** The import path of another Airflow operator, which can't run locally. */
  operator?: string;
  /** More keyword arguments for Airflow, as written. A local run has no use for them. */
  args?: Map<string, Data>;
  /** The values of its SQL's placeholders. */
  parameters?: TaskParameters;
  databaseTemplate?: DatabaseTemplate;
  expansion?: Expansion;
  /** Where its arguments name a task with `$output`. */
  outputs?: Mention[];
  /** Absent unless it has `outlets`, `inlets` or `announce`. */
  assets?: TaskAssets;
  /** Where its settings name a param: that of its branch first, then those in `args`. */
  paramMentions?: (FileSpan & { name: string })[];
}

export interface Kind {
  /** The cases of `branch` are still empty. */
  fields: KindFields;
  script?: CheckScript;
  /** What each case of a branch names. */
  targets: Map<string, Mention[]>;
  errors: Diagnostic[];
}

/** The key by which a task has no SQL of its own, as a message names it. */
export function whyNoSql({ operator, branch, check }: TaskKeys): string | undefined {
  if (operator) return "A task with 'operator'";
  if (branch?.param ?? branch?.cases) return 'A branch on a param';
  return check?.type === 'interval' ? 'An interval check' : undefined;
}

/** `sql` gives the task's own template, without its header. */
export function readKind(layers: Layer[], id: string, templateName: string, sql: () => string): Kind {
  const keys = mergedKeys(layers);
  const errors = clashes(layers);
  const layerOf = (key: keyof TaskKeys): Layer | undefined =>
    keys[key] === undefined ? undefined : layers.findLast((layer) => layer.keys[key] !== undefined);
  const refuse = (key: keyof TaskKeys, message: string): void => {
    const layer = layerOf(key);
    if (layer) errors.push(diagnostic('invalid-value', layer.yaml.keyAt([...layer.path, key]), message));
  };

  const why = whyNoSql(keys);
  if (why && codeOnly(sql().replace(/\{#.*?(#\}|$)/gs, '')).trim()) {
    const key = KIND_KEYS.find((one) => one !== 'materialize' && keys[one]) ?? 'operator';
    refuse(key, `${why} takes no SQL, so that of '${id}' would never run. Make the SQL a task of its own.`);
  }
  for (const key of keys.operator ? (['conn_id', 'database', 'transaction', 'xcom'] as const) : []) {
    const layer = layerOf(key);
    if (layer && !isInherited(layer)) refuse(key, `'${key}' is for SQL. Give an operator its own under 'args'.`);
  }

  const [checking, branching] = [layerOf('check'), layerOf('branch')];
  const { check, script } = checking ? readCheck(checking, id, templateName, errors) : {};
  const targets = branching ? readTargets(branching, errors) : new Map();
  const param = keys.branch?.param;
  const chooser = branching &&
    param && { name: param, ...branching.yaml.valueAt([...branching.path, 'branch', 'param']) };
  const fields = {
    check,
    branch: branching && { param, cases: new Map() },
    operator: keys.operator,
    args: readArgs(layers, !keys.operator, errors),
    parameters: readParameters(layers, errors),
    databaseTemplate: readDatabaseTemplate(layers, errors),
    expansion: readExpansion(layers, !keys.operator, errors),
    outputs: keys.args || keys.expand || keys.expand_kwargs ? outputsIn(layers) : undefined,
    assets: readTaskAssets(layers, errors),
    paramMentions: [...(chooser ? [chooser] : []), ...layers.flatMap(paramsInArgs)],
  };
  return { fields, script, targets, errors };
}

/** A task's own kind replaces that of its folder, but two that are set side by side contradict each other. */
function clashes(layers: Layer[]): Diagnostic[] {
  const sets = [...layers.filter(isInherited).map((layer) => [layer]), layers.filter((layer) => !isInherited(layer))];
  return sets.flatMap((set) => {
    const merged = kindKeysOf(Object.assign({}, ...set.map(({ keys }) => keys)));
    const [first, second] = merged;
    const layer = second && set.findLast(({ keys }) => keys[second]);
    if (!layer) return [];
    const message = `A task has '${first}' or '${second}', not both. Make two tasks of it.`;
    return [diagnostic('invalid-value', layer.yaml.keyAt([...layer.path, second]), message)];
  });
}

function readTargets(layer: Layer, errors: Diagnostic[]): Map<string, Mention[]> {
  const { yaml } = layer;
  const branch = layer.keys.branch ?? {};
  const path = [...layer.path, 'branch'];
  const has = (key: string): boolean => yaml.dataAt([...path, key]) != null;
  const written = yaml.dataAt([...path, 'cases']);
  // From the YAML, which still has the order, and the cases with nothing after them.
  const cases = written instanceof Map ? [...written.keys()] : [];
  const [onSql, onParam] = [has('if_true') || has('if_false'), has('param') || has('cases')];

  let problem: string | undefined;
  if (isInherited(layer))
    problem = "'branch' belongs to one task. Move it to that task's header or its entry in 'tasks'.";
  else if (onSql === onParam) problem = "A branch has either 'if_true' and 'if_false', or 'param' and 'cases'.";
  else if (onParam && !has('param')) problem = "'cases' needs a 'param', whose value picks one.";
  else if (onParam && !cases.length)
    problem = "A branch on a param needs 'cases', such as { full: [reload], none: [] }.";
  if (problem) {
    errors.push(diagnostic('invalid-value', yaml.keyAt(path), problem));
    return new Map();
  }
  const mentions = (names: string[] | undefined, ...steps: string[]): Mention[] =>
    (names ?? []).map((name, index) => ({ name, ...yaml.itemAt([...path, ...steps], index) }));
  const named = new Map(Object.entries(branch.cases ?? {}));
  return new Map(
    onParam
      ? cases.map((value) => [value, mentions(named.get(value), 'cases', value)])
      : [
          ['true', mentions(branch.if_true, 'if_true')],
          ['false', mentions(branch.if_false, 'if_false')],
        ],
  );
}
