// The text that Airflow shows above a DAG.

import { compareText } from '../../base';
import { fillsTable, lineageOf } from '../../lineage';
import { discoveryOf, type Pipeline } from '../../project';

const MOST_TASKS_NAMED = 3;

/** The tables whose rows a task changes, itself or through a procedure. */
export function writtenTables(pipeline: Pipeline) {
  return lineageOf(pipeline)
    .objects.filter(({ kind = 'table' }) => kind === 'table')
    .map((object) => ({
      name: object.label,
      connId: object.connId,
      tasks: [...new Set(object.uses.filter((use) => fillsTable(pipeline, use)).map(({ task }) => task))],
    }))
    .filter((table) => table.tasks.length > 0)
    .sort((a, b) => compareText(a.connId, b.connId) || compareText(a.name, b.name));
}

/** The pipeline's own text, then the tables that it writes. */
export function dagDoc(pipeline: Pipeline, tables: ReturnType<typeof writtenTables>): string {
  const isOneConnection = new Set(tables.map(({ connId }) => connId)).size === 1;
  const items = tables.map(
    ({ name, connId, tasks }) => `- ${code(name)}${isOneConnection ? '' : ` on ${code(connId)}`}, by ${named(tasks)}\n`,
  );
  const unread = [...new Set(lineageOf(pipeline).unknowns.map(({ task }) => task))];
  const section = [
    items.join(''),
    unread.length > 0 ? `Not listed: tables whose names are built at run time, in ${named(unread)}.\n` : '',
  ].filter(Boolean);
  const own = discoveryOf(pipeline.files).doc ?? '';
  // Airflow takes a text that ends in `.md` for the path of a file.
  if (section.length === 0) return own.endsWith('.md') ? `${own}\n` : own;
  return [own.trim() && `${own.trimEnd()}\n`, '## Tables written\n', ...section].filter(Boolean).join('\n');
}

function named(tasks: string[]): string {
  const shown = tasks.slice(0, MOST_TASKS_NAMED).map(code).join(', ');
  return tasks.length > MOST_TASKS_NAMED ? `${shown} and ${tasks.length - MOST_TASKS_NAMED} more` : shown;
}

/** A Markdown code span, in which no character has a meaning. */
function code(text: string): string {
  const fence = '`'.repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)));
  const pad = fence.length > 1 ? ' ' : '';
  return fence + pad + text.replace(/[\r\n]+/g, ' ') + pad + fence;
}
