// What the manifest says of groups, labels, setups and teardowns, and that Airflow would refuse or ignore.

import { type Diagnostic, diagnostic } from '../../base';
import { edgeLabels, isInherited, mergedKeys } from '../../config';
import { graphOf } from '../../graph';
import { idNamed, manifestOf, type Pipeline, settingAt, type Task, taskTreeOf } from '../../project';
import type { Check } from '../check';

export const shape: Check = {
  pipeline: (pipeline) => [
    ...emptyGroups(pipeline),
    ...idleLabels(pipeline),
    ...[...pipeline.tasks.values()].flatMap((task) => (task.settings.role ? roleProblems(pipeline, task) : [])),
  ],
};

function emptyGroups({ files, groups }: Pipeline): Diagnostic[] {
  const { keys, yaml } = manifestOf(files);
  return Object.keys(keys.groups ?? {})
    .filter((id) => !groups.has(id))
    .map((id) => {
      const how = keys.groups?.[id]?.prefix === false ? `says 'group: ${id}'` : `has an id that starts with '${id}.'`;
      return diagnostic('ignored-setting', yaml.keyAt(['groups', id]), `No task ${how}, so this group is left out.`);
    });
}

/** A label between groups is Airflow's to draw wherever their tasks meet. */
function idleLabels(pipeline: Pipeline): Diagnostic[] {
  const { tasks, files } = pipeline;
  return edgeLabels(manifestOf(files).yaml, []).flatMap(({ from, to }) => {
    const [source, target] = [idNamed(pipeline, from.name), idNamed(pipeline, to.name)];
    const into = graphOf(pipeline).incoming().get(target) ?? [];
    if (!tasks.has(source) || !tasks.has(target) || into.some((link) => link.from.tasks.includes(source))) return [];
    return diagnostic(
      'ignored-setting',
      to,
      `There is no edge from ${source} to ${target} to label. Add it to 'flow'.`,
    );
  });
}

function roleProblems(pipeline: Pipeline, task: Task): Diagnostic[] {
  const { id, settings } = task;
  const layers = taskTreeOf(pipeline.files).byId.get(id)?.layers ?? [];
  const own = layers.filter((layer) => !isInherited(layer));
  const rule = mergedKeys(own).trigger_rule ?? settings.triggerRule;
  const refuse = (key: 'setup' | 'teardown', message: string) => [
    diagnostic('invalid-value', { ...settingAt(pipeline, task, key), task: id }, message),
  ];
  if (settings.role === 'teardown') {
    if (mergedKeys(layers).setup) return refuse('setup', 'A task is a setup or a teardown, not both.');
    return rule === settings.triggerRule
      ? []
      : refuse('teardown', "A teardown has a rule of its own. Remove 'trigger_rule'.");
  }
  const next = (graphOf(pipeline).outgoing().get(id) ?? []).flatMap(({ to }) => to.tasks);
  const ruled = next.find((other) => {
    const { role, triggerRule } = pipeline.tasks.get(other)?.settings ?? {};
    return role !== 'teardown' && triggerRule !== 'all_success';
  });
  return ruled
    ? refuse('setup', `Airflow takes only 'all_success' directly after a setup, and ${ruled} has another rule.`)
    : [];
}
