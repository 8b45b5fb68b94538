import { onlyRunsOthers } from '../tsql';
import { MANIFEST } from './model';
import { idIn } from './outline';
import { mergedKeys } from './settings';
import type { Candidate } from './tasks';
import { type Templates, templatePathOf } from './templates';

/** Leaves out disabled tasks, included files and sqlcmd's runner files, and can say so to whoever names one. */
export function chooseTasks(
  candidates: Candidate[],
  templates: Templates,
): { chosen: Candidate[]; whyMissing: (name: string) => string | undefined } {
  const includers = includersOf(candidates.map(templatePathOf), templates);
  const reasons = new Map<string, string>();
  const chosen = candidates.filter((candidate) => {
    const { name, folder, layers, declaration } = candidate;
    const includer = declaration.file === MANIFEST ? undefined : includers.get(declaration.file);
    const { enabled } = mergedKeys(layers);
    let why = enabled === false ? "it has 'enabled: false'" : includer && `${includer} loads it`;
    if (!why && isRunner(templates.sqlOf(templatePathOf(candidate)))) why = 'it only runs other files with :r';
    if (why)
      for (const alias of [name, idIn(folder, name)]) reasons.set(alias, `'${alias}' is not a task, since ${why}.`);
    return !why;
  });
  return { chosen, whyMissing: (name) => reasons.get(name) };
}

export function isRunner(sql: string): boolean {
  return /:r\b/i.test(sql) && /^[ \t]*:r\b/im.test(sql) && onlyRunsOthers(sql);
}

/** For each template that another loads, one that does. */
function includersOf(paths: string[], templates: Templates): Map<string | undefined, string> {
  const includers = new Map<string | undefined, string>();
  const loaders = paths.filter((path) => templates.loadedBy(path).length);
  if (!loaders.length) return includers;
  for (const path of templates.closure(paths)) {
    for (const loaded of templates.loadedBy(path)) if (loaded !== path) includers.set(loaded, path);
  }
  // Files that only include each other stay tasks, so that their recursion is reported.
  const reached = templates.closure(loaders.filter((path) => !includers.has(path)));
  for (const path of includers.keys()) if (!reached.has(path ?? '')) includers.delete(path);
  return includers;
}
