// A template's SQL as it is now, bound against what is known of the other files. Every feature shares one binding of it.
import { recentQuery } from '../../base';
import { bindOptionsOf, boundRenderings, type Lookups, schemaOf } from '../../columns';
import type { MappedSql } from '../../jinja';
import { factsOf, type Pipeline, type Task } from '../../project';
import { type Binding, bind, type ParsedScript, parsed } from '../../tsql';
import { touches } from '../cursor';
import { type FileOffset, type Snapshot, tasksUsing } from '../snapshot';
import { sqlOf } from '../sql-text';
import { cursorsIn } from './cursor';

export interface Bound {
  task: Task;
  rendering: MappedSql;
  script: ParsedScript;
  binding: Binding;
}

/** A longer file is a data dump, whose every name would be recorded again at each keystroke. */
const LONGEST_BOUND = 2_000_000;

export function lookupsOf({ pipeline, known }: Snapshot): Lookups {
  return known?.schema ?? schemaOf(pipeline);
}

export function isBindable(pipeline: Pipeline, file: string): boolean {
  return (pipeline.template(file)?.text.length ?? Infinity) <= LONGEST_BOUND;
}

/** Every Jinja branch of the tasks that a template is part of. */
export function boundFile(snapshot: Snapshot, file: string, tasks = tasksUsing(snapshot.pipeline, file)): Bound[] {
  const { pipeline } = snapshot;
  if (!isBindable(pipeline, file)) return [];
  return tasks.flatMap((task) => boundRenderings(pipeline, task, lookupsOf(snapshot)).map((one) => ({ ...one, task })));
}

/** The renderings that hold a place. What none holds, such as the body of a macro, is bound as it is written. */
export function boundAt(snapshot: Snapshot, at: FileOffset): (Bound & { offset: number })[] {
  const found = cursorsIn(boundFile(snapshot, at.file), at);
  const written = found.length ? undefined : asWritten(snapshot.pipeline, at);
  return written
    ? [{ ...bound(snapshot, tasksUsing(snapshot.pipeline, at.file)[0], written), offset: at.offset }]
    : found;
}

export function bound(snapshot: Snapshot, task: Task, rendering: MappedSql): Bound {
  const script = parsed(rendering);
  return { task, rendering, script, binding: bind(script, bindOptionsOf(task, lookupsOf(snapshot))) };
}

/** A template with blanks for its tags, if the place is in its SQL. */
export function asWritten(pipeline: Pipeline, { file, offset }: FileOffset): MappedSql | undefined {
  const template = isBindable(pipeline, file) ? pipeline.template(file) : undefined;
  const isInSql =
    template && factsOf(template).nodes.some(({ kind, span }) => kind === 'text' && touches(span, offset));
  return isInSql ? blanked(pipeline, file) : undefined;
}

const blanked = recentQuery((pipeline: Pipeline, file: string): MappedSql => {
  const sql = sqlOf(pipeline, file) ?? '';
  const span = { start: 0, end: sql.length };
  return { sql, pieces: [{ file, span, output: span, verbatim: true }] };
});
