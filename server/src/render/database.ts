// The database that a task logs in to. The operators' `database_name` takes the same names; test/cases/databases.json holds both to it.
import { type Diagnostic, diagnostic } from '../base';
import { render } from '../jinja';
import type { Pipeline, Task } from '../project';
import { templateContext } from './context';
import { problemDiagnostic } from './problems';
import type { RunContext } from './run-context';

/** With no `name`, it is the connection's. */
export type TaskDatabase = { name: string | undefined } | { error: Diagnostic; unfaithful: boolean };

/** A semicolon could end a value in the connection string of an old FreeTDS, whatever is put around it. */
const NAME = /^[^;\p{Cc}]{1,128}$/u;

export function databaseOf(pipeline: Pipeline, task: Task, context: RunContext): TaskDatabase {
  const { databaseTemplate: template, settings } = task;
  if (!template) return { name: settings.database };
  const { sql: name, problems } = render(template.path, templateContext(pipeline, task, context), pipeline);
  const [problem] = problems;
  if (problem) {
    const found = problemDiagnostic(pipeline, problem);
    const error = { ...found, ...pipeline.locate(found), message: `The task's database is unknown. ${found.message}` };
    return { error, unfaithful: found.code === 'cannot-preview' };
  }
  const isMissing = !name.trim() || name === 'None';
  if (!isMissing && NAME.test(name)) return { name };
  const gives = isMissing ? 'no name' : 'text with a semicolon, a control character or over 128 characters';
  const message = `The template of 'database' gives ${gives}, so there is no database to run in.`;
  return { error: diagnostic('invalid-value', template.at, message), unfaithful: false };
}

/** Its name, or else its template. */
export function shownDatabase(pipeline: Pipeline, task: Task, context: RunContext): string | undefined {
  const found = databaseOf(pipeline, task, context);
  return 'name' in found ? found.name : task.settings.database;
}
