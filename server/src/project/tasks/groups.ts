// The groups that the manifest declares, and the entries of `tasks` that are in them.
import { type Diagnostic, diagnostic, misspelling } from '../../base';
import { type KeyPath, type Manifest, valueProblems } from '../../config';
import type { Findings } from './findings';
import type { Folder } from './folders';

/** A task or a group in its folder. */
export interface Home {
  folder: Folder;
  name: string;
}

/** What the generator and the keys of a group give its TaskGroup. */
const OWN_ARGUMENTS = new Map([
  ['prefix_group_id', "Write 'prefix' instead, outside 'group_args'."],
  ['tooltip', "Write 'tooltip' outside 'group_args'."],
  ['default_args', "Write task keys and 'args' beside 'group_args' instead, so that local runs see them too."],
  ...['group_id', 'parent_group', 'dag', 'add_suffix_on_collision'].map(
    (name) => [name, `The generator sets '${name}'. Remove it from 'group_args'.`] as const,
  ),
]);

/** Gives the home of an entry of `tasks`, or undefined if it says nothing of groups. */
export function declareGroups(
  { keys, yaml }: Manifest,
  root: Folder,
  { diagnostics, mentions }: Findings,
): (entry: string) => Home | undefined {
  const declared = new Map(Object.entries(keys.groups ?? {}));
  const folders = new Map<string, Folder | undefined>();
  const refuse = (path: KeyPath, message: string): undefined =>
    void diagnostics.push(diagnostic('invalid-value', yaml.keyAt(path), message));
  const prefixOf = (id: string): string => (declared.get(id)?.prefix === false ? '' : `${id}.`);

  const homeOf = (path: ['groups' | 'tasks', string], group: string | false | undefined): Home | undefined => {
    const [, id] = path;
    if (group === false) return { folder: root, name: id };
    const parent = group ?? enclosingIds(id).find((one) => declared.has(one) && prefixOf(one));
    if (parent === undefined) return undefined;
    const mention = { name: parent, ...yaml.valueAt([...path, 'group']) };
    if (!declared.has(parent)) {
      diagnostics.push(misspelling('invalid-value', mention, declared.keys(), `'groups' has no '${parent}'.`));
      return undefined;
    }
    if (group) mentions.push({ ...mention, group: parent });
    const [folder, prefix] = [folderOf(parent), prefixOf(parent)];
    if (!folder) return refuse(path, `'${id}' can't be in '${parent}', which is in it.`);
    if (id.startsWith(prefix) && id !== prefix) return { folder, name: id.slice(prefix.length) };
    return refuse(path, `In '${parent}', its id is '${prefix}${id}'. Name it so, or give the group 'prefix: false'.`);
  };

  /** Undefined while its own parent is looked for. */
  const folderOf = (id: string): Folder | undefined => {
    if (folders.has(id)) return folders.get(id);
    folders.set(id, undefined);
    const path: ['groups', string] = ['groups', id];
    const { group: written, prefix = true, tooltip } = declared.get(id) ?? {};
    const { folder: parent, name } = homeOf(path, written) ?? { folder: root, name: id };
    if (!/^[\p{L}\p{N}_-]+$/u.test(name)) {
      const advice = name.includes('.') ? ' For a group inside another, declare that one too.' : '';
      refuse(path, `A group's own name has only letters, digits, _ and -.${advice}`);
    }
    const args = yaml.dataAt([...path, 'group_args']);
    diagnostics.push(...argumentProblems(yaml, [...path, 'group_args']));
    const group = { id, name, parent: parent.owner?.id, tooltip, prefix, args: args instanceof Map ? args : undefined };
    const folder: Folder = {
      ...{ path: `groups:${id}`, parent, depth: parent.depth + 1, name, group, owner: group },
      ...{ declaration: yaml.keyAt(path), ordered: false, entries: [], tasks: [] },
    };
    folders.set(id, folder);
    return folder;
  };

  for (const id of declared.keys()) folderOf(id);
  return (entry) => homeOf(['tasks', entry], keys.tasks?.[entry]?.group);
}

/** `a.b.c` gives `a.b` and `a`. */
function enclosingIds(id: string): string[] {
  return [...id.matchAll(/\.(?=.)/g)].map(({ index }) => id.slice(0, index)).reverse();
}

function argumentProblems(yaml: Manifest['yaml'], path: KeyPath): Diagnostic[] {
  const args = yaml.dataAt(path);
  return [...(args instanceof Map ? args.keys() : [])].flatMap((name) => {
    const why = OWN_ARGUMENTS.get(name);
    return why
      ? diagnostic('invalid-value', yaml.keyAt([...path, name]), why)
      : valueProblems(yaml, [...path, name], 'dag');
  });
}
