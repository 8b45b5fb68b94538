// Whether a printed value, harmless in itself, changes the SQL that it touches.
import { eachRegion } from '../../tsql';

const SEAM = '\u2bca';
const COMMENT_MARK = /\/\*|\*\//g;
const JOINED =
  'A value and the character beside it would make --, /* or */, which moves a comment. ' +
  'Write it with | sql, or put a space between them.';
const QUOTED_TWICE =
  'What | sql writes has its own quotes, which would end the string literal that it is written into. ' +
  'Take away the quotes around it. In dynamic SQL, pass it as a parameter of sp_executesql.';

/** With a tag at each end that can do so. */
export function withSeams(text: string): string {
  if (/^N'.*'$/s.test(text)) return SEAM + text + SEAM;
  return text.replace(/^(?=[-/*])|(?<=[-/*])$/g, SEAM);
}

/** Whether a literal may have been written into another. */
export function mayQuoteTwice(sql: string): boolean {
  for (const { kind, start, end } of eachRegion(sql))
    if (kind === 'string' && sql.slice(start, end).includes("N'")) return true;
  return false;
}

/** The first in SQL whose values were printed `withSeams`, with the offset of its tag. */
export function brokenSeam(tagged: string): { offset: number; problem: string } | undefined {
  const seams = new Map(
    [...tagged.matchAll(new RegExp(SEAM, 'g'))].map(({ index }, removed) => [index - removed, index]),
  );
  const sql = tagged.replaceAll(SEAM, '');
  for (const { kind, start, end } of seams.size > 0 ? eachRegion(sql) : []) {
    const text = sql.slice(start, end);
    const marks = { string: /N'+/g, lineComment: /^--/g, blockComment: COMMENT_MARK }[kind as string];
    for (const { 0: mark, index } of marks ? text.matchAll(marks) : []) {
      const at = start + index;
      const offset = seams.get(kind === 'string' ? at : at + 1);
      if (offset === undefined) continue;
      if (kind !== 'string') return { offset, problem: JOINED };
      // Its quotes are not doubled, or it is the empty literal.
      const quotes = /^N'*/.exec(tagged.slice(offset + 1, offset + 1 + mark.length))?.[0].length ?? 0;
      if (quotes % 2 === 0 || (quotes === 3 && seams.has(at + 3))) return { offset, problem: QUOTED_TWICE };
    }
  }
  return undefined;
}
