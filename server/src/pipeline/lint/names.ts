// Names that don't exist, in every branch.
import {
  contextNames,
  DATE_NAMES,
  describe,
  type Expression,
  GLOBALS,
  membersOf,
  type Node,
  references,
  VERSIONED_NAMES,
  valueIn,
} from '../../jinja';
import { closestName, diagnostic, misspelling, replacement } from '../diagnostic';
import type { Access, Facts, Step } from '../facts';
import { type Diagnostic, MANIFEST } from '../model';
import { unquoted } from '../templates';
import { lintReference } from './references';
import { at, type Subject } from './subject';

export const DICT_METHODS = new Set('clear copy get items keys pop popitem setdefault update values'.split(' '));
/** What follows these depends on the run, so only a render can judge it. */
const RUN_DATA = /^(params|conn|var\.(value|json)|dag_run\.conf|(dag|task)\.params)\b/;

export function lintNames(subject: Subject): Diagnostic[] {
  const { pipeline, facts, family } = subject;
  const given = [...contextNames(pipeline.settings.airflow), ...GLOBALS].map(({ name }) => name);
  const guarded = new Set(family.flatMap(guardedPaths));
  // An included file sees the variables of whatever includes it, and a parent those of its child.
  const inherited = new Set(
    family.flatMap((other) => (other === facts ? [] : other.scopes.bindings.map(({ name }) => name))),
  );
  const references = new Map(pipeline.taskReferences(subject.file).map((one) => [one.node.span.start, one]));
  const found = facts.accesses.flatMap((access): Diagnostic[] => {
    const { root, steps } = access;
    if (isInBrokenTag(subject, root)) return [];
    const reference = references.get(root.span.start);
    if (reference && (reference.object || !(guarded.has(root.name) || subject.params.has(root.name))))
      return lintReference(subject, reference);
    if (inherited.has(root.name) || (!given.includes(root.name) && guarded.has(root.name))) return [];
    if (!given.includes(root.name)) return [unknownName(subject, access, given)];
    if (root.name === 'params') return steps[0]?.name ? lintParam(subject, steps[0], guarded) : [];
    return guarded.has(access.path) ? [] : unknownMember(subject, access);
  });
  return [...found, ...missingTemplates(subject), ...datesOfManualRun(subject, guarded)];
}

/** Such a tag has its error, and its words may not be meant as names. */
function isInBrokenTag({ template, facts }: Subject, node: Node): boolean {
  let tag = node;
  for (let outer = facts.parents.get(tag); outer && tag.kind !== 'output'; outer = facts.parents.get(tag)) tag = outer;
  const { start, end } = tag.span;
  return tag.kind === 'output' && template.problems.some(({ span }) => start <= span.start && span.start < end);
}

/** The paths that a template tests for before it uses them. */
function guardedPaths({ accesses, parents }: Facts): string[] {
  return accesses.flatMap(({ node, path, steps }) => {
    const parent = parents.get(node);
    const isTested = parent?.kind === 'test' && /^(un)?defined$/.test(parent.name.name);
    const hasDefault = parent?.kind === 'filter' && /^d(efault)?$/.test(parent.name.name);
    if (((isTested || hasDefault) && parent.input === node) || steps.at(-1)?.via === 'get') return [path];
    return parent?.kind === 'compare' && parent.first.kind === 'string' ? [`${path}.${parent.first.value}`] : [];
  });
}

function unknownName(subject: Subject, { root }: Access, given: string[]): Diagnostic {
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
  const models = [...pipeline.tasks.values()].flatMap((task) => (task.model ? [task.name] : []));
  const visible = facts.scopes.visibleAt(span.start).map((binding) => binding.name);
  return misspelling('unknown-name', { name, ...place }, [...visible, ...given, ...models], `'${name}' is undefined.`);
}

function lintParam(subject: Subject, step: Step, guarded: Set<string>): Diagnostic[] {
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
  if (!guarded.has(`params.${name}`)) {
    const advice = `Declare it under 'params' in ${subject.pipeline.lone ? 'a header' : MANIFEST}.`;
    return [misspelling('unknown-param', { name, ...place }, params.keys(), message, advice)];
  }
  // An optional key of the run's conf is fine, unless it looks like a slip.
  return closestName(name, params.keys())
    ? [misspelling('param-near-miss', { name, ...place }, params.keys(), message)]
    : [];
}

function unknownMember(subject: Subject, { root, steps, path }: Access): Diagnostic[] {
  const { pipeline, context, types } = subject;
  if (types.has(root) || RUN_DATA.test(path)) return [];
  let object: Expression = root;
  for (const { name, span, node, via } of steps) {
    const value = via === 'get' || !name ? undefined : valueIn(node, context, pipeline);
    if (value === undefined) return [];
    if (describe(value).isUndefined) {
      const owner = valueIn(object, context, pipeline);
      const members = owner === undefined ? [] : membersOf(owner).map((member) => member.name);
      const message = `${subject.template.text.slice(object.span.start, object.span.end)} has no '${name}'.`;
      return [misspelling('unknown-name', { name, ...at(subject, span) }, members, message)];
    }
    object = node;
  }
  return [];
}

function missingTemplates(subject: Subject): Diagnostic[] {
  const { pipeline, template } = subject;
  return references(template).templates.flatMap(({ path, span, optional }) => {
    if (path === undefined || optional || (pipeline.text(path) ?? pipeline.template(path)) !== undefined) return [];
    const files = pipeline.loadableFiles();
    const place = at(subject, unquoted(span));
    const message = `There is no template '${path}'. A path starts at the pipeline's root, and stays inside it.`;
    const namesakes = files.filter((file) => `/${file}`.endsWith(`/${path.replace(/^(\.\.\/)+/, '')}`));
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

/** Once for a file, since the remedy is in the manifest. */
function datesOfManualRun(subject: Subject, guarded: Set<string>): Diagnostic[] {
  const { settings, lone } = subject.pipeline;
  if (lone || settings.schedule || settings.airflow.major < 3 || DATE_NAMES.some((name) => guarded.has(name)))
    return [];
  const first = subject.facts.accesses.find(({ root }) => DATE_NAMES.includes(root.name))?.root;
  if (!first) return [];
  const message =
    `This DAG has no schedule, and on Airflow 3 a manual run may have no logical date, which leaves '${first.name}' undefined. ` +
    `Add a 'schedule' to ${MANIFEST}, or use dag_run.run_after.`;
  return [diagnostic('no-logical-date', at(subject, first.span), message)];
}
