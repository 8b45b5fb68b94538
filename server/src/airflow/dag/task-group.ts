// What differs when a pipeline is written as a function that adds a task group to another DAG.
import { listed } from '../../base';
import { type Group, manifestOf, type Pipeline, type Task } from '../../project';
import { Refused } from '../refusal';
import { call, type Entries, flat, optionalDict, string } from './python';
import { type Scripts, templateFolderOf } from './scripts';
import { identifier } from './variables';

type Call = { operator: string; keywords: Entries };

/** The arguments of DAG that bear on what a template gives. */
export const TEMPLATING = `params user_defined_macros user_defined_filters jinja_environment_kwargs template_undefined
  render_template_as_native_obj template_searchpath`.split(/\s+/);

/** The package, and its function. It is a folder so that an ignore file can keep Airflow from parsing it. */
export const groupModuleOf = (dagId: string): string => `${identifier(dagId)}_group`;

/** What the function's own lines call things, which no task's variable may hide. */
export const groupNames = ({ dagId }: Pipeline): string[] => ['arguments', 'group', 'group_id', groupModuleOf(dagId)];

/** Changes the calls of `tasks` and `groups` to fit, and gives what stands in the DAG's place. */
export function asTaskGroup(
  pipeline: Pipeline,
  scripts: Scripts,
  dag: Call,
  tasks: Map<Task, Call>,
  groups: Map<Group, Call>,
) {
  const { dagId } = pipeline;
  // Only our operators know the pipeline's ids and macros in another DAG.
  for (const [task, made] of tasks)
    if (task.operator && !made.operator.includes('extended('))
      made.operator = made.operator.replace(/[^()]+(?=\)*$)/, 'extended($&)');
  // Without its own prefix, a group would drop that of the caller's group too.
  for (const made of groups.values()) made.keywords = made.keywords.filter(([name]) => name !== 'prefix_group_id');
  const keywords: Entries = [
    // When and how a run starts is the other DAG's business.
    ...dag.keywords.filter(([name]) => ['dag_id', 'description', 'default_args', ...TEMPLATING].includes(name)),
    ['folder', scripts.inline ? undefined : `Path(__file__).parents[1] / ${string(templateFolderOf(dagId))}`],
    ['renamed', optionalDict(renamedTasks(pipeline))],
  ];
  const own = { operator: 'pipeline_group', keywords };
  const words = namesIn([own, ...tasks.values(), ...groups.values()]);
  return {
    name: groupModuleOf(dagId),
    defaultId: dagId.replaceAll('.', '_'),
    call: own,
    /** What only the DAG's other arguments need is not imported. */
    uses: (name: string): boolean => words.has(name),
  };
}

/** Names those whose loss would change when it runs, or who hears of it. */
export function unusedKeysWarning({ dagId, settings, files }: Pipeline): string | undefined {
  const { keys } = manifestOf(files);
  const unused = [
    ...(['schedule', 'catchup', 'max_active_runs'] as const).filter((key) => keys[key] !== undefined),
    ...[...settings.dagArgs.keys()].filter((name) => !TEMPLATING.includes(name)).map((name) => `dag_args.${name}`),
  ];
  if (unused.length === 0) return undefined;
  return `${dagId} is a task group, which has no ${listed(unused, 'or')}. Set that in the DAG that calls it.`;
}

export function requireGroup(source: string): void {
  if (source.includes('pipeline_group(')) return;
  throw new Refused(
    'Your DAG template writes no task group. Have it extend "sqldag/dag.py.j2", or copy the block `group` from that one.',
  );
}

function namesIn(calls: Call[]): Set<string> {
  const code = calls.map(({ operator, keywords }) => flat(call(operator, [], keywords))).join();
  const strings = /"""(?:\\.|[^\\])*?"""|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'/gs;
  return new Set(code.replace(strings, '').match(/(?<![\w.])[\p{L}\p{N}_]+(?![\w=])/gu));
}

/** The pipeline's ids that lack a group's prefix, by their ids with it. */
function renamedTasks({ tasks, groups }: Pipeline): Entries {
  const prefixOf = (id?: string): string => {
    const group = groups.get(id ?? '');
    return group ? `${prefixOf(group.parent)}${group.name}.` : '';
  };
  return [...tasks.values()].map(({ id, name, group }) => {
    const prefixed = prefixOf(group) + name;
    return [prefixed, prefixed === id ? undefined : string(id)];
  });
}
