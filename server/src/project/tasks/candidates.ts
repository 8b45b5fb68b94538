// What may be a task, and the layers of settings that each gets.

import {
  append,
  type Diagnostic,
  diagnostic,
  type FileSpan,
  insidePath,
  misspelling,
  parentOf,
  type Span,
  startOf,
} from '../../base';
import { isInherited, type Layer, layerAt, MANIFEST, type Manifest, whyNoSql } from '../../config';
import { safeId, taskNameOf } from '../files/ids';
import type { PipelineFiles } from '../files/inputs';
import type { Listing } from '../files/listing';
import { outlineAmongAll, traitsAmongAll } from '../files/traits';
import { noTaskFile, taskFileNamed } from './file-key';
import type { Findings } from './findings';
import { type Folder, folderFinder, idIn } from './folders';
import { declareGroups, type Home } from './groups';
import { type Resolver, resolver } from './resolver';

/** How many are gone through before a caller that is in no hurry can stop. */
export const TASKS_A_SLICE = 2000;

const NEEDS_WORK = "With 'discover: false', each task needs a 'file', 'sql' or an 'operator'.";

/** Something that is a task unless it is disabled or another file includes it. */
export interface Candidate {
  name: string;
  folder: Folder;
  /** A file, or the manifest entry that holds its SQL. */
  origin: { file: string } | { entry: string; sql: string };
  declaration: FileSpan;
  /** From the farthest to the nearest. That of a header is only its outline. */
  layers: Layer[];
  /** Set if it is a runner's own SQL, which `origin` holds. */
  section?: Section;
}

/** Undefined for a task that is written in the manifest. */
export function fileOf({ origin, section, declaration }: Candidate): string | undefined {
  return 'file' in origin ? origin.file : section && declaration.file;
}

/** The keys of its header and of its entry in `tasks`. */
function ownKeys({ layers }: Candidate): Layer['keys'] {
  return Object.assign({}, ...layers.flatMap((layer) => (isInherited(layer) ? [] : layer.keys)));
}

/** Its own settings say that it is a task, whatever its name or a runner's comment suggests. */
export function isKept(candidate: Candidate): boolean {
  const { enabled, trigger_rule } = ownKeys(candidate);
  return enabled === true || trigger_rule !== undefined || candidate.declaration.file === MANIFEST;
}

export function hasOwnKeys(files: PipelineFiles, candidate: Candidate): boolean {
  return Object.keys(ownKeys(withHeader(files, candidate))).length > 0;
}

/** With its header in place of the outline. Whoever asks then depends on every header. */
export function withHeader(files: PipelineFiles, candidate: Candidate): Candidate {
  const at = candidate.layers.findIndex(({ path }) => !path.length);
  const outline = candidate.layers[at];
  const header = outline && traitsAmongAll(files, outline.yaml.file)?.layer;
  return header ? { ...candidate, layers: candidate.layers.with(at, header) } : candidate;
}

export interface Candidates {
  root: Folder;
  candidates: Candidate[];
  fromFile(file: string): Candidate;
  /** Gives the tasks that runners add their entries of `tasks`, and reports the entries that name nothing. */
  applyOtherEntries(all: Candidate[]): void;
}

export function* findCandidates(
  manifest: Manifest,
  listing: Listing,
  files: PipelineFiles,
  findings: Findings,
): Generator<void, Candidates> {
  const { keys, yaml } = manifest;
  const { diagnostics } = findings;
  const layer = (...args: [path: string[], keys: Layer['keys']]): Layer => {
    const made = layerAt(manifest, ...args);
    for (const found of made.diagnostics) diagnostics.push(found);
    return made;
  };
  const { discover = true } = keys;
  const folderKeys = resolveFolderKeys(manifest, listing, diagnostics);
  const folderAt = folderFinder(manifest, folderKeys);
  const declaredHome = declareGroups(manifest, folderAt(''), findings);
  const homeOf = (entry: string): Home | undefined =>
    declaredHome(entry) ?? (discover ? undefined : { folder: folderAt(''), name: entry });
  const inherited = new Map<Folder | undefined, Layer[]>([[undefined, [layer(['defaults'], keys.defaults ?? {})]]]);
  const layersOf = (folder: Folder | undefined): Layer[] => {
    const known = inherited.get(folder);
    if (known || !folder) return known ?? [];
    const key = folderKeys.get(folder.path);
    const own = key === undefined ? [] : [layer(['folders', key], keys.folders?.[key] ?? {})];
    const id = folder.declaration && folder.group?.id;
    if (id) own.push(layer(['groups', id], keys.groups?.[id] ?? {}));
    inherited.set(folder, [...layersOf(folder.parent), ...own]);
    return layersOf(folder);
  };
  const folderOf = (file: string): Folder => {
    let path = discover ? parentOf(file) : '';
    while (path && !listing.folders.has(path)) path = parentOf(path);
    return folderAt(path);
  };
  const fromFile = (file: string, folder = folderOf(file)): Candidate => {
    const header = outlineAmongAll(files, file)?.header;
    const layers = header ? [...layersOf(folder), header] : layersOf(folder);
    return { name: taskNameOf(file), folder, origin: { file }, declaration: startOf(file), layers };
  };

  const byFile = new Map<string, Candidate[]>();
  const fileless: Candidate[] = [];
  const entries = Object.entries(keys.tasks ?? {}).map(([entry, entryKeys]) => {
    const path = ['tasks', entry];
    const home = homeOf(entry);
    const name = discover ? safeId(home?.name ?? entry) : (home?.name ?? entry);
    return { entry, path, ...entryKeys, name, home, own: layer(path, entryKeys), declaration: yaml.keyAt(path) };
  });
  const addFileless = ({ entry, name, home, sql = '', own, declaration }: (typeof entries)[number]): void => {
    const folder = home?.folder ?? folderAt('');
    fileless.push({ name, folder, origin: { entry, sql }, declaration, layers: [...layersOf(folder), own] });
  };
  for (const written of entries) {
    const { entry, name, home, path, file, sql, own, declaration } = written;
    if (!discover && !/^[\p{L}\p{N}_.-]+$/u.test(entry))
      diagnostics.push(diagnostic('invalid-value', declaration, "A task's id has only letters, digits, _, . and -."));
    if (file !== undefined && sql !== undefined) {
      diagnostics.push(diagnostic('invalid-value', declaration, "A task has a 'file' or 'sql', not both."));
    } else if (sql !== undefined) {
      addFileless(written);
    } else if (file !== undefined) {
      const found = taskFileNamed(files, file);
      if (found) {
        const base = fromFile(found, home?.folder);
        append(byFile, found, { ...base, name, declaration, layers: [...base.layers, own] });
      } else {
        diagnostics.push(noTaskFile(files, { name: file, ...yaml.valueAt([...path, 'file']) }, listing));
      }
    }
  }

  const candidates: Candidate[] = [];
  const discovered = discover ? listing.sqlFiles : [];
  for (const file of byFile.size ? new Set([...discovered, ...byFile.keys()]) : discovered) {
    if (candidates.length % TASKS_A_SLICE === 0) yield;
    for (const candidate of byFile.get(file) ?? [fromFile(file)]) candidates.push(candidate);
  }
  const namesOf = (among: Candidate[]) =>
    resolver(
      among.filter(({ declaration }) => declaration.file !== yaml.file),
      ({ folder, name }) => [idIn(folder, name), name],
      { noun: 'task file' },
    );
  const apply = ({ entry, own, declaration }: (typeof entries)[number], names: Resolver<Candidate>): void => {
    const mention = { name: entry, ...declaration };
    const target = names.resolve(mention, diagnostics);
    if (!target) return;
    if (yaml.dataAt([...own.path, 'group']) !== undefined) {
      const message =
        "A file's own task is in the group of its folder. To put it in another, give this entry a 'file'.";
      diagnostics.push(diagnostic('invalid-value', yaml.keyAt([...own.path, 'group']), message));
    }
    target.layers = [...target.layers, own];
    findings.mentions.push({ ...mention, task: idIn(target.folder, target.name) });
  };
  const ownTasks = namesOf(candidates);
  const others: typeof entries = [];
  for (const written of entries) {
    const { entry, file, sql, own } = written;
    if (file !== undefined || sql !== undefined) continue;
    // An import path that the schema has refused still shows what was meant.
    const needsNoFile = whyNoSql(own.keys) || yaml.dataAt([...own.path, 'operator']);
    if (ownTasks.matches(entry).length) apply(written, ownTasks);
    else if (needsNoFile) addFileless(written);
    else if (discover) others.push(written);
    else diagnostics.push(diagnostic('invalid-value', written.declaration, NEEDS_WORK));
  }
  const applyOtherEntries = (all: Candidate[]): void => {
    const names = others.length ? namesOf([...new Set([...candidates, ...all])]) : ownTasks;
    for (const written of others) apply(written, names);
  };
  return { root: folderAt(''), candidates: [...candidates, ...fileless], fromFile, applyOtherEntries };
}

/** The key of `folders` for each folder's path. */
function resolveFolderKeys({ keys, yaml }: Manifest, listing: Listing, diagnostics: Diagnostic[]): Map<string, string> {
  const found = new Map<string, string>();
  if (keys.discover === false && keys.folders) {
    const message = "With 'discover: false', folders give no groups or settings. Use 'groups'.";
    diagnostics.push(diagnostic('invalid-value', yaml.keyAt(['folders']), message));
    return found;
  }
  for (const key of Object.keys(keys.folders ?? {})) {
    const path = insidePath(key);
    if (path && listing.folders.has(path)) {
      found.set(path, key);
      continue;
    }
    const written = { name: key, ...yaml.keyAt(['folders', key]) };
    const advice = "Write its path from the pipeline's root, with any leading number.";
    diagnostics.push(
      misspelling('invalid-value', written, listing.folders, `There is no task folder '${key}'.`, advice),
    );
  }
  return found;
}

/** A runner's own SQL between two `:r` lines. */
export interface Section {
  name: string;
  span: Span;
  /** Without sqlcmd's commands, and with the values of its variables. */
  sql: string;
  /** Where each character of `sql` stands in the runner. */
  offsets: number[];
  /** The same for two sections that do the same work. */
  work: string;
}
