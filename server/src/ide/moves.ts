// Keeps what refers to a file, folder or task right when that is renamed or moved.
import { MANIFEST, type Pipeline, type TextEdit } from '../pipeline';
import { baseName, groupNameOf, insidePath, parentOf, taskNameOf } from '../pipeline/names';
import { allOccurrences, type Occurrence } from './symbols';

/** Of a file or a folder, from the pipeline's root. */
export interface Move {
  from: string;
  to: string;
}

/** The ways to write a task or folder. */
interface Names {
  id: string;
  name: string;
}

/** `entry` is a task of the manifest that gets a new name. */
export function moveEdits(pipeline: Pipeline, moves: Move[], entry?: Names): TextEdit[] {
  const moved = (path: string): string => {
    const move = moves.find(({ from }) => path === from || path.startsWith(`${from}/`));
    return move ? move.to + path.slice(move.from.length) : path;
  };
  const [before, after] = [naming(pipeline, (path) => path), naming(pipeline, moved, entry)];
  const edits = allOccurrences(pipeline).flatMap((found): TextEdit[] => {
    const { kind, id, file, span } = found;
    if (kind === 'file') return moved(id) === id ? [] : [pathEdit(pipeline, found, moved(id))];
    const key = `${kind} ${id}`;
    const [old, next] = [before.get(key), after.get(key)];
    if (!old || !next) return [];
    const written = pipeline.text(file)?.slice(span.start, span.end).normalize('NFC');
    const isShared = [...after].some(
      ([otherKey, other]) => otherKey !== key && (other.name === next.name || other.id === next.name),
    );
    let text = found.declares || (written === old.name && !isShared) ? next.name : next.id;
    if (kind === 'folder' && written === id && !/[^\p{L}\p{N}_./-]/u.test(moved(id))) text = moved(id);
    const isUntouched =
      old.id === next.id &&
      (kind === 'task' || moved(id) === id) &&
      (written !== old.name || !isShared || old.name === old.id);
    return text === written || isUntouched ? [] : [{ file, span, text }];
  });
  return [...edits, ...exclusionEdits(pipeline, moved)];
}

/** Every task and folder under the key that it has now, with the names that it has once paths are `moved`. */
function naming(pipeline: Pipeline, moved: (path: string) => string, entry?: Names): Map<string, Names> {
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
  // Disabled tasks too, since the manifest names them.
  for (const file of pipeline.loadableFiles().filter((path) => !/(^|\/)_/.test(path))) {
    const name = taskNameOf(moved(file));
    names.set(`task ${idIn(parentOf(file), taskNameOf(file), plainFolders)}`, {
      name,
      id: idIn(parentOf(moved(file)), name, plain),
    });
    for (let folder = parentOf(file); folder && !names.has(`folder ${folder}`); folder = parentOf(folder)) {
      const [path, group] = [moved(folder), groupNameOf(baseName(moved(folder)))];
      names.set(`folder ${folder}`, {
        name: group,
        id: plain.includes(path) ? path : idIn(parentOf(path), group, plain),
      });
    }
  }
  for (const { id, name: current, file = '', declaration } of pipeline.tasks.values()) {
    if (declaration.file !== MANIFEST) continue;
    const name = entry?.id === id ? entry.name : current;
    const folder = parentOf(moved(file)).replace(/(^|\/)_.*/, '');
    names.set(`task ${id}`, { name, id: idIn(folder, name, plain) });
  }
  return names;
}

function exclusionEdits(pipeline: Pipeline, moved: (path: string) => string): TextEdit[] {
  const yaml = pipeline.yaml(MANIFEST);
  const patterns = yaml?.dataAt(['exclude']);
  return [patterns ?? []].flat().flatMap((pattern, index) => {
    const path = insidePath(String(pattern)) ?? '';
    if (!yaml || moved(path) === path) return [];
    return [pathEdit(pipeline, { ...yaml.valueAt(['exclude', index]), inYaml: true }, moved(path))];
  });
}

/** A file's name can hold anything, so it is escaped for the quotes that it stands in. */
function pathEdit(pipeline: Pipeline, { file, span, inYaml }: Omit<Occurrence, 'kind' | 'id'>, path: string): TextEdit {
  const quote = pipeline.text(file)?.[span.start - 1] ?? '';
  if (quote === '"' || (quote === "'" && !inYaml)) return { file, span, text: path.replaceAll(quote, `\\${quote}`) };
  if (quote === "'") return { file, span, text: path.replaceAll("'", "''") };
  return { file, span, text: /^[\p{L}\p{N}_][\p{L}\p{N}_./*-]*$/u.test(path) ? path : JSON.stringify(path) };
}
