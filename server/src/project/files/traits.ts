// All that the tasks and their tree get to see of most files. Typing in a file's SQL hardly ever changes it.

import { type Diagnostic, ifSame, query, same, untracked, weaklyMemoized } from '../../base';
import { type Layer, outlineOf } from '../../config';
import { isRunner } from '../../tsql';
import { queryHint } from '../models/select';
import { type Loads, loadsInText } from '../templates/loads';
import type { PipelineFiles } from './inputs';
import { discovers, encodingOf, readSource } from './source';
import { signsOf } from './tool-signs';

export interface FileTraits {
  /** The settings in its header. */
  layer?: Layer;
  /** What is wrong with it before it is read as a template. */
  problems: Diagnostic[];
  outline: FileOutline;
}

/** What decides which tasks there are, and which templates they have. Typing in a header hardly ever changes it. */
export interface FileOutline {
  header?: Layer;
  isReadable: boolean;
  isRunner: boolean;
  /** What it loads, if it is read as a template. */
  loads: Loads;
  /** The OPTION clause that it ends with, or ''. */
  hint: string;
  signs: ReturnType<typeof signsOf>;
}

/** Undefined if there is no such file. */
export const traitsOf = query((files: PipelineFiles, path: string): FileTraits | undefined => {
  const source = readSource(files, path);
  if (!source) return undefined;
  const { text, header, layer, problems } = source;
  const sql = text.slice(header.end);
  const outline: FileOutline = {
    header: layer && outlineOf(layer),
    isReadable: !source.unreadable,
    isRunner: isRunner(sql),
    loads: loadsInText(text, header.end),
    hint: queryHint(text, header.end)?.text ?? '',
    signs: signsOf(source),
  };
  return { layer, problems, outline };
}, ifSame);

/**
 * The same for a query that reads the traits of every file. It then depends on them as one, so that after a keystroke
 * it is found to hold by a look at the edited file, and not at thousands.
 */
export function traitsAmongAll(files: PipelineFiles, path: string): FileTraits | undefined {
  return lookUp(untilTraitsChange(files).table, files, path);
}

/** Likewise, and the query holds for as long as every outline does. */
export function outlineAmongAll(files: PipelineFiles, path: string): FileOutline | undefined {
  return lookUp(untilOutlinesChange(files).table, files, path)?.outline;
}

/** The traits that have been asked for, and how often any of them has changed. */
interface TraitsTable {
  known: Map<string, FileTraits | undefined>;
  /** What the manifest says of how every file is read. */
  reading?: string;
  changes: { traits: number; outlines: number };
}

const tableOf = weaklyMemoized(
  (_: PipelineFiles): TraitsTable => ({ known: new Map(), changes: { traits: 0, outlines: 0 } }),
);

function lookUp({ known }: TraitsTable, files: PipelineFiles, path: string): FileTraits | undefined {
  const found = known.get(path);
  if (found || known.has(path)) return found;
  const traits = untracked(() => traitsOf(files, path));
  known.set(path, traits);
  return traits;
}

/** Takes the reported files into the table. */
const changesOf = query((files: PipelineFiles): TraitsTable['changes'] => {
  void files.reported.count.value;
  const table = tableOf(files);
  const { known, changes } = table;
  const reading = `${encodingOf(files)} ${discovers(files)}`;
  if (table.reading !== reading) {
    table.reading = reading;
    known.clear();
    changes.traits++;
    changes.outlines++;
  }
  for (const path of files.reported.paths) {
    if (!known.has(path)) continue;
    const [earlier, fresh] = [known.get(path), untracked(() => traitsOf(files, path))];
    known.set(path, fresh);
    if (earlier !== fresh) changes.traits++;
    if (!same(earlier?.outline, fresh?.outline)) changes.outlines++;
  }
  files.reported.paths.clear();
  return { ...changes };
});

const untilChanged = (part: keyof TraitsTable['changes']) =>
  query((files: PipelineFiles) => ({ table: tableOf(files), count: changesOf(files)[part] }), ifSame);

const untilTraitsChange = untilChanged('traits');
const untilOutlinesChange = untilChanged('outlines');
