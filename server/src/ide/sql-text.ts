import { walk } from '../jinja';
import { MANIFEST, type Pipeline } from '../pipeline';
import { type OutlineBatch, outline, UNKNOWN } from '../tsql';

/** A file's SQL at its own offsets, with every branch kept: blanks for its header and tags, UNKNOWN for what they print. */
export function sqlOf(pipeline: Pipeline, file: string): string | undefined {
  const template =
    file === MANIFEST || !/\.(sql|j2|jinja2?|tpl|inc)$/i.test(file) ? undefined : pipeline.template(file);
  if (!template) return undefined;
  const { text, headerEnd } = template;
  const blanked = (end: number, filler: string): string => text.slice(sql.length, end).replace(/[^\r\n]/g, filler);
  let sql = '';
  walk(template.body, ({ kind, span }) => {
    if ((kind !== 'text' && kind !== 'output') || span.start < Math.max(sql.length, headerEnd)) return;
    sql += blanked(span.start, ' ');
    sql += kind === 'text' ? text.slice(span.start, span.end) : blanked(span.end, UNKNOWN);
  });
  return sql + blanked(text.length, ' ');
}

/** The batches and statements of a file, with its tags as they are written in their labels. */
export function fileOutline(pipeline: Pipeline, file: string): OutlineBatch[] {
  const text = pipeline.text(file) ?? '';
  const relabelled = (statement: OutlineBatch['statements'][number]): typeof statement => {
    const { label, nameSpan, children } = statement;
    const name = text.slice(nameSpan.start, nameSpan.end).replace(/\s+/g, ' ');
    return {
      ...statement,
      label: label.replace(new RegExp(`\\S*${UNKNOWN}.*`), () => name),
      children: children.map(relabelled),
    };
  };
  return outline(sqlOf(pipeline, file) ?? '').map(({ span, statements }) => ({
    span,
    statements: statements.map(relabelled),
  }));
}
