// Asks the product's own loader about files that are not written yet, so that none of its rules is repeated here.
import { stringify } from 'yaml';
import { checkPipeline, loadPipeline } from '../analysis';
import { memoized } from '../base';
import { MANIFEST } from '../config';
import type { Pipeline } from '../project';

/** The texts of a folder's files, by name. */
export type Files = Map<string, string>;

const REFUSALS = new Set(['invalid-value', 'unknown-key', 'invalid-param']);

export function pipelineIn(files: Files): Pipeline {
  const list = () => [...files.keys()].map((name) => ({ name, isFolder: false }));
  return loadPipeline({ list, read: (path) => files.get(path) }, { name: 'imported' });
}

/** Why a manifest can't have these keys, if it can't. */
export const refusalOf = (keys: object): string | undefined => refusalOfText(stringify(keys));

/** Tasks that share a template ask the same questions. */
const refusalOfText = memoized(
  (text: string) =>
    checkPipeline(pipelineIn(new Map([[MANIFEST, text]]))).find(({ code }) => REFUSALS.has(code))?.message,
);
