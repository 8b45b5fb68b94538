// The word that is being typed, and what the SQL around it would be if that word were a whole name.
import type { Span } from '../../base';
import type { MappedSql } from '../../jinja';
import { factsOf, type Task } from '../../project';
import { branchesOf } from '../../render';
import { eachRegion, isStatement, parsed, pathAt, RESERVED, type TreeNode } from '../../tsql';
import { wordAround } from '../completion-item';
import { PLACEHOLDER, touches } from '../cursor';
import { type FileOffset, type Snapshot, tasksUsing } from '../snapshot';
import { asWritten, type Bound, bound, boundFile, isBindable } from './bound';
import { cursorsIn } from './cursor';

export interface Site extends Bound {
  /** The word in the template, and its text. It is empty where nothing is typed yet. */
  word: Span;
  typed: string;
  /** An operator is written after it already. */
  isOperand: boolean;
  /** Where its name starts in `rendering`. */
  offset: number;
  path: TreeNode[];
}

interface Place {
  task: Task;
  rendering: MappedSql;
  offset: number;
  /** The cursor stands in blanks that Jinja leaves out, after `offset`. */
  isTrimmed?: boolean;
}

const WORD = /[\p{L}\p{M}\p{N}_@#$]/u;
const REST_OF_QUOTED = /^[^\]"[\r\n]*[\]"]/;
/** Each may need a parse of its own. */
const MOST_BRANCHES = 4;
/** What a name may lack before the text that follows it, as when a line is added to a list. */
const JOINERS = ['', ' = 1', ',', ' +', ' = 1,'];

/** One for each Jinja branch that holds the cursor. None in a string, a comment or a tag. */
export function sitesAt(snapshot: Snapshot, at: FileOffset): Site[] {
  const text = snapshot.pipeline.template(at.file)?.text ?? '';
  return placesOf(snapshot, at).flatMap((place): Site | [] => {
    const { task, rendering, offset, isTrimmed } = place;
    const span = isTrimmed ? { start: offset, end: offset } : wordAt(rendering.sql, offset);
    if (!span) return [];
    const word = { start: at.offset + span.start - offset, end: at.offset + span.end - offset };
    const typed = rendering.sql.slice(span.start, span.end);
    // A tag prints a part of it.
    if (text.slice(word.start, word.end) !== typed || /^\d/.test(typed)) return [];
    const mended = withName(rendering, span, typed, isTrimmed ? '\n' : '');
    const shared = mended === rendering && boundFile(snapshot, at.file, [task]).find((one) => one.rendering === mended);
    const found = shared || bound(snapshot, task, mended);
    const start = span.start + Number(isTrimmed ?? 0);
    const isOperand = /^[ \t]*[=<>!+]/.test(text.slice(word.end, word.end + 20));
    return { ...found, word, typed, isOperand, offset: start, path: pathAt(found.script, start + 1) };
  });
}

function placesOf({ pipeline }: Snapshot, at: FileOffset): Place[] {
  const template = pipeline.template(at.file);
  if (!template || !isBindable(pipeline, at.file)) return [];
  const tasks = tasksUsing(pipeline, at.file);
  const all = tasks.flatMap((task) => branchesOf(pipeline, task).renderings.map((rendering) => ({ task, rendering })));
  const held = all.flatMap((one) => cursorsIn([one], at).slice(0, 1));
  if (held.length) return held.slice(0, MOST_BRANCHES);
  const written = asWritten(pipeline, at);
  if (written) return [{ task: tasks[0], rendering: written, offset: at.offset }];

  const blanks = wordAround(template.text, at.offset, /\s/);
  const followsSql = factsOf(template).nodes.some(({ kind, span }) => kind === 'text' && touches(span, blanks.start));
  if (!followsSql && !/([%}#]\}|>>)$/.test(template.text.slice(blanks.start - 2, blanks.start))) return [];
  const before = all.flatMap((one) => {
    const piece = one.rendering.pieces.findLast(({ file, span }) => file === at.file && span.end <= at.offset);
    return piece ? [{ ...one, offset: piece.output.end, isTrimmed: true, distance: at.offset - piece.span.end }] : [];
  });
  return before.sort((a, b) => a.distance - b.distance).slice(0, 1);
}

/** With its quotes, if it has any. */
function wordAt(sql: string, offset: number): Span | undefined {
  for (const { kind, start, end, closed } of eachRegion(sql.slice(0, offset))) {
    if (end < offset) continue;
    if (kind !== 'bracket' && kind !== 'quoted')
      return closed && kind === 'blockComment' ? { start: end, end } : undefined;
    if (/[\r\n]/.test(sql.slice(start, end))) return undefined;
    return { start, end: closed ? end : end + (REST_OF_QUOTED.exec(sql.slice(end, end + 300))?.[0].length ?? 0) };
  }
  return wordAround(sql, offset, WORD);
}

/** The rendering itself if it needs no mending. A mended one maps to no file. */
function withName(rendering: MappedSql, { start, end }: Span, typed: string, blank: string): MappedSql {
  const { sql } = rendering;
  const isName = /^[@#]*[\p{L}_]/u.test(typed) && !RESERVED.has(typed.toUpperCase());
  const name = isName ? typed : `${blank}${/^[@#]/.exec(typed)?.[0] ?? ''}${PLACEHOLDER}${blank}`;
  let first: MappedSql | undefined;
  for (const joiner of JOINERS) {
    const tried =
      isName && !joiner ? rendering : { sql: sql.slice(0, start) + name + joiner + sql.slice(end), pieces: [] };
    const path = pathAt(parsed(tried), start + blank.length + 1);
    const isCallByAccident = path.at(-1)?.kind === 'call' && /\s/.test(sql[end] ?? '');
    if (path.findLast(isStatement)?.broken === false && !isCallByAccident) return tried;
    first ??= tried;
  }
  return first ?? rendering;
}
