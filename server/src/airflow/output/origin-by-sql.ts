// An index that 0.1.0 wrote with `--out` names no pipeline, so only the SQL tells whose DAG it is.
import fs from 'node:fs';
import path from 'node:path';
import type { Pipeline } from '../../project';
import { scriptsOf, templateFolderOf } from '../dag/scripts';
import { hash } from './output-index';

const OBJECT =
  /\b(?:from|join|into|insert|update|delete|merge|table|view|proc|procedure|function|exec|execute)\s+(?!(?:from|into)\b)(?:if\s+exists\s+)?([\p{L}\p{N}_.[\]"]+)/giu;

/**
 * Whether most tasks of the DAG in the folder are this pipeline's, be they edited a little. `hashes` are those of the
 * DAG's own files. Tasks that were only added, or only removed, count for nothing.
 */
export function hasMostTasksOf(
  pipeline: Pipeline,
  folder: string,
  dagId: string,
  hashes: Map<string, string>,
): boolean {
  const read = (file: string): string | undefined => {
    const isThere = hashes.has(file) && fs.statSync(path.join(folder, file), { throwIfNoEntry: false })?.isFile();
    return isThere ? fs.readFileSync(path.join(folder, file), 'utf8') : undefined;
  };
  const dag = read([...hashes.keys()].find((file) => !file.includes('/')) ?? '');
  if (dag === undefined) return true;
  const isInline = [...hashes.keys()].every((file) => !file.includes('/'));
  const dagWords = wordsOf(dag);
  const sums = new Set(hashes.values());
  const { texts } = scriptsOf(pipeline, false);

  const tasks = [...pipeline.tasks.values()];
  const withSql = tasks.filter(({ templatePath }) => texts.has(templatePath));
  const votes = (withSql.length > 0 ? withSql : tasks).map(({ id, templatePath }) => {
    const sql = texts.get(templatePath);
    const isNamed = dagWords.includes(wordsOf(id.slice(id.lastIndexOf('.') + 1)));
    if (sql === undefined) return Number(isNamed);
    if (sums.has(hash(Buffer.from(sql)))) return 1;
    if (isInline) return isNamed ? likeness(sql, dagWords) : 0;
    const old = read(`${templateFolderOf(dagId)}/${templatePath}`);
    return old === undefined ? 0 : Math.max(likeness(sql, wordsOf(old)), likeness(old, wordsOf(sql)));
  });
  const oldCount = dag.match(/\btask_id=/g)?.length ?? votes.length;
  return votes.reduce((sum, vote) => sum + vote, 0) > Math.min(oldCount, votes.length) / 2;
}

/** Of two tasks of one name: 1 if they work on the same tables or have the same lines, 0 if on others, and half in doubt. */
function likeness(sql: string, otherWords: string): number {
  const isMostlyThere = (parts: string[]): boolean => {
    const distinct = [...new Set(parts.map(wordsOf))].filter((words) => words.trim());
    return distinct.filter((words) => otherWords.includes(words)).length > distinct.length / 2;
  };
  const objects = [...sql.matchAll(OBJECT)].map(([, name = '']) => name);
  if (objects.length > 0) return Number(isMostlyThere(objects));
  return isMostlyThere(sql.split('\n')) ? 1 : 0.5;
}

/** With a space on each side of each, and blind to the quoting of SQL and Python. */
function wordsOf(text: string): string {
  return ` ${text.toLowerCase()} `.replace(/[^\p{L}\p{N}_]+/gu, ' ');
}
