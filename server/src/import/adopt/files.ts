// Finds the files of a written DAG in the repository, and the `search_path` that gives each its old name.
import fs from 'node:fs';
import path from 'node:path';
import { listed, memoized } from '../../base';
import { boundaryOf, isFolder, pathFrom } from '../../disk';
import type { Value, WrittenDag, WrittenFile } from '../written';
import type { Subject } from './findings';
import { type Repository, relativePath } from './repository';

/** `name` loads it from the manifest. With none it is out of reach, and `text` is what Airflow loaded. */
export type FoundFile = { name: string } | { text: string };

export interface DagFiles {
  searchPath: string[];
  /** Undefined if neither Airflow nor the repository has it. */
  find(name: Value): FoundFile | undefined;
}

/** `wanted` are the names that SQL tasks give. `folder` is the manifest's. */
export function dagFiles(
  dag: WrittenDag,
  wanted: Value[],
  repository: Repository,
  folder: string,
  say: Subject,
): DagFiles {
  const { top } = boundaryOf(folder);
  const dagFolder = repository.dagFile && path.dirname(repository.dagFile);
  const shown = (file: string): string => relativePath(folder, file);
  const isReached = (file: string): boolean =>
    pathFrom(folder, file) !== undefined || !/(^|\/)\./.test(pathFrom(top, file) ?? '.');

  function locate({ name, path: written, text, masked }: WrittenFile): string | undefined {
    const expected = dagFolder ? [path.resolve(dagFolder, written)].filter(isFile).filter(isReached) : [];
    const isSame = (file: string): boolean =>
      !!masked || comparable(fs.readFileSync(file, 'utf8')) === comparable(text);
    if (expected.some(isSame)) return expected[0];
    const namesakes = repository.filesNamed(typeof name === 'string' ? name : path.basename(written)).filter(isFile);
    const [twin, ...others] = namesakes.filter(isSame).sort((a, b) => likeness(b, written) - likeness(a, written));
    if (twin && others[0] && likeness(twin, written) === likeness(others[0], written))
      say.note(`${listed([twin, ...others].map(shown))} have the same text, and the first is taken for ${written}.`);
    const changed = twin ? undefined : (expected[0] ?? (namesakes.length === 1 ? namesakes[0] : undefined));
    if (changed) say.leave(`${shown(changed)} has another text than Airflow loaded. See that it is the right file.`);
    return twin ?? changed;
  }

  function guess(name: string): string | undefined {
    const [only, ...others] = repository.filesNamed(name);
    if (!only || others.length) return undefined;
    say.leave(`Airflow can't find ${name} here, so it is taken to be ${shown(only)}. See that it is.`);
    return only;
  }

  const known = new Set(dag.files.map(({ name }) => keyOf(name)));
  const searched = ['', ...dag.searchPath.map((one) => one.path)];
  const rankOf = ({ name, path: written }: WrittenFile): number =>
    searched.findIndex((one) => one !== undefined && path.posix.join(one, String(name)) === written) >>> 0;
  const files = [
    ...dag.files
      .toSorted((a, b) => rankOf(a) - rankOf(b))
      .map((file) => ({ name: file.name, text: file.masked ? undefined : file.text, at: locate(file) })),
    ...[...new Set(wanted)].flatMap((name) =>
      typeof name === 'string' && !known.has(keyOf(name)) ? { name, text: undefined, at: guess(name) } : [],
    ),
  ].map((file) => ({ ...file, at: file.at && isReached(file.at) ? file.at : undefined }));

  // A computed include can load from a folder that no name has led to.
  const isComputed = dag.files.some(({ text }) =>
    /\{%[-+]?\s*(include|import|from)\s+(?!(["'])[^"']*\2\s*[-\w%])/.test(text),
  );
  const all =
    isComputed && dagFolder ? searched.flatMap((one) => (one === undefined ? [] : path.resolve(dagFolder, one))) : [];
  const used = files.flatMap(({ name, at }) => (at && typeof name === 'string' && rootOf(at, name)) || []);
  const roots = [...new Set([...all.filter((one) => isFolder(one) && isReached(one)), ...used])];
  const loadedAs = memoized((name: string) => [folder, ...roots].map((root) => path.join(root, name)).find(isFile));

  const named = new Set(wanted.map(keyOf));
  const found = new Map<string, FoundFile>();
  for (const { name, text, at } of files) {
    const keepsName = at !== undefined && typeof name === 'string' && loadedAs(name) === at;
    if (at) found.set(keyOf(name), { name: keepsName ? path.posix.join('.', name) : relativePath(folder, at) });
    else if (text !== undefined) found.set(keyOf(name), { text });
    if (at && !keepsName && typeof name === 'string' && !named.has(keyOf(name)))
      say.leave(`A template loads ${name}, which here is not ${shown(at)}. Adopt into another folder, or rename one.`);
  }
  const searchPath = roots.filter((root) => root !== folder).map((root) => relativePath(folder, root));
  return { searchPath: wanted.length || hasInlineLoads(dag) ? searchPath : [], find: (name) => found.get(keyOf(name)) };
}

const keyOf = (name: Value): string => JSON.stringify(name);

function hasInlineLoads({ tasks }: WrittenDag): boolean {
  return tasks.some(({ sql }) => /\{%.{0,20}\b(include|import|from|extends)\b/.test(JSON.stringify(sql ?? '')));
}

function rootOf(file: string, name: string): string | undefined {
  const ending = path.join(path.sep, name);
  return file.endsWith(ending) ? file.slice(0, -ending.length) : undefined;
}

/** How many steps two paths have in common at their ends. */
function likeness(file: string, written: string): number {
  const steps = file.split(path.sep).reverse();
  const first = written
    .split('/')
    .reverse()
    .findIndex((step, index) => step !== steps[index]);
  return first < 0 ? steps.length : first;
}

/** A checkout on Windows has other line endings than the container's. */
function comparable(text: string): string {
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

function isFile(file: string): boolean {
  return isFolder(path.dirname(file)) && !!fs.statSync(file, { throwIfNoEntry: false })?.isFile();
}
