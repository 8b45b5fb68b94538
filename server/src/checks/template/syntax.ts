// Text that Jinja takes for a tag, or doesn't, against its author's wish.

import {
  type Diagnostic,
  type Fix,
  lastIndexAtOrBefore,
  replacement,
  reporter,
  type Span,
  weaklyMemoized,
} from '../../base';
import { children, type NearMiss, type Node, type Template } from '../../jinja';
import { factsOf, settingEdits } from '../../project';
import { problemDiagnostic } from '../../render';
import { type Region, regionFinder } from '../../tsql';
import type { Check, TemplateSubject } from '../check';
import { at, hasProblemIn, textOf } from './subject';

const { codes, diagnostic } = reporter({
  'accidental-jinja': { severity: 'error' },
  'alias-near-miss': { severity: 'warning' },
  'alias-or-shift': { severity: 'error' },
});

export const templateSyntax: Check = { codes, template: lintSyntax };

const LITERALS = new Set<Node['kind']>(['constant', 'tuple', 'list', 'dict', 'group', 'unary']);

function lintSyntax(subject: TemplateSubject): Diagnostic[] {
  const { pipeline, template, file } = subject;
  return template.problems
    .map((problem) => problemDiagnostic(pipeline, { ...problem, file }))
    .concat(
      template.nearMisses.map((miss) => nearMiss(subject, miss)),
      commentsInData(subject),
      literalsInData(subject),
    );
}

/** Where the cause may be plain SQL that holds `{{`, `{%` or `{#`, says so and adds the ways out. */
export function withEscapes(subject: TemplateSubject, found: Diagnostic): Diagnostic {
  if (found.fixes?.length || (found.code !== 'template-syntax' && found.code !== 'unknown-name')) return found;
  if (lacksContext(found)) return found;
  const { tags, usesJinja } = plainViewOf(subject.template);
  const { start } = found.span;
  const tag = tags[lastIndexAtOrBefore(tags, start, ({ span }) => span.start)];
  const holder = tag && holderOf(subject, tag, start);
  const region = sqlRegionAt(subject, holder?.span.start ?? start);
  if (!region) return found;
  const fixes = escapes(subject, region);
  const message = `${found.message} Jinja runs inside SQL ${region.kind.endsWith('Comment') ? 'comments' : 'strings'} too.`;
  const isAccident = found.code === 'template-syntax' && !usesJinja;
  return diagnostic(
    isAccident ? 'accidental-jinja' : found.code,
    found,
    /SQL string/.test(found.message) ? found.message : message,
    fixes,
  );
}

/** Whether it is about a name of the run's context, in a file that is loaded without that. */
export function lacksContext({ code, message }: Diagnostic): boolean {
  return code === 'unknown-name' && message.includes("without 'with context'");
}

/** In `'{#,##0}' ... '#}'` and in `'x{# y #}z'`, Jinja silently deletes text. */
function commentsInData(subject: TemplateSubject): Diagnostic[] {
  return subject.template.comments.flatMap((comment) => {
    const { start, end } = comment;
    const region = quotedRegionAt(subject, start);
    if (!region) return [];
    const isNote = end <= region.end && /^\{#[\s-]/.test(textOf(subject, comment)) && isTemplated(subject, region);
    if (isNote) return [];
    const message = "This '{#' starts a Jinja comment, so all up to the next '#}' is left out of the SQL.";
    const place = at(subject, { start, end: start + 2 });
    return [diagnostic('accidental-jinja', place, message, escapesOfData(subject, region, comment))];
  });
}

/** `'{{1,2}}'` renders, as `'(1, 2)'`. */
function literalsInData(subject: TemplateSubject): Diagnostic[] {
  return subject.facts.outputs.flatMap((tag) => {
    const region = mayBeData(subject.template, tag) ? quotedRegionAt(subject, tag.span.start) : undefined;
    if (!region || tag.span.end > region.end) return [];
    const text = textOf(subject, tag.span);
    if (/^\{\{-?\s/.test(text) && intentOf(subject.template).isTemplate) return [];
    const message = `Jinja runs inside SQL strings too, so ${text} is replaced by its value, and loses its braces.`;
    return [diagnostic('accidental-jinja', at(subject, tag.span), message, escapesOfData(subject, region, tag.span))];
  });
}

/** Whether it is a `{{ }}` that nobody would write as a template, since it has only literals. */
function mayBeData(template: Template, tag: Node): boolean {
  const text = template.text.slice(tag.span.start, tag.span.end);
  if (tag.kind !== 'output' || !text.startsWith('{{') || hasProblemIn(template, tag.span.start, tag.span.end))
    return false;
  const isLiteral = (node: Node): boolean => {
    // That is how a template writes a delimiter or a line break.
    if (node.kind === 'string') return !/[{}<\n\r\t]|^\s*$/.test(node.value);
    // `{{ 7 * 24 }}` is a sum, and `{{2024-01}}` is not.
    const isPlain = LITERALS.has(node.kind) || (node.kind === 'binary' && !/\s/.test(text));
    return isPlain && children(node).every(isLiteral);
  };
  return isLiteral(tag.expression);
}

/** The tags that someone surely meant, and whether the file is plainly a template. */
const intentOf = weaklyMemoized((template: Template) => {
  const { nodes, parents, regionAround } = factsOf(template);
  const isStatement = (node: Node): boolean => !parents.has(node) || node.kind === 'output';
  const meant = nodes.filter(
    (node) => isStatement(node) && node.kind !== 'text' && node.kind !== 'broken' && !mayBeData(template, node),
  );
  const isTemplate = meant.length > 0 || template.comments.some(({ start }) => !regionAround(start));
  return { starts: meant.map(({ span }) => span.start).sort((a, b) => a - b), isTemplate };
});

function holdsTag({ template }: TemplateSubject, { start, end }: Region): boolean {
  const { starts } = intentOf(template);
  return (starts[lastIndexAtOrBefore(starts, end - 1, (offset) => offset)] ?? -1) > start;
}

/** Whether the string is part of a template, as dynamic SQL is, rather than data. */
function isTemplated(subject: TemplateSubject, region: Region): boolean {
  return holdsTag(subject, region) || (intentOf(subject.template).isTemplate && /[\r\n]/.test(textOf(subject, region)));
}

/** The string or quoted name at `offset`, if it is in one both as a template and as plain SQL. */
function quotedRegionAt(subject: TemplateSubject, offset: number): Region | undefined {
  const around = subject.facts.regionAround(offset);
  return around && !around.kind.endsWith('Comment') ? sqlRegionAt(subject, offset) : undefined;
}

/** The ways out that leave the file's real tags at work. */
function escapesOfData(subject: TemplateSubject, region: Region, accident: Span): Fix[] {
  const isAmongTags = accident.end <= region.end && holdsTag(subject, region);
  const fixes = escapes(subject, isAmongTags ? accident : region);
  return intentOf(subject.template).isTemplate ? fixes.slice(0, 1) : fixes;
}

/** As SQL Server would read the file if it were no template. */
const plainViewOf = weaklyMemoized((template: Template) => {
  const { nodes, parents } = factsOf(template);
  const sqlRegionAround = regionFinder(' '.repeat(template.headerEnd) + template.text.slice(template.headerEnd));
  const parsed = nodes.filter(({ kind }) => kind !== 'text' && kind !== 'broken');
  return {
    sqlRegionAround,
    tags: nodes.filter(isTag),
    usesJinja: parsed.some((node) => !parents.has(node) && !hasProblemIn(template, node.span.start, node.span.end)),
    hasTagsInCode: parsed.some(({ span }) => !sqlRegionAround(span.start)),
  };
});

function isTag({ kind }: Node): boolean {
  return kind === 'output' || kind === 'broken';
}

/** Of a tag that starts before `offset` and those around it, the innermost that goes on that far. */
function holderOf({ facts }: TemplateSubject, tag: Node, offset: number): Node | undefined {
  let node: Node | undefined = tag;
  while (node && !(isTag(node) && offset <= node.span.end)) node = facts.parents.get(node);
  return node;
}

function sqlRegionAt({ template }: TemplateSubject, offset: number): Region | undefined {
  return plainViewOf(template).sqlRegionAround(offset);
}

function escapes(subject: TemplateSubject, region: Span): Fix[] {
  const raw = replacement(
    'Wrap it in {% raw %}',
    at(subject, { start: region.start, end: region.end }),
    `{% raw %}${textOf(subject, region)}{% endraw %}`,
  );
  const { hasTagsInCode } = plainViewOf(subject.template);
  const edits = hasTagsInCode ? [] : settingEdits(subject.pipeline, subject.file, { jinja: 'false' });
  return edits.length ? [raw, { title: "Treat the file as plain SQL, with 'jinja: false'", edits }] : [raw];
}

function nearMiss(subject: TemplateSubject, { span, name, suggestion, couldBeShift }: NearMiss): Diagnostic {
  const place = at(subject, span);
  const inside = textOf(subject, { start: span.start + 2, end: span.end - 2 }).trim();
  const asTag = (expression: string): Fix => replacement(`Use {{ ${expression} }}`, place, `{{ ${expression} }}`);
  if (couldBeShift) {
    const message = `This could be the value of ${name} or two shift operators. Write {{ ${name} }}, or put parentheses around the operand.`;
    return diagnostic('alias-or-shift', place, message, [
      asTag(name),
      replacement('Keep it as shifts', place, `<< (${name}) >>`),
    ]);
  }
  const meant = suggestion ?? (subject.params.has(name) ? `params.${name}` : undefined);
  const stays = `${textOf(subject, span)} stays in the SQL as it is, since << >> takes only a dotted context name.`;
  if (meant === undefined)
    return diagnostic('alias-near-miss', place, stays, /[[(|]/.test(inside) ? [asTag(inside)] : []);
  const fix = replacement(`Use << ${meant} >>`, place, `<< ${meant} >>`);
  return diagnostic('alias-near-miss', place, `${stays} Did you mean '${meant}'?`, [fix]);
}
