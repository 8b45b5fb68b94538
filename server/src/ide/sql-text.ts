import { walk } from '../jinja';
import { MANIFEST, type Pipeline } from '../pipeline';
import { type OutlineBatch, type OutlineStatement, outline, UNKNOWN } from '../tsql';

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
  const [text, sql] = [pipeline.text(file) ?? '', sqlOf(pipeline, file) ?? ''];
  const relabelled = (statement: OutlineStatement): OutlineStatement => {
    const tags = new RegExp(`${UNKNOWN}+`, 'g');
    tags.lastIndex = statement.nameSpan.start;
    const label = statement.label.replace(new RegExp(tags), () => text.slice(tags.exec(sql)?.index, tags.lastIndex));
    return { ...statement, label, children: statement.children.map(relabelled) };
  };
  return outline(sql).map(({ span, statements }) => ({
    span,
    statements: statements.map(relabelled),
  }));
}
