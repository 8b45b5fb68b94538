// The files on which it depends whether a pipeline's output is stale.
import path from 'node:path';
import type { OutputPlaces } from '../../../server/src/lsp';
import { isInside, pathBetween, pathKey, pathWithin } from '../paths';
import { isReachedBy, outerPatterns } from '../task-files';

const IGNORED = /(^|\/)(\.git|node_modules|__pycache__)(\/|$)/;

/** The package that the DAGs of the output folder share. */
const operatorsBeside = (copies: string): string => path.join(path.dirname(copies), 'sqldag_airflow_v2');

/** Whether the generator may read this file. */
export function isSource({ root, templates, outer }: OutputPlaces, file: string): boolean {
  if (!isInside(root, file) && isReachedBy({ root, outer }, file)) return !IGNORED.test(pathBetween(root, file));
  return [root, templates ?? root].some((folder) => {
    const inside = pathWithin(folder, file);
    return inside !== undefined && !IGNORED.test(inside);
  });
}

/** A folder that is deleted or moved is one event, which stands for all that is in it. */
export function affectsOutput(places: OutputPlaces, changed: string): boolean {
  const { root, templates = root, copies } = places;
  const sharedFolders = [path.dirname(copies), operatorsBeside(copies)].map(pathKey);
  return (
    isSource(places, changed) ||
    [copies, places.module ?? copies].some((folder) => isInside(folder, changed)) ||
    (sharedFolders.includes(pathKey(path.dirname(changed))) && !IGNORED.test(path.basename(changed))) ||
    [templates, copies].some((folder) => isInside(changed, folder))
  );
}

/** Each folder, with the pattern that covers it. The output folder may be anyone's, so it isn't watched in depth. */
export function foldersToWatch({ root, outer, module, templates, copies }: OutputPlaces): [string, string][] {
  const folders: [string, string][] = [
    [root, '**'],
    ...outerPatterns({ root, outer }),
    [copies, '**'],
    [path.dirname(copies), '*'],
    ...(module === undefined ? [] : [[module, '*'] as [string, string]]),
    [operatorsBeside(copies), '*'],
  ];
  return templates === undefined ? folders : [...folders, [templates, '**']];
}
