// One template's rendering, done again with the SQL of another that has the same tags.
import { lastIndexAtOrBefore, type MappedSql, type Piece, type Span } from '../../jinja';
import type { Task } from '../model';
import { moved, type Stencil } from './stencil';

/** A run of SQL by its index, or what a tag printed. Without a text, that is the task's id. */
type Step = number | { tag: number; span: Span; text: string | undefined };

export interface Recording {
  stencil: Stencil;
  steps: Step[];
}

/** `printsId` has the start of each tag that prints the task's id. */
export function recorded({ sql, pieces }: MappedSql, task: Task, stencil: Stencil, printsId: Set<number>): Recording {
  const { tags, runs } = stencil;
  const steps = pieces.flatMap(({ span, output }): Step | [] => {
    const tag = lastIndexAtOrBefore(tags, span.start, ({ start }) => start);
    if (span.start >= (tags[tag]?.end ?? 0)) return runs[tag + 1]?.[0]?.span.start === span.start ? tag + 1 : [];
    const text = sql.slice(output.start, output.end);
    return { tag, span, text: text === task.id && printsId.has(span.start) ? undefined : text };
  });
  return { stencil, steps };
}

export function replayed({ stencil: from, steps }: Recording, task: Task, to: Stencil): MappedSql {
  const file = task.templatePath;
  const pieces: Piece[] = [];
  const texts: string[] = [];
  let length = 0;
  const write = (text: string, span: Span, verbatim: boolean): void => {
    pieces.push({ file, span, output: { start: length, end: length + text.length }, verbatim });
    texts.push(text);
    length += text.length;
  };
  for (const step of steps) {
    if (typeof step === 'number')
      for (const { text, span, verbatim } of to.runs[step] ?? []) write(text, span, verbatim);
    else write(step.text ?? task.id, moved(step.span, step.tag, from, to), false);
  }
  return { sql: texts.join(''), pieces };
}
