import type { Span } from '../base';
import { references } from './references';
import { isInAny } from './source-map';
import { LINE_BREAK } from './syntax/source';
import type { Expression, Template } from './tree';

const OPEN_BRACE = "{{ '{' }}";
const CARRIAGE_RETURN = "{{ '\\r' }}";

/** The text for which Airflow, which knows no header, alias or name of a task, renders what we do for `template`. */
export function airflowSource(
  template: Template,
  resolveTask: (name: string) => string | undefined,
  objects: { node: Expression; object?: string }[] = [],
): string {
  const { text, headerEnd } = template;
  let shipped = '\n'.repeat(text.slice(0, headerEnd).match(LINE_BREAK)?.length ?? 0);
  if (template.plain) return shipped + escaped(template);

  const edits = template.aliases.map((alias) => aliasEdit(text, alias, headerEnd));
  for (const { name, span } of references(template).xcomTasks) {
    const id = resolveTask(name) ?? name;
    // The same quote as before, so that the edit is as small as it can be. An id holds none.
    if (id !== name) edits.push({ span, text: `${text[span.start]}${id}${text[span.start]}` });
  }
  for (const { node, object } of objects) {
    // An expression may span lines, and what follows must keep its line numbers.
    const breaks = '\n'.repeat(text.slice(node.span.start, node.span.end).match(LINE_BREAK)?.length ?? 0);
    if (object) edits.push({ span: node.span, text: JSON.stringify(object) + breaks });
  }
  let done = headerEnd;
  for (const edit of edits.sort((a, b) => a.span.start - b.span.start)) {
    shipped += text.slice(done, edit.span.start) + edit.text;
    done = edit.span.end;
  }
  return shipped + text.slice(done);
}

/** Plain text as a template. Jinja would turn a CR into LF, so one that must stay is printed by a tag. */
function escaped({ text, headerEnd, asSaved }: Template): string {
  return text.slice(headerEnd).replace(/\{(?=[{%#\r])|\r/g, (found, index: number) => {
    const at = headerEnd + index;
    if (found === '\r') return isInAny(asSaved, at) ? CARRIAGE_RETURN : found;
    return text[at + 1] !== '\r' || isInAny(asSaved, at) ? OPEN_BRACE : found;
  });
}

function aliasEdit(text: string, { start, end }: Span, headerEnd: number): { span: Span; text: string } {
  const tag = `{{ ${text.slice(start + 2, end - 2).trim()} }}`;
  // `{{{` would open a dict.
  if (start > headerEnd && text[start - 1] === '{') return { span: { start: start - 1, end }, text: OPEN_BRACE + tag };
  return { span: { start, end }, text: tag };
}
