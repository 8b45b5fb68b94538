// What can be told of a pipeline before any task's file is read.

import { type Diagnostic, diagnostic, ifSame, insidePath, isAbove, isWithin, query } from '../base';
import {
  type DagSettings,
  dagSettings,
  type Environment,
  environments,
  isRequired,
  MANIFEST,
  type Manifest,
  outputOf,
  type Param,
  readParams,
} from '../config';
import { type Exclusions, listingOf, listTaskFiles, listTemplateFiles } from './files/discover';
import { missedPatterns } from './files/exclude';
import { safeId } from './files/ids';
import type { PipelineFiles } from './files/inputs';
import type { Listing } from './files/listing';
import { searchPathOf, searchPathProblems } from './files/search-path';
import { manifestOf, readSource, type Source } from './files/source';

export interface Discovery {
  manifest: Manifest;
  settings: DagSettings;
  /** The text of `doc`, or of the file that it names. */
  doc?: string;
  params: Map<string, Param>;
  environments: Environment[];
  listing: Listing;
  /** Errors that leave every task's settings in doubt. */
  doubts: Diagnostic[];
  diagnostics: Diagnostic[];
}

/** An error in one of these top-level keys says nothing about how a single task runs, or is kept with that task. */
const HARMLESS_KEYS = new Set<unknown>(
  'description doc tags output form inline templates flow edge_labels allow warn unsettled folders groups tasks'.split(
    ' ',
  ),
);

export const dagIdOf = query((files: PipelineFiles) => manifestOf(files).keys.dag_id ?? safeId(files.options.name));

export const discoveryOf = query((files: PipelineFiles): Discovery => {
  const read = (path: string) => (files.options.onlyFile ? undefined : readSource(files, path));
  const manifest = manifestOf(files);
  const { yaml, problems } = manifest;
  const doubts = problems.filter(({ path }) => !HARMLESS_KEYS.has(path[0])).map((problem) => problem.diagnostic);
  const unreadable = read(MANIFEST)?.unreadable;
  if (unreadable) doubts.push(unreadable);
  const params = readParams(yaml, ['params'], doubts);
  const settings = dagSettings(manifest, doubts);
  const diagnostics = [...doubts, ...problems.map((problem) => problem.diagnostic)];
  const doc = readDoc(manifest, read, diagnostics);
  const listing = withoutSearchFolders(taskFilesOf(files), searchPathOf(files));
  diagnostics.push(...searchPathProblems(files));
  for (const found of [...listing.diagnostics, ...missedPatterns(manifest, taskFilesOf(files))])
    diagnostics.push(found);
  for (const param of settings.schedule ? params.values() : []) {
    if (!isRequired(param)) continue;
    const message = `'${param.name}' needs a default, since a scheduled run gives it no value.`;
    diagnostics.push(diagnostic('invalid-param', param.declaration, message));
  }
  return { manifest, settings, doc, params, environments: environments(manifest), listing, doubts, diagnostics };
});

function readDoc(
  { keys, yaml }: Manifest,
  read: (path: string) => Source | undefined,
  diagnostics: Diagnostic[],
): string | undefined {
  if (keys.doc?.includes('\n')) return keys.doc;
  const docPath = insidePath(keys.doc ?? 'README.md');
  const doc = docPath ? read(docPath) : undefined;
  if (keys.doc && !doc) {
    const message = `'doc' names a Markdown file inside the pipeline, and there is no file '${keys.doc}'.`;
    diagnostics.push(diagnostic('invalid-value', yaml.valueAt(['doc']), message));
  }
  if (doc?.unreadable) diagnostics.push(doc.unreadable);
  return doc?.text.replace(/\r\n?/g, '\n');
}

const taskFilesOf = query((files: PipelineFiles): Listing => {
  const { onlyFile, claimed } = files.options;
  const listing = onlyFile ? listingOf([onlyFile]) : listTaskFiles(files, exclusionsOf(files));
  return claimed ? { ...listing, sqlFiles: listing.sqlFiles.filter((file) => !claimed.has(file)) } : listing;
});

/** Their files are tasks only where the manifest names them. */
function withoutSearchFolders(listing: Listing, searchPath: string[]): Listing {
  const inner = searchPath.filter((folder) => !isAbove(folder));
  if (!inner.length) return listing;
  const isOwn = (path: string): boolean => !inner.some((folder) => isWithin(folder, path));
  return {
    ...listing,
    sqlFiles: listing.sqlFiles.filter(isOwn),
    projectFiles: listing.projectFiles.filter(isOwn),
    folders: new Set([...listing.folders].filter(isOwn)),
  };
}

const exclusionsOf = query((files: PipelineFiles): Exclusions => {
  const { keys } = manifestOf(files);
  return { output: outputOf(keys), exclude: keys.exclude ?? [] };
}, ifSame);

/** Every file in the pipeline's folder that could be loaded as a template. */
export const loadableFilesOf = query(
  (files: PipelineFiles) => listTemplateFiles(files, exclusionsOf(files).output),
  ifSame,
);
