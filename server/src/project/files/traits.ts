// All that the task tree gets to see of most files. Typing in a file's SQL hardly ever changes it.

import { untracked } from '@preact/signals-core';
import { type Diagnostic, ifSame, query } from '../../base';
import type { Layer } from '../../config';
import { isRunner } from '../../tsql';
import { queryHint } from '../models/select';
import { LOADING_TAG, type Loads, loadsIn, NO_LOADS } from '../templates/loads';
import type { PipelineFiles } from './inputs';
import { encodingOf, readSource } from './source';
import { signsOf } from './tool-signs';

export interface FileTraits {
  /** The settings in its header. */
  layer?: Layer;
  /** What is wrong with it before it is read as a template. */
  problems: Diagnostic[];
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
  return {
    layer,
    problems,
    isReadable: !source.unreadable,
    isRunner: isRunner(sql),
    loads: sql.includes('{') && LOADING_TAG.test(sql) ? loadsIn(source.template(false, false)) : NO_LOADS,
    hint: queryHint(text, header.end)?.text ?? '',
    signs: signsOf(source),
  };
}, ifSame);

/**
 * The same for a query that reads the traits of every file. It then depends on them as one, so that after a keystroke
 * it is found to hold by a look at the edited file, and not at thousands.
 */
export function traitsAmongAll(files: PipelineFiles, path: string): FileTraits | undefined {
  const { known } = traitsTable(files);
  if (!known.has(path))
    known.set(
      path,
      untracked(() => traitsOf(files, path)),
    );
  return known.get(path);
}

const traitsTable = query(
  (files: PipelineFiles) => {
    void files.reported.count.value;
    const reported = [...files.reported.paths];
    files.reported.paths.clear();
    return { files, reported, encoding: encodingOf(files), known: new Map<string, FileTraits | undefined>() };
  },
  (earlier, fresh) => {
    const holds = (path: string): boolean =>
      !earlier.known.has(path) || earlier.known.get(path) === untracked(() => traitsOf(fresh.files, path));
    return earlier.encoding === fresh.encoding && fresh.reported.every(holds) ? earlier : fresh;
  },
);
