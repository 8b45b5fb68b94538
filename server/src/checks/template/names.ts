// Names that don't exist, in every branch.

import {
  baseName,
  closestName,
  type Diagnostic,
  groupBy,
  ifSame,
  insidePath,
  insideQuotes,
  once,
  query,
  replacement,
  reporter,
  weaklyMemoized,
} from '../../base';
import { MANIFEST } from '../../config';
import {
  type AirflowVersion,
  contextNames,
  DATE_NAMES,
  describe,
  type Expression,
  GLOBALS,
  membersOf,
  VERSIONED_NAMES,
  valueIn,
} from '../../jinja';
import {
  type Access,
  type AccessStep,
  type Facts,
  loadableNames,
  type Pipeline,
  referencesOf,
  type TaskReference,
  taskReferences,
} from '../../project';
import { mayBePlugin, toleratesUndefined } from '../../render';
import type { Check, TemplateSubject } from '../check';
import { at, guardedIn, isGuarded, isInBrokenTag, meansTask } from './subject';

const { codes, diagnostic, misspelling } = reporter({
  'param-near-miss': { severity: 'warning' },
  'param-hidden': { severity: 'warning' },
  'airflow-version': { severity: 'error' },
  'no-logical-date': { severity: 'warning' },
});

export const names: Check = { codes, template: lintNames };

export const DICT_METHODS = new Set('clear copy get items keys pop popitem setdefault update values'.split(' '));
/** What follows these depends on the run, so only a render can judge it. */
const RUN_DATA = /^(params|conn|var\.(value|json)|dag_run\.conf|(dag|task)\.params)\b/;
const UNKNOWN_FUNCTION = `If your DAG passed it in user_defined_macros, declare it under 'macros' in ${MANIFEST}.`;
const MOST_FIXES = 10;
const FEW_BINDINGS = 500;

const givenIn = weaklyMemoized(
  (airflow: AirflowVersion) => new Set([...contextNames(airflow), ...GLOBALS].map(({ name }) => name)),
);
const definedIn = weaklyMemoized(({ scopes }: Facts) => new Set(scopes.bindings.map(({ name }) => name)));
const modelNames = query(
  ({ tasks }: Pipeline) => [...tasks.values()].filter(({ model }) => model).map(({ name }) => name),
  ifSame,
);
const namesOf = weaklyMemoized((params: TemplateSubject['params']) => [...params.keys()]);
const byBaseName = weaklyMemoized((files: string[]) => groupBy(files, baseName));

function lintNames(subject: TemplateSubject): Diagnostic[] {
  const { pipeline, facts } = subject;
  const given = givenIn(pipeline.settings.airflow);
  const references = once(
    () => new Map(taskReferences(pipeline, subject.file).map((one) => [one.node.span.start, one])),
  );
  const found: Diagnostic[] = [];
  for (const access of facts.accesses) {
    const { root, steps } = access;
    if (isInBrokenTag(subject, root) || pipeline.settings.macros.has(root.name)) continue;
    if (!given.has(root.name)) found.push(...lintOtherName(subject, access, references().get(root.span.start)));
    else if (isInherited(subject, root.name)) continue;
    else if (root.name !== 'params') found.push(...unknownMember(subject, access));
    else if (steps[0]?.name) found.push(...lintParam(subject, steps[0]));
  }
  const isSure = ({ code }: Diagnostic) => !/^unknown-(name|param)$/.test(code) || !toleratesUndefined(pipeline);
  return found.filter(isSure).concat(missingTemplates(subject), datesOfManualRun(subject));
}

/** A name that Airflow doesn't give. */
function lintOtherName(subject: TemplateSubject, access: Access, reference?: TaskReference): Diagnostic[] {
  const { name } = access.root;
  if (reference && meansTask(subject, name, reference)) return [];
  return isInherited(subject, name) || isGuarded(subject, name) ? [] : [unknownName(subject, access)];
}

/** An included file sees the variables of whatever includes it, and a parent those of its child. */
function isInherited({ facts, family }: TemplateSubject, name: string): boolean {
  return family.some((other) => other !== facts && definedIn(other).has(name));
}

function unknownName(subject: TemplateSubject, { root }: Access): Diagnostic {
  const { pipeline, facts, params } = subject;
  const { name, span } = root;
  const place = at(subject, span);
  const versioned = VERSIONED_NAMES.get(name);
  if (versioned) {
    const { major, minor } = pipeline.settings.airflow;
    const other = versioned.replacement;
    const isOperand = other?.includes('|') && facts.parents.get(root)?.kind !== 'output';
    const fixes = other ? [replacement(`Use ${other}`, place, isOperand ? `(${other})` : other)] : [];
    const advice = `${other ? `Use ${other}, or set` : 'If you run another version, set'} 'airflow' in ${MANIFEST}.`;
    return diagnostic('airflow-version', place, `Airflow ${major}.${minor} has no '${name}'. ${advice}`, fixes);
  }
  if (params.has(name)) {
    const fix = replacement(`Use 'params.${name}'`, place, `params.${name}`);
    return diagnostic('unknown-name', place, `'${name}' is undefined. Did you mean 'params.${name}'?`, [fix]);
  }
  const model = closestName(name, modelNames(pipeline));
  // Listing what is visible goes through every binding, which is too much to do for each unknown name.
  const visible =
    facts.scopes.bindings.length > FEW_BINDINGS
      ? [closestName(name, definedIn(facts)) ?? name]
      : facts.scopes.visibleAt(span.start).map((binding) => binding.name);
  const candidates = [
    ...visible,
    ...givenIn(pipeline.settings.airflow),
    ...pipeline.settings.macros.keys(),
    ...(model ? [model] : []),
  ];
  const parent = facts.parents.get(root);
  const advice = parent?.kind === 'call' && parent.callee === root ? UNKNOWN_FUNCTION : '';
  return misspelling('unknown-name', { name, ...place }, candidates, `'${name}' is undefined.`, advice);
}

function lintParam(subject: TemplateSubject, step: AccessStep): Diagnostic[] {
  const { params, facts } = subject;
  const { name, span, via, node } = step;
  const place = at(subject, span);
  if (via === 'attribute' && DICT_METHODS.has(name)) {
    const parent = facts.parents.get(node);
    if (!params.has(name) || (parent?.kind === 'call' && parent.callee === node)) return [];
    const message = `params.${name} is the method of a dict, not your param. Write params['${name}'].`;
    const fix = replacement(`Use params['${name}']`, at(subject, node.span), `params['${name}']`);
    return [diagnostic('param-hidden', place, message, [fix])];
  }
  if (params.has(name)) return [];
  const message = `No param is named '${name}'.`;
  if (!isGuarded(subject, `params.${name}`)) {
    const advice = `Declare it under 'params' in ${subject.pipeline.lone ? 'a header' : MANIFEST}.`;
    return [misspelling('unknown-param', { name, ...place }, namesOf(params), message, advice)];
  }
  // An optional key of the run's conf is fine, unless it looks like a slip.
  return closestName(name, namesOf(params))
    ? [misspelling('param-near-miss', { name, ...place }, namesOf(params), message)]
    : [];
}

function unknownMember(subject: TemplateSubject, { root, steps, path }: Access): Diagnostic[] {
  const { pipeline, context, types } = subject;
  if (types.has(root) || RUN_DATA.test(path) || isGuarded(subject, path)) return [];
  let object: Expression = root;
  for (const { name, span, node, via } of steps) {
    const value = via === 'get' || !name ? undefined : valueIn(node, context, pipeline);
    if (value === undefined) return [];
    if (describe(value).isUndefined) {
      const owner = valueIn(object, context, pipeline);
      const members = owner === undefined ? [] : membersOf(owner).map((member) => member.name);
      if (root.name === 'macros' && object === root && steps.length > 1 && mayBePlugin(name, members)) return [];
      const message = `${subject.template.text.slice(object.span.start, object.span.end)} has no '${name}'.`;
      return [misspelling('unknown-name', { name, ...at(subject, span) }, members, message)];
    }
    object = node;
  }
  return [];
}

function missingTemplates(subject: TemplateSubject): Diagnostic[] {
  const { pipeline, template } = subject;
  return referencesOf(template).templates.flatMap(({ path, span, optional }) => {
    if (path === undefined || optional) return [];
    const file = pipeline.fileNamed(path);
    if (insidePath(path) !== undefined && (pipeline.text(file) ?? pipeline.template(file)) !== undefined) return [];
    const files = loadableNames(pipeline);
    const place = at(subject, insideQuotes(span));
    const message = `There is no template '${path}'. A path starts at the pipeline's root or a folder of 'search_path', and stays inside it.`;
    const namesakes = (byBaseName(files).get(baseName(path)) ?? [])
      .filter((file) => `/${file}`.endsWith(`/${path.replace(/^(\.\.\/)+/, '')}`))
      .slice(0, MOST_FIXES);
    if (!namesakes.length) return [misspelling('missing-template', { name: path, ...place }, files, message)];
    return [
      diagnostic(
        'missing-template',
        place,
        message,
        namesakes.map((file) => replacement(`Use '${file}'`, place, file)),
      ),
    ];
  });
}

function guardsDate(facts: Facts): boolean {
  const paths = guardedIn(facts);
  return DATE_NAMES.some((name) => paths.has(name));
}

/** Once for a file, since the remedy is in the manifest. */
function datesOfManualRun(subject: TemplateSubject): Diagnostic[] {
  const { settings, lone } = subject.pipeline;
  const { schedule } = settings;
  if (lone || (schedule && !schedule.assets) || settings.airflow.major < 3) return [];
  const first = subject.facts.accesses.find(({ root }) => DATE_NAMES.includes(root.name))?.root;
  if (!first || subject.family.some(guardsDate)) return [];
  const message = schedule
    ? `On Airflow 3, a run that an asset starts has no logical date, which leaves '${first.name}' undefined. Use dag_run.run_after.`
    : `This DAG has no schedule, and on Airflow 3 a manual run may have no logical date, which leaves '${first.name}' undefined. ` +
      `Add a 'schedule' to ${MANIFEST}, or use dag_run.run_after.`;
  return [diagnostic('no-logical-date', at(subject, first.span), message)];
}
