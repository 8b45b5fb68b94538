// What the tasks report to OpenLineage. runtime/lineage.py reads it.
import { lineageReportOf } from '../../columns';
import { type Pipeline, sendsSql } from '../../project';

/** Among the templates. */
export const LINEAGE_FILE = '_sqldag_lineage.jsonl';

/** A line of JSON for each task that has tables, so that a worker parses only its own. */
export function lineageText(pipeline: Pipeline): string {
  if (!pipeline.settings.openLineage) return '';
  const lines = [...pipeline.tasks.values()].filter(sendsSql).map((task) => {
    const { inputs, outputs } = lineageReportOf(pipeline, task);
    return inputs.length || outputs.length ? `${JSON.stringify({ task: task.id, inputs, outputs })}\n` : '';
  });
  return lines.join('');
}
