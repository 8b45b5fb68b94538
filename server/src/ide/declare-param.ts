import { stringify } from 'yaml';
import type { Diagnostic, Fix, Span, TextEdit } from '../base';
import { MANIFEST } from '../config';
import { entryEdits, type Pipeline } from '../project';

const BLANK = '""';

/** A fix with one edit, after which the user has a part of its text to fill in. */
export interface FixWithBlank extends Fix {
  blank?: Span;
}

/** An edit of a file that doesn't exist makes it. */
export function declarationFixes(pipeline: Pipeline, { code, file, span }: Diagnostic): FixWithBlank[] {
  const name = pipeline.text(file)?.slice(span.start, span.end);
  if (code !== 'unknown-param' || !name || /[\\'"\n]/.test(name)) return [];
  const entry = `${stringify(name, { defaultStringType: /^[\p{L}\p{N}_]+$/u.test(name) ? 'PLAIN' : 'QUOTE_DOUBLE' }).trim()}: ${BLANK}`;
  const fix = (title: string, edits: TextEdit[]): FixWithBlank[] => {
    const end = (edits.at(-1)?.text.lastIndexOf(entry) ?? 0) + entry.length;
    return edits.length ? [{ title, edits, blank: { start: end - BLANK.length, end } }] : [];
  };
  const inManifest =
    pipeline.text(MANIFEST) === undefined
      ? [{ file: MANIFEST, span: { start: 0, end: 0 }, text: `params:\n  ${entry}\n` }]
      : entryEdits(pipeline, MANIFEST, 'params', entry);
  return [
    ...fix('Declare it', inManifest),
    ...(pipeline.lone ? fix("Declare it in this file's header", entryEdits(pipeline, file, 'params', entry)) : []),
  ];
}
