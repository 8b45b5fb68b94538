// One template's rendering, done again with the SQL of another that has the same tags.
import {
  lastIndexAtOrBefore,
  type MappedSql,
  type Piece,
  type Span,
  type StatementOf,
  type TracedSql,
} from '../../jinja';
import type { Task } from '../model';
import { moved, type Stencil } from './stencil';

/** What a tag printed. Without a text, that is the task's id. */
interface Printed {
  kind: 'printed';
  span: Span;
  text: string | undefined;
  tag: number;
}

/** A number is the index of a run of SQL. */
type Step = number | Printed;

export interface Recording {
  stencil: Stencil;
  steps: Step[];
}

/** `printsId` has the start of each tag that prints the task's id. */
export function recorded({ sql, pieces }: MappedSql, task: Task, stencil: Stencil, printsId: Set<number>): Recording {
  const { tags, texts, runStarts } = stencil;
  const steps = pieces.flatMap(({ span, output }): Step | [] => {
    const tag = lastIndexAtOrBefore(tags, span.start, ({ start }) => start);
    if (span.start >= (tags[tag]?.end ?? 0))
      return texts[runStarts[tag + 1] ?? texts.length]?.span.start === span.start ? tag + 1 : [];
    const text = sql.slice(output.start, output.end);
    return { kind: 'printed', span, text: text === task.id && printsId.has(span.start) ? undefined : text, tag };
  });
  return { stencil, steps };
}

export class Replay implements TracedSql {
  readonly sql: string;
  /** What wrote each piece, and where in `sql`. */
  private readonly writers: (StatementOf<'text'> | Printed)[] = [];
  private readonly starts: number[] = [];

  constructor(
    private readonly recording: Recording,
    private readonly task: Task,
    private readonly stencil: Stencil,
  ) {
    const { writers, starts } = this;
    const { texts, runStarts } = stencil;
    for (const step of recording.steps) {
      if (typeof step !== 'number') writers.push(step);
      else
        for (let at = runStarts[step] as number; at < (runStarts[step + 1] as number); at++)
          writers.push(texts[at] as StatementOf<'text'>);
    }
    let sql = '';
    for (const { text } of writers) {
      starts.push(sql.length);
      sql += text ?? task.id;
    }
    this.sql = sql;
  }

  pieceAt(outputOffset: number): Piece | undefined {
    const index = lastIndexAtOrBefore(this.starts, outputOffset, Number);
    return index < 0 ? undefined : this.piece(index);
  }

  mapped(): MappedSql {
    return { sql: this.sql, pieces: this.starts.map((_, index) => this.piece(index)) };
  }

  private piece(index: number): Piece {
    const { task, starts } = this;
    const writer = this.writers[index] as Replay['writers'][number];
    const start = starts[index] as number;
    const output = { start, end: start + (writer.text ?? task.id).length };
    const file = task.templatePath;
    if (writer.kind === 'text') return { file, span: writer.span, output, verbatim: writer.verbatim };
    return {
      file,
      span: moved(writer.span, writer.tag, this.recording.stencil, this.stencil),
      output,
      verbatim: false,
    };
  }
}
