// Branches whose cases don't fit their param, and tasks that no choice lets run.

import { type Diagnostic, listed, memoized, reporter } from '../../base';
import { branchPastLimit, type Choice, choicesOf, graphOf, type Link, MOST_BRANCH_WORK } from '../../graph';
import { type Data, dataToJson } from '../../jinja';
import { type Pipeline, settingAt, settingFix, type Task } from '../../project';
import { paramsOf } from '../../render';
import type { Check } from '../check';

const { codes, diagnostic, misspelling } = reporter({
  'always-skipped': { severity: 'warning' },
  'branch-case': { severity: 'warning' },
});

export const branches: Check = { codes, pipeline: lintBranches };

const JOIN_RULE = 'none_failed_min_one_success';

function lintBranches(pipeline: Pipeline): Diagnostic[] {
  const pastLimit = branchPastLimit(graphOf(pipeline));
  if (pastLimit) return [tooManyCases(pipeline, pastLimit)];
  return [
    ...[...pipeline.tasks.values()].filter(({ branch }) => branch).flatMap((task) => caseProblems(pipeline, task)),
    ...choicesOf(graphOf(pipeline)).flatMap((choices) => alwaysSkipped(pipeline, choices)),
  ];
}

function tooManyCases(pipeline: Pipeline, branch: Task): Diagnostic {
  const message =
    `The cases of this pipeline's branches, times its ${pipeline.tasks.size.toLocaleString('en')} tasks, are more than ` +
    `${MOST_BRANCH_WORK.toLocaleString('en')}, so no branch is followed. Split the pipeline.`;
  return diagnostic('too-many-tasks', settingAt(pipeline, branch, 'branch'), message);
}

function caseProblems(pipeline: Pipeline, task: Task): Diagnostic[] {
  const { param: name, cases } = task.branch ?? {};
  const [mention] = task.paramMentions ?? [];
  if (name === undefined || !mention || !cases?.size || pipeline.lone) return [];
  const at = { ...mention, task: task.id };
  const params = paramsOf(pipeline, task);
  const param = params.get(name);
  if (!param) {
    return [
      misspelling('unknown-param', at, params.keys(), `No param is named '${name}'.`, "Declare it under 'params'."),
    ];
  }
  const isBoolean = (param.keywords.get('type') ?? typeof param.default) === 'boolean';
  const listing = param.keywords.get('enum') ?? (isBoolean ? [true, false] : undefined);
  const possible = Array.isArray(listing) ? listing.map(caseOf) : undefined;
  const expected = possible ?? (param.default === undefined ? [] : [caseOf(param.default)]);
  const quoted = (values: string[]): string =>
    listed(
      values.map((value) => `'${value}'`),
      'or',
    );
  const missing = expected.filter((value) => !cases.has(value));
  const needless = [...cases.keys()].filter((value) => possible && !possible.includes(value));
  return [
    missing.length && `${task.id} fails when '${name}' is ${quoted(missing)}. Add a case; with [] it runs nothing.`,
    needless.length && `'${name}' is never ${quoted(needless)}, only ${quoted(expected)}.`,
  ].flatMap((message) => (message ? [diagnostic('branch-case', at, message)] : []));
}

function caseOf(value: Data): string {
  return typeof value === 'string' ? value : dataToJson(value);
}

/** Only where it starts: what follows such a task is no news. */
function alwaysSkipped(pipeline: Pipeline, choices: Choice[]): Diagnostic[] {
  const [{ branch, skipped }] = choices as [Choice];
  const never = new Set([...skipped].filter((id) => choices.every((choice) => choice.skipped.has(id))));
  const incoming = graphOf(pipeline).incoming();
  const followsNever = memoized(({ from }: Link) => from.tasks.some((other) => never.has(other)));
  return [...never].flatMap((id) => {
    const task = pipeline.tasks.get(id);
    if (!task || incoming.get(id)?.some(followsNever)) return [];
    if (choices.every(({ refused }) => refused.has(id))) {
      const [reason] = incoming.get(id)?.find(({ from }) => from.tasks.includes(branch))?.reasons ?? [];
      const message =
        `${id} never runs: it comes straight after the branch ${branch} (${reason?.text}), ` +
        'which skips whatever its choice does not lead to. Name it in each case that should run it.';
      return [diagnostic('always-skipped', { ...task.declaration, task: id }, message)];
    }
    const message =
      `${id} never runs: whatever ${branch} chooses, a task before it is skipped, and it is ` +
      `${task.settings.triggerRule}. Give it 'trigger_rule: ${JOIN_RULE}'.`;
    const fixes = settingFix(pipeline, id, `Use ${JOIN_RULE}`, { trigger_rule: JOIN_RULE });
    return [diagnostic('always-skipped', { ...settingAt(pipeline, task, 'trigger_rule'), task: id }, message, fixes)];
  });
}
