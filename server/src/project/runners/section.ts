// A runner's own SQL between two `:r` lines.

import type { Span } from '../../base';
import { type RunnerLine, SQLCMD_VARIABLE } from '../../tsql';
import type { Section } from '../tasks/candidates';

export const VARIABLES = new RegExp(SQLCMD_VARIABLE.source, 'g');

export function opensWithUse(lines: RunnerLine[]): boolean {
  return lines.find(({ kind }) => kind === 'use' || kind === 'work')?.kind === 'use';
}

/** Gathers a runner's text from `start` on. Each line is added before it takes effect, as a variable may be set again. */
export function sectionWriter(
  text: string,
  start: number,
  database: string | undefined,
  valueFor: (use: string) => string,
) {
  const lines: RunnerLine[] = [];
  const offsets: number[] = [];
  let sql = '';
  let done = start;
  const write = (piece: string, offset: number, step: number): void => {
    sql += piece;
    for (let index = 0; index < piece.length; index++) offsets.push(offset + index * step);
  };
  const copyUpTo = (end: number): void => {
    const from = done;
    for (const { 0: use, index } of text.slice(from, end).matchAll(VARIABLES)) {
      write(text.slice(done, from + index), done, 1);
      write(valueFor(use), from + index, Number(valueFor(use) === use));
      done = from + index + use.length;
    }
    write(text.slice(done, end), done, 1);
    done = end;
  };
  return {
    lines,
    add(line: RunnerLine): void {
      lines.push(line.kind === 'work' ? { ...line, text: line.text.replace(VARIABLES, valueFor) } : line);
      if (line.kind !== 'setvar' && line.kind !== 'command') return;
      copyUpTo(line.span.start);
      done = line.span.end;
    },
    /** Undefined if it does no work. */
    close(end: number): { at: Span; database?: string; section: Omit<Section, 'name'> } | undefined {
      const work = lines.filter((line) => line.kind === 'work');
      if (!work[0]) return undefined;
      copyUpTo(end);
      const section = { span: { start, end }, sql, offsets, work: work.map((line) => line.text).join('\n') };
      return { at: work[0].span, database: opensWithUse(lines) ? undefined : database, section };
    },
  };
}
