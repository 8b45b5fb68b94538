// A CATCH after which a task ends as a success.
import { type Diagnostic, type FileSpan, groupBy, replacement, reporter } from '../../base';
import { withSpan } from '../../catalog';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import { codeOnly } from '../../tsql';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'swallowed-error': { severity: 'warning' },
});

export const swallowedErrors: Check = {
  codes,
  pipeline(pipeline) {
    const catches = lineageOf(pipeline).silentCatches.map((one) => withSpan(pipeline, one));
    return [...groupBy(catches, ({ file }) => file).values()].flatMap((inFile) => errorsIn(pipeline, inFile));
  },
};

type Catch = FileSpan & { task: string };

/** A file with more than this many handles its errors so by design, and is told once. */
const MOST_CATCHES = 3;

function errorsIn(pipeline: Pipeline, inFile: Catch[]): Diagnostic[] {
  const places = new Set(inFile.map(({ span }) => span.start));
  const [first] = places;
  if (places.size <= MOST_CATCHES) return inFile.map((at) => swallowedError(pipeline, at));
  const more = ` This file has ${places.size - 1} more like it.`;
  return inFile.filter(({ span }) => span.start === first).map((at) => swallowedError(pipeline, at, more));
}

function swallowedError(pipeline: Pipeline, { file, span, task }: Catch, more = ''): Diagnostic {
  const text = pipeline.text(file) ?? '';
  const block = text.slice(span.start, span.end);
  const opener = /^begin\s+catch/i.exec(block)?.[0];
  const message = `This CATCH doesn't throw the error again, so the task ends as a success after a failure. End it with THROW.${more}`;
  const closer = /(\r?\n[ \t]*)?end\s+catch$/i.exec(block.slice(-200));
  if (!opener || !closer) return diagnostic('swallowed-error', { file, span, task }, message);
  const start = span.end - closer[0].length;
  // Without a semicolon before it, THROW would be read as a name, as in ROLLBACK TRANSACTION THROW.
  const rethrow = `${/(;|\bcatch)\s*$/i.test(codeOnly(text.slice(span.start, start))) ? '' : ';'}THROW;`;
  const fix = replacement(
    'Add THROW',
    { file, span: { start, end: start } },
    closer[1] ? `${closer[1]}    ${rethrow}` : ` ${rethrow} `,
  );
  return diagnostic(
    'swallowed-error',
    { file, task, span: { start: span.start, end: span.start + opener.length } },
    message,
    [fix],
  );
}
