// What the tasks report to OpenLineage. runtime/lineage.py reads it.
import { lineageReportOf } from '../../columns';
import { type Pipeline, sendsSql } from '../../project';

/** Following every column takes about as long again as all the rest of `generate`. */
const MOST_TASKS_WITH_COLUMNS = 200;

/** It goes among the templates, unless it would be empty. */
export function lineageFile(pipeline: Pipeline): [name: string, text: string][] {
  const text = lineageText(pipeline);
  return text ? [['_sqldag_lineage.jsonl', text]] : [];
}

/** A line of JSON for each task that has tables, so that a worker parses only its own. */
export function lineageText(pipeline: Pipeline): string {
  const { openLineage = pipeline.tasks.size > MOST_TASKS_WITH_COLUMNS ? 'tables' : 'columns' } = pipeline.settings;
  if (openLineage === 'none') return '';
  const lines = [...pipeline.tasks.values()].filter(sendsSql).map((task) => {
    const { inputs, outputs } = lineageReportOf(pipeline, task, openLineage === 'columns');
    return inputs.length || outputs.length ? `${JSON.stringify({ task: task.id, inputs, outputs })}\n` : '';
  });
  return lines.join('');
}
