// The quick fix that makes one task wait for another.
import type { FileSpan, Fix, TextEdit } from '../../base';
import { MANIFEST, type TriggerRule } from '../../config';
import { type Pipeline, settingAt, settingEdits, type Task, taskEdits } from '../../project';

/** In the task's header if that keeps what it already waits for; in `flow` if not, or if tables give no edges. */
export function waitFix(pipeline: Pipeline, task: Task, source: string, rule?: TriggerRule): Fix[] {
  const ruleAt = settingAt(pipeline, task, 'trigger_rule');
  const hasHeader = task.declaration.file !== MANIFEST;
  const inHeader: Record<string, string> = {};
  const parts: TextEdit[][] = [];
  if (hasHeader && pipeline.settings.dataEdges && settingAt(pipeline, task, 'depends_on').file !== MANIFEST) {
    const written = pipeline.yaml(task.declaration.file)?.dataAt(['depends_on']) ?? [];
    inHeader.depends_on = `[${[written, source]
      .flat()
      .map((name) => quoted(String(name)))
      .join(', ')}]`;
  } else parts.push(flowEdits(pipeline, JSON.stringify(`${source} >> ${task.id}`)));
  if (rule && ruleAt !== task.declaration && isInEntry(pipeline, ruleAt)) parts.push([{ ...ruleAt, text: rule }]);
  else if (rule && hasHeader) inHeader.trigger_rule = rule;
  else if (rule) parts.push(taskEdits(pipeline, task, { trigger_rule: rule }));
  if (Object.keys(inHeader).length) parts.push(settingEdits(pipeline, task.declaration.file, inHeader));
  const title = `Make ${task.id} wait for ${source}${rule ? `, with '${rule}'` : ''}`;
  return parts.every(({ length }) => length) ? [{ title, edits: parts.flat() }] : [];
}

/** YAML would read some names as numbers or booleans. */
function quoted(name: string): string {
  return /^(?!(?:true|false|null)$)(?:\d+_)?[a-z_][\w.-]*$/i.test(name) ? name : JSON.stringify(name);
}

/** An entry of `tasks` wins over a header. */
function isInEntry(pipeline: Pipeline, { file, span }: FileSpan): boolean {
  const manifest = pipeline.yaml(MANIFEST);
  if (file !== MANIFEST || !manifest?.dataAt(['tasks'])) return false;
  const entries = manifest.valueAt(['tasks']).span;
  return entries.start <= span.start && span.end <= entries.end;
}

function flowEdits(pipeline: Pipeline, item: string): TextEdit[] {
  const manifest = pipeline.yaml(MANIFEST);
  const flow = manifest?.dataAt(['flow']);
  if (!manifest || !Array.isArray(flow) || !flow.length) {
    const items = typeof flow === 'string' ? [JSON.stringify(flow), item] : [item];
    return settingEdits(pipeline, MANIFEST, { flow: `[${items.join(', ')}]` });
  }
  const { text } = manifest;
  const { start } = manifest.valueAt(['flow']).span;
  const insertion = (at: number, inserted: string): TextEdit[] => [
    { file: MANIFEST, span: { start: at, end: at }, text: inserted },
  ];
  if (text[start] === '[') return insertion(start + 1, `${item}, `);
  const indent = /\r?\n[ \t]*$/.exec(text.slice(0, start))?.[0];
  return indent && text[start] === '-' ? insertion(start, `- ${item}${indent}`) : [];
}
