// Keeps what refers to a file, folder or task right when that is renamed or moved.
import { baseName, type FileSpan, groupBy, insidePath, isAbove, isWithin, parentOf, type TextEdit } from '../base';
import { MANIFEST } from '../config';
import {
  groupNameOf,
  isGiven,
  loadableFiles,
  namesDefinedIn,
  type Pipeline,
  runnerEdits,
  searchPathOf,
  taskNameOf,
  taskTreeOf,
} from '../project';
import type { Renamings } from '../render';
import { inheritedBy, JINJA_WORDS } from './bindings';
import { KEPT, type Move, type Moved, movedBy, namesAfter, pathEdit, searchPathEdits, whyUnnamed } from './moved-paths';
import { NO_RENAMINGS } from './renamings';
import { allOccurrences } from './symbols';

/** The ways to write a task or folder. */
export interface Names {
  id: string;
  name: string;
}

export interface FollowedReferences {
  edits: TextEdit[];
  /** The references that can't be kept, which are left as they are. */
  lost: (FileSpan & { why: string })[];
  renamings: Renamings;
}

const DOTTED_NAME = /^[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}_][\p{L}\p{N}_]*)*$/u;

/** `entry` is a task or group of the manifest that gets a new name. */
export function followReferences(pipeline: Pipeline, moves: Move[], entry?: Names): FollowedReferences {
  const moved = movedBy(moves);
  const [before, after] = [naming(pipeline, (path) => path), naming(pipeline, moved, entry)];
  const bearers = groupBy(
    [...after].flatMap(([key, { id, name }]) => [id, name].map((word) => ({ key, word }))),
    ({ word }) => word,
  );
  const lost: FollowedReferences['lost'] = [];
  const renamed = namesAfter(pipeline, moves);
  const edits = allOccurrences(pipeline).flatMap((found): TextEdit[] => {
    const { kind, id, file, span } = found;
    const lose = (why: string): [] => {
      if (isAbove(file) || !isAbove(moved(file))) lost.push({ file, span, why });
      return [];
    };
    if (found.isSearched) {
      const name = renamed(found);
      if (name === undefined) return lose(whyUnnamed(pipeline, id, moved(id)));
      return name === KEPT ? [] : [pathEdit(pipeline, found, name)];
    }
    if (kind === 'file' && isAbove(moved(id))) return lose(`${id} would be outside the pipeline.`);
    if (kind === 'file') return moved(id) === id ? [] : [pathEdit(pipeline, found, moved(id))];
    const key = `${kind} ${id}`;
    const [old, next] = [before.get(key), after.get(key)];
    if (!old) return [];
    if (!next) return lose(`${id} would not be a ${kind === 'task' ? 'task' : 'folder of tasks'} any more.`);
    const written = pipeline.text(file)?.slice(span.start, span.end).normalize('NFC');
    const isShared = bearers.get(next.name)?.some((other) => other.key !== key);
    // An entry is named by its id, unless its file's folder gives the rest. Airflow knows only ids.
    const isBare = found.declares || (!isShared && (pipeline.settings.discover || old.name !== old.id));
    let text = isBare && (written === old.name || (found.declares && written !== old.id)) ? next.name : next.id;
    if (kind === 'folder' && written === id && !/[^\p{L}\p{N}_./-]/u.test(moved(id))) text = moved(id);
    const isUntouched =
      old.id === next.id &&
      (kind !== 'folder' || moved(id) === id) &&
      (written !== old.name || !isShared || old.name === old.id);
    if (text === written || isUntouched) return [];
    if (!found.isExpression) return [{ file, span, text }];
    const usable = [text, next.id, ...(isShared ? [] : [next.name])].find((one) => !whyUnwritable(pipeline, file, one));
    if (usable === undefined) return lose(`{{ ${text} }} can't name a task: ${whyUnwritable(pipeline, file, text)}.`);
    return usable === written ? [] : [{ file, span, text: usable }];
  });
  const changed = (kind: string): [string, string][] =>
    [...before].flatMap(([key, { id }]) => {
      const next = after.get(key)?.id ?? id;
      return key.startsWith(kind) && next !== id ? [[id, next]] : [];
    });
  for (const { script, file, span } of taskTreeOf(pipeline.files).runLines)
    if (isAbove(moved(script)) && !isAbove(moved(file)))
      lost.push({ file, span, why: `${script} would be outside the pipeline.` });
  const ofRunners = runnerEdits(pipeline, (path) => (isAbove(moved(path)) ? path : moved(path)));
  const renamings = { ...NO_RENAMINGS, tasks: changed('task '), groups: [...changed('folder '), ...changed('group ')] };
  return {
    edits: [...edits, ...exclusionEdits(pipeline, moved), ...searchPathEdits(pipeline, moved), ...ofRunners],
    lost,
    renamings,
  };
}

function whyUnwritable(pipeline: Pipeline, file: string, name: string): string | undefined {
  if (!DOTTED_NAME.test(name)) return 'a name in a template has only letters, digits and _, and starts with no digit';
  const [root = ''] = name.split('.');
  if (isGiven(root) || JINJA_WORDS.test(root)) return `'${root}' has a meaning of its own in a template`;
  const own = file === MANIFEST ? [] : namesDefinedIn(pipeline.template(file));
  const variables = [...own, ...inheritedBy(pipeline, file).map(({ binding }) => binding.name)];
  return variables.includes(root) ? `'${root}' is a variable there` : undefined;
}

/** Every task and folder under the key that it has now, with the names that it has once paths are `moved`. */
function naming(pipeline: Pipeline, moved: Moved, entry?: Names): Map<string, Names> {
  const settings = pipeline.yaml(MANIFEST)?.dataAt(['folders']);
  const plainFolders = [...(settings instanceof Map ? settings : [])].flatMap(([key, keys]) =>
    keys instanceof Map && keys.get('group') === false ? (insidePath(key) ?? []) : [],
  );
  const idIn = (folder: string, name: string, plain: string[]): string => {
    if (!folder) return name;
    return idIn(parentOf(folder), plain.includes(folder) ? name : `${groupNameOf(baseName(folder))}.${name}`, plain);
  };
  const plain = plainFolders.map(moved);
  const names = new Map<string, Names>();
  const searched = searchPathOf(pipeline.files)
    .map(moved)
    .filter((folder) => !isAbove(folder));
  // Disabled tasks too, since the manifest names them.
  const mayBeTask = (path: string): boolean => /\.sql$/i.test(path) && !/(^|\/)[_.]/.test(path);
  const { discover } = pipeline.settings;
  for (const file of (discover ? loadableFiles(pipeline) : []).filter(
    (path) => mayBeTask(path) && mayBeTask(moved(path)),
  )) {
    const name = taskNameOf(moved(file));
    const oldId = idIn(parentOf(file), taskNameOf(file), plainFolders);
    names.set(`task ${oldId}`, { name, id: idIn(parentOf(moved(file)), name, plain) });
    for (let folder = parentOf(file); folder && !names.has(`folder ${folder}`); folder = parentOf(folder)) {
      const [path, group] = [moved(folder), groupNameOf(baseName(moved(folder)))];
      const id = plain.includes(path) ? path : idIn(parentOf(path), group, plain);
      names.set(`folder ${folder}`, { name: group, id });
    }
  }
  const prefixOf = (id = ''): string => (pipeline.groups.get(id)?.prefix ? `${names.get(`group ${id}`)?.id}.` : '');
  for (const { id, name: current, parent, folder } of pipeline.groups.values()) {
    const name = entry?.id === id ? entry.name : current;
    if (folder === undefined) names.set(`group ${id}`, { name, id: prefixOf(parent) + name });
  }
  for (const { id, name: current, group, file = '', declaration } of pipeline.tasks.values()) {
    if (declaration.file !== MANIFEST) continue;
    const name = entry?.id === id ? entry.name : current;
    const isSearched = isAbove(moved(file)) || searched.some((one) => isWithin(one, moved(file)));
    const folder = isSearched ? '' : parentOf(moved(file)).replace(/(^|\/)_.*/, '');
    const isDeclared =
      !discover || names.has(`group ${group}`) || pipeline.yaml(MANIFEST)?.dataAt(['tasks', id, 'group']) === false;
    names.set(`task ${id}`, { name, id: isDeclared ? prefixOf(group) + name : idIn(folder, name, plain) });
  }
  return names;
}

function exclusionEdits(pipeline: Pipeline, moved: Moved): TextEdit[] {
  const yaml = pipeline.yaml(MANIFEST);
  const patterns = yaml?.dataAt(['exclude']);
  return [patterns ?? []].flat().flatMap((pattern, index) => {
    const path = insidePath(String(pattern)) ?? '';
    if (!yaml || moved(path) === path || isAbove(moved(path))) return [];
    return [pathEdit(pipeline, { ...yaml.valueAt(['exclude', index]), inYaml: true }, moved(path))];
  });
}
