import { sendsSql, type Task, tasksOfFile } from '../project';
import { databaseOf, secretMasker } from '../render';
import type { Hint } from './hints';
import type { Snapshot } from './snapshot';

/** On one line, what a task's SQL doesn't show of how it runs. Undefined for most. */
export function sessionNote({ pipeline, context }: Snapshot, task: Task): string | undefined {
  if (!sendsSql(task)) return undefined;
  const database = task.databaseTemplate && databaseOf(pipeline, task, context);
  const parts = [
    database && 'name' in database && `in the database ${database.name}`,
    task.settings.transaction && 'as one transaction',
  ].filter(Boolean);
  const sentences = [
    parts.length > 0 && `Runs ${parts.join(', ')}.`,
    database && 'error' in database && database.error.message,
  ];
  const note = sentences.filter(Boolean).join(' ');
  return note ? secretMasker(pipeline, context)(note).replace(/\s+/g, ' ') : undefined;
}

/** At the end of the header, or else of the first line, if the file's tasks agree. */
export function sessionHints(snapshot: Snapshot, file: string): Hint[] {
  const notes = new Set(tasksOfFile(snapshot.pipeline, file).map((task) => sessionNote(snapshot, task)));
  const [label] = notes;
  const template = label && notes.size === 1 ? snapshot.pipeline.template(file) : undefined;
  return label && template ? [{ offset: template.headerEnd || template.text.search(/[\r\n]|$/), label }] : [];
}
