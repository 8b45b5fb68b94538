// What it takes to bring a DAG's output up to date, touching only files that an index of hashes shows to be ours.
import fs from 'node:fs';
import path from 'node:path';
import { isFolder, type Opened, openPipeline } from '../disk';
import { MANIFEST } from '../pipeline';
import { OPERATOR_FILE } from './files';
import {
  dagIdsIn,
  hash,
  hashOfFile,
  indexFileOf,
  indexText,
  type OutputIndex,
  readIndex,
  sourceOf,
} from './output-index';
import { Refused } from './refusal';
import { templateFolderOf } from './scripts';

/** Paths are from the output folder, with forward slashes. */
export interface Changes {
  written: string[];
  removed: string[];
}

export interface Plan {
  folder: string;
  dagFile: string;
  changes: Changes;
  /** By path, in the order in which they go in. */
  texts: Map<string, string>;
  /** Why each file that isn't ours would be lost. */
  losses: string[];
}

/** `claimed` are the indexes that this call writes, as absolute paths. */
export function planOutput(
  { root, pipeline }: Opened,
  folder: string,
  dagFile: string,
  files: Map<string, string>,
  claimed: Set<string>,
): Plan {
  const { dagId, settings } = pipeline;
  const indexFile = indexFileOf(dagId);
  const index = readIndex(folder, dagId);
  const others = new Map(dagIdsIn(folder).map((id) => [id, readIndex(folder, id)]));
  others.delete(dagId);
  const isHome = path.relative(folder, path.resolve(root, settings.output)) === '';
  const source = isHome ? sourceOf(root, folder) : undefined;
  refuseNamesake(folder, dagId, root, index);

  // Left in place, a DAG of the pipeline's former id would run it a second time.
  const former = [...others].filter(
    ([id, other]) =>
      source !== undefined && other.source === source && !claimed.has(path.join(folder, indexFileOf(id))),
  );
  const recorded = new Map([[dagId, index] as const, ...former].flatMap(([id, { hashes }]) => ownEntries(id, hashes)));
  const obsolete = [...recorded.keys()].filter((file) => !files.has(file));
  const blocked = obstacles(folder, [...files.keys(), ...obsolete, indexFile]);
  if (blocked.length > 0) throw new Refused(`Can't write to ${folder}:`, blocked);

  const found = new Map([...files.keys(), ...obsolete].map((file) => [file, hashOfFile(path.join(folder, file))]));
  const removed = obsolete.filter((file) => found.get(file));
  // Where case is ignored, removing `A.sql` also removes `a.sql`.
  const lost = new Set(removed.map((file) => file.toLowerCase()));
  const hashes = new Map([...files].map(([file, text]) => [file, hash(Buffer.from(text))]));
  const written = [...files.keys()].filter(
    (file) => found.get(file) !== hashes.get(file) || lost.has(file.toLowerCase()),
  );

  const ours = new Set([...recorded].map(([file, sum]) => `${sum} ${file.toLowerCase()}`));
  // The DAGs of one folder share the operators, so whichever was generated last has the hash.
  for (const one of [index, ...others.values()]) ours.add(`${one.hashes.get(OPERATOR_FILE)} ${OPERATOR_FILE}`);
  const losses = [...written, ...removed]
    .filter((file) => found.get(file) && !ours.has(`${found.get(file)} ${file.toLowerCase()}`))
    .map((file) => {
      const isKnown = recorded.has(file) || index.hashes.has(file);
      return `${file} ${isKnown ? 'was edited after it was generated' : 'was not written by SQL DAG'}`;
    });

  // The DAG goes in after everything that it needs.
  const order = written.toSorted((a, b) => Number(a === dagFile) - Number(b === dagFile));
  const texts = new Map(order.map((file) => [file, files.get(file) as string]));
  const isIndexWrong = [...hashes].some(([file, sum]) => index.hashes.get(file) !== sum);
  if (isIndexWrong || index.hashes.size !== hashes.size || index.source !== source) {
    texts.set(indexFile, indexText({ source, hashes }));
  }
  // Otherwise it goes without saying.
  if (isIndexWrong && written.length === 0) written.push(indexFile);
  removed.push(...former.map(([id]) => indexFileOf(id)));
  return { folder, dagFile, changes: { written, removed }, texts, losses };
}

/** From the inside out. */
export function parentsOf(file: string): string[] {
  const parent = path.posix.dirname(file);
  return parent === '.' ? [] : [parent, ...parentsOf(parent)];
}

/** An index has no say outside its DAG's own names. */
function ownEntries(dagId: string, hashes: OutputIndex['hashes']): [file: string, hash: string][] {
  const isTemplate = (file: string) =>
    file.startsWith(`${templateFolderOf(dagId)}/`) && !/\\|\/\.{0,2}(\/|$)/.test(file);
  return [...hashes].filter(([file]) => isTemplate(file) || file.replace(/\.\w+$/, '') === dagId);
}

/** A pipeline that was moved, or has taken another id or output, has no claim. */
function refuseNamesake(folder: string, dagId: string, root: string, { source }: OutputIndex): void {
  const owner = path.resolve(folder, source ?? root);
  if (!isFolder(owner) || !fs.existsSync(path.join(owner, MANIFEST))) return;
  if (fs.realpathSync.native(owner) === fs.realpathSync.native(root)) return;
  const { pipeline } = openPipeline(owner);
  if (pipeline.dagId !== dagId || path.relative(folder, path.resolve(owner, pipeline.settings.output)) !== '') return;
  throw duplicateIds([`${dagId} in ${owner}, and ${dagId} in ${root}`]);
}

export function duplicateIds(clashes: string[]): Refused {
  return new Refused(`Nothing was generated, because of a duplicate dag_id. Set another in ${MANIFEST}:`, clashes);
}

/** Why files can't be put at these paths. A link to a folder could lead anywhere, so none is followed. */
function obstacles(folder: string, files: string[]): string[] {
  const entry = (name: string) => fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false });
  const outermostFirst = new Set(files.flatMap((file) => parentsOf(file).reverse()));
  const parent = [...outermostFirst].find((name) => entry(name)?.isDirectory() === false);
  if (parent) return [`${parent} is ${entry(parent)?.isSymbolicLink() ? 'a link' : 'a file'}, where a folder must go`];
  return files.filter((file) => entry(file)?.isDirectory()).map((file) => `${file} is a folder, where a file must go`);
}
