import { factsOf, masked, type Pipeline, TEMPLATE_FILE } from '../project';
import { type OutlineBatch, type OutlineStatement, outline, UNKNOWN } from '../tsql';

/** A file's SQL at its own offsets, with every branch kept: blanks for its header and tags, UNKNOWN for what they print. */
export function sqlOf(pipeline: Pipeline, file: string): string | undefined {
  const template = TEMPLATE_FILE.test(file) ? pipeline.template(file) : undefined;
  if (!template) return undefined;
  const nodes = factsOf(template).nodes.filter(({ span }) => span.start >= template.headerEnd);
  return masked(template.text, nodes, ' ', UNKNOWN);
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
  return outline(sql).map(({ span, statements }) => ({ span, statements: statements.map(relabelled) }));
}
