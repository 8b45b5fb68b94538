// Text that Jinja takes for a tag, or doesn't, against its author's wish.
import type { NearMiss, Span } from '../../jinja';
import { type Region, regions } from '../../tsql/regions';
import { diagnostic, replacement } from '../diagnostic';
import { regionHolding } from '../facts';
import type { Diagnostic, Fix } from '../model';
import { problemDiagnostic } from '../render-problems';
import { settingEdits } from '../setting-edit';
import { at, type Subject, textOf } from './subject';

export function lintSyntax(subject: Subject): Diagnostic[] {
  const { pipeline, template, file } = subject;
  return [
    ...template.problems.map((problem) => problemDiagnostic(pipeline, { ...problem, file })),
    ...template.nearMisses.map((miss) => nearMiss(subject, miss)),
    ...runawayComments(subject),
  ];
}

/** Where the cause may be plain SQL that holds `{{`, `{%` or `{#`, says so and adds the ways out. */
export function withEscapes(subject: Subject, found: Diagnostic): Diagnostic {
  if (found.fixes?.length || (found.code !== 'template-syntax' && found.code !== 'unknown-name')) return found;
  const tag = subject.facts.nodes.findLast(
    ({ kind, span }) => /output|broken/.test(kind) && span.start <= found.span.start && found.span.start <= span.end,
  );
  const region = sqlRegionAt(subject, (tag ?? found).span.start);
  if (!region) return found;
  const fixes = escapes(subject, region);
  const message = `${found.message} Jinja runs inside SQL ${region.kind.endsWith('Comment') ? 'comments' : 'strings'} too.`;
  const isAccident = found.code === 'template-syntax' && !usesJinja(subject);
  return diagnostic(
    isAccident ? 'accidental-jinja' : found.code,
    found,
    /SQL string/.test(found.message) ? found.message : message,
    fixes,
  );
}

/** In `'{#,##0}' ... '#}'`, Jinja silently deletes all between the two strings. */
function runawayComments(subject: Subject): Diagnostic[] {
  return subject.template.comments.flatMap(({ start, end }) => {
    const region = subject.facts.regionAround(start)?.kind === 'string' ? sqlRegionAt(subject, start) : undefined;
    if (!region || (end <= region.end && /^\{#[\s-]/.test(textOf(subject, { start, end })))) return [];
    const message = "This '{#' starts a Jinja comment, so all up to the next '#}' is left out of the SQL.";
    return [diagnostic('accidental-jinja', at(subject, { start, end: start + 2 }), message, escapes(subject, region))];
  });
}

const plainRegions = new WeakMap<object, Region[]>();

/** As SQL Server would read the file if it were no template. */
function sqlRegionAt({ template }: Subject, offset: number): Region | undefined {
  const all =
    plainRegions.get(template) ?? regions(' '.repeat(template.headerEnd) + template.text.slice(template.headerEnd));
  plainRegions.set(template, all);
  return regionHolding(all, offset);
}

function usesJinja({ facts, template }: Subject): boolean {
  const isSound = ({ start, end }: Span): boolean =>
    !template.problems.some(({ span }) => start <= span.start && span.start <= end);
  return facts.nodes.some(
    (node) => !facts.parents.has(node) && node.kind !== 'text' && node.kind !== 'broken' && isSound(node.span),
  );
}

function escapes(subject: Subject, region: Region): Fix[] {
  const raw = replacement(
    'Wrap it in {% raw %}',
    at(subject, { start: region.start, end: region.end }),
    `{% raw %}${textOf(subject, region)}{% endraw %}`,
  );
  const hasOtherTags = subject.facts.nodes.some(
    ({ kind, span }) => kind !== 'text' && kind !== 'broken' && !sqlRegionAt(subject, span.start),
  );
  const edits = hasOtherTags ? [] : settingEdits(subject.pipeline, subject.file, { jinja: 'false' });
  return edits.length ? [raw, { title: "Treat the file as plain SQL, with 'jinja: false'", edits }] : [raw];
}

function nearMiss(subject: Subject, { span, name, suggestion, couldBeShift }: NearMiss): Diagnostic {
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
