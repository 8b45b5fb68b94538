// Templates that render without an error, but not as they read.

import { type Diagnostic, diagnostic, replacement } from '../../base';
import { type Expression, type MappedSql, type Node, type Piece, sourceOf, type TracedSql, traced } from '../../jinja';
import type { Access, Pipeline } from '../../project';
import { regionAt, regions } from '../../tsql';
import { at, type Subject, textOf } from './subject';

const TRAPS = [variableAsText, variableWithoutDefault, neverNone, runTypeAsEnum, ignoredDefault];

export function lintTraps(subject: Subject): Diagnostic[] {
  const found: Diagnostic[] = [];
  for (const access of subject.facts.accesses) {
    const parent = subject.facts.parents.get(access.node);
    for (const trap of TRAPS) {
      const sprung = trap(subject, access, parent);
      if (sprung) found.push(sprung);
    }
  }
  return found;
}

function variableAsText(subject: Subject, { path, steps, node }: Access, parent?: Node): Diagnostic | undefined {
  if (!path.startsWith('var.value.') || steps.length !== 2) return undefined;
  const written = textOf(subject, node.span);
  const place = at(subject, node.span);
  // `.get('name', '')` in a test asks whether the variable is set.
  if (node.kind !== 'call' && isCondition(subject, node)) {
    const test = `(${written} | lower == 'true')`;
    const message = 'A variable is text, so "False" and "0" are true. Compare it with the text that you expect.';
    return diagnostic('variable-is-text', place, message, [replacement("Compare with 'true'", place, test)]);
  }
  if (parent?.kind !== 'compare') return undefined;
  const other = [parent.first, ...parent.rest.map(({ operand }) => operand)].find((operand) => operand !== node);
  if (other?.kind !== 'constant' || other.value === null) return undefined;
  const message = `A variable is text, so it can't be compared with ${textOf(subject, other.span)}.`;
  const isFlag = typeof other.value === 'boolean';
  const converted = isFlag
    ? `(${written} | lower == 'true')`
    : `${written} | ${typeof other.value === 'bigint' ? 'int' : 'float'}`;
  return diagnostic('variable-is-text', place, message, [replacement(`Use ${converted}`, place, converted)]);
}

function isCondition(subject: Subject, node: Expression): boolean {
  const parent = subject.facts.parents.get(node);
  if (parent?.kind === 'group' || parent?.kind === 'logical') return isCondition(subject, parent);
  if (parent?.kind === 'unary') return parent.operator === 'not';
  return parent?.kind === 'if' || ((parent?.kind === 'conditional' || parent?.kind === 'for') && parent.test === node);
}

function variableWithoutDefault(subject: Subject, { path, steps }: Access): Diagnostic | undefined {
  const step = steps[1];
  if (
    !isAirflow3(subject) ||
    !/^var\.(value|json)\./.test(path) ||
    step?.node.kind !== 'call' ||
    step.node.args.length > 1
  ) {
    return undefined;
  }
  const plain = `var.${steps[0]?.name}['${step.name}']`;
  const place = at(subject, step.node.span);
  const message = `If '${step.name}' is not set, .get() with no default gives a Python object, not None. Add a default.`;
  return diagnostic('variable-without-default', place, message, [
    replacement(`Use ${plain}, which fails instead`, place, plain),
  ]);
}

function neverNone(subject: Subject, { path, node }: Access, parent?: Node): Diagnostic | undefined {
  if (
    !isAirflow3(subject) ||
    !/^prev_\w+_success$/.test(path) ||
    parent?.kind !== 'test' ||
    parent.name.name !== 'none'
  ) {
    return undefined;
  }
  const test = parent.negated ? path : `not ${path}`;
  const message = `On Airflow 3, ${path} is a proxy that is never none, even on a first run. Test '${test}'.`;
  const fix = replacement(`Use '${test}'`, at(subject, parent.span), test);
  return diagnostic('never-none', at(subject, node.span), message, [fix]);
}

function runTypeAsEnum(subject: Subject, { path, node }: Access, parent?: Node): Diagnostic | undefined {
  if (!isAirflow3(subject) || path !== 'dag_run.run_type' || (parent?.kind !== 'output' && parent?.kind !== 'concat')) {
    return undefined;
  }
  const place = at(subject, node.span);
  const message = "On Airflow 3 this prints DagRunType.SCHEDULED, not scheduled. Add '.value'.";
  return diagnostic('prints-enum', place, message, [
    replacement("Add '.value'", place, `${textOf(subject, node.span)}.value`),
  ]);
}

function ignoredDefault(subject: Subject, { path }: Access, call?: Node): Diagnostic | undefined {
  if (!isAirflow3(subject) || !path.endsWith('.xcom_pull') || call?.kind !== 'call') return undefined;
  const argument = call.args.find((one) => one.kind === 'keyword' && one.name.name === 'default');
  if (argument?.kind !== 'keyword') return undefined;
  const others = call.args
    .filter((one) => one !== argument)
    .map(
      (one) =>
        `${one.kind === 'keyword' ? `${one.name.name}=` : one.kind.replace('positional', '')}${textOf(subject, one.value.span)}`,
    );
  const rewritten = `(${textOf(subject, call.callee.span)}(${others.join(', ')}) or ${textOf(subject, argument.value.span)})`;
  const message = 'Airflow 3.1 ignores this default, and gives None when there is no XCom.';
  const fix = replacement("Use 'or' instead", at(subject, call.span), rewritten);
  return diagnostic('ignored-default', at(subject, argument.name.span), message, [fix]);
}

function isAirflow3({ pipeline }: Subject): boolean {
  return pipeline.settings.airflow.major >= 3;
}

/** SQL that lands in a `--` comment of another line, because Jinja dropped the line break between them. */
export function swallowedSql(pipeline: Pipeline, rendered: MappedSql): Diagnostic[] {
  if (!hasSeamAfterDashes(traced(rendered))) return [];
  const { sql, pieces } = rendered;
  let next = 0;
  return regions(sql).flatMap(({ kind, start, end }) => {
    while ((pieces[next]?.output.start ?? Infinity) <= start) next++;
    const opener = pieces[next - 1];
    if (kind !== 'lineComment' || !opener || (pieces[next]?.output.start ?? Infinity) >= end) return [];
    // `{{ '--' if skip }}` is there to do this.
    if (!opener.verbatim && sql.slice(opener.output.start, opener.output.end).trim() === '--') return [];
    const comment = sourceOf(pieces, start);
    for (let index = next; comment && (pieces[index]?.output.start ?? Infinity) < end; index++) {
      const piece = pieces[index] as Piece;
      const text = sql.slice(piece.output.start, Math.min(piece.output.end, end));
      if (!text.trim() || !(isOnAnotherLine(pipeline, comment, piece) || (!opener.verbatim && piece.verbatim)))
        continue;
      const length = piece.verbatim ? text.length : piece.span.end - piece.span.start;
      const { file, line } = pipeline.position(comment.file, comment.offset);
      const message = `This ends up inside the -- comment from ${file}:${line}, since Jinja drops the line break after it. Use /* */ there.`;
      return [
        diagnostic(
          'commented-out',
          { file: piece.file, span: { start: piece.span.start, end: piece.span.start + length } },
          message,
        ),
      ];
    }
    return [];
  });
}

/** Whether a piece starts on a line that has had a `--`. */
function hasSeamAfterDashes(rendered: TracedSql): boolean {
  const { sql } = rendered;
  for (let start = sql.indexOf('--'); start >= 0; ) {
    const { end } = regionAt(sql, start);
    const last = rendered.pieceAt(end - 1);
    if (last && last.output.start > start) return true;
    start = sql.indexOf('--', end);
  }
  return false;
}

function isOnAnotherLine(pipeline: Pipeline, comment: { file: string; offset: number }, piece: Piece): boolean {
  const [from, to] = [comment.offset, piece.span.start].sort((a, b) => a - b);
  return piece.file !== comment.file || /[\r\n]/.test(pipeline.template(piece.file)?.text.slice(from, to) ?? '');
}
