// What a plan depends on in a file. While that stays the same, an edit leaves the plan as it is.

import { same, weaklyMemoized } from '../base';
import { mergedKeys, whyNoSql } from '../config';
import {
  holdsRunner,
  isWholeScript,
  loadsOf,
  namesDefinedIn,
  type ReadSource,
  sessionEffects,
  signsOf,
  type TaskTree,
  templatesOf,
} from '../project';

export function keepsPlan(plan: TaskTree, file: string, before: ReadSource, after: ReadSource): boolean {
  return !plan.discovery.wholeFiles.has(file) && same(shapeOf(plan, file, before), shapeOf(plan, file, after));
}

function shapeOf(plan: TaskTree, file: string, read: ReadSource): unknown {
  const source = read(file);
  if (!source) return undefined;
  const { text, header, problems } = source;
  const templates = templatesOf(plan.index, read);
  const [template, sql] = [templates.get(file), templates.sqlOf(file)];
  const loads = template ? loadsOf(template) : [];
  return {
    header: text.slice(0, header.end),
    problems,
    loads,
    wholeText: (holdsRunner(read, file) || plan.discovery.listing.projectFiles.includes(file)) && text,
    signs: signsOf(source),
    effects: plan.followed.has(file) && sessionEffects(source),
    isWholeScript: plan.loadedByDisabled.has(file) && isWholeScript(sql),
    // Such a task must have no SQL.
    sql: takingNoSql(plan).has(file) && sql,
    // These decide whether a name in another file stands for a task.
    extends: loads.length > 0 && template?.body.some(({ kind }) => kind === 'extends'),
    hides: namesDefinedIn(template).filter((name) => leadingNames(plan).has(name.normalize('NFC'))),
    // A fix that adds a header follows the file's line ends.
    crlf: text.includes('\r\n'),
  };
}

const takingNoSql = weaklyMemoized(
  ({ layers }: TaskTree) => new Set([...layers].flatMap(([task, own]) => (whyNoSql(mergedKeys(own)) ? task.file : []))),
);

/** What a reference to a task can start with. */
const leadingNames = weaklyMemoized(
  ({ placed }: TaskTree) => new Set(placed.flatMap(({ task: { id, name } }) => [id.split('.')[0], name.split('.')[0]])),
);
