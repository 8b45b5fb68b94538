// All that the graph, and the checks of the pipeline as a whole, get to see of one task's templates.

import { insideQuotes } from '../base';
import type { Mention } from '../config';
import { type Pipeline, referencesOf, type Task } from '../project';
import { reachableIn } from '../render';
import { type Scanned, scanTask } from './scan';

export interface Footprint {
  scanned: Scanned;
  /** The text of each of its silent CATCH blocks, which decides the fix. */
  catches: (string | undefined)[];
  /** The tasks whose XComs it pulls. */
  pulls: Mention[];
  /** The tasks whose tables it names. */
  tables: Mention[];
}

export function footprintOf(pipeline: Pipeline, task: Task): Footprint {
  const files = pipeline.lone ? [] : pipeline.loadedWith(task.scriptPath);
  const pulls: Mention[] = [];
  const tables: Mention[] = [];
  for (const file of files) {
    const template = pipeline.template(file);
    for (const { name, span } of template ? referencesOf(template).xcomTasks : [])
      pulls.push({ name, file, span: insideQuotes(span) });
    for (const { name, node, object } of pipeline.taskReferences(file))
      if (object) tables.push({ name, file, span: node.span });
  }
  const reached = (mentions: Mention[]): Mention[] =>
    mentions.length
      ? mentions.filter(reachableIn(files, pipeline.template)).map((one) => ({ ...one, ...pipeline.locate(one) }))
      : mentions;
  const scanned = scanTask(pipeline, task);
  const catches = scanned.silentCatches.map(({ file, span }) => pipeline.text(file)?.slice(span.start, span.end));
  return { scanned, catches, pulls: reached(pulls), tables: reached(tables) };
}
