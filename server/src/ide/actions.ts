import { stringify } from 'yaml';
import type { Diagnostic, Fix, Span } from '../base';
import { CODES } from '../checks';
import { MANIFEST } from '../config';
import { type Pipeline, settingEdits } from '../project';
import { withContextFixes } from './context-imports';
import { declarationFixes, type FixWithBlank } from './declare-param';

/** A selection may touch a hundred thousand, and no menu shows their fixes. */
const MOST_MENDED = 100;

/** The fixes of the diagnostics that touch a span, each followed by the way to silence it. */
export function quickFixes(
  pipeline: Pipeline,
  diagnostics: Diagnostic[],
  file: string,
  { start, end }: Span,
): { diagnostic: Diagnostic; fix: FixWithBlank; preferred: boolean }[] {
  return diagnostics
    .filter((found) => found.file === file && found.span.start <= end && start <= found.span.end)
    .slice(0, MOST_MENDED)
    .flatMap((diagnostic) => [
      ...fixesOf(pipeline, diagnostic).map((fix, index) => ({ diagnostic, fix, preferred: index === 0 })),
      ...silencers(pipeline, diagnostic).map((fix) => ({ diagnostic, fix, preferred: false })),
    ]);
}

/** Those that look at other files are worked out only here, when they are asked for. */
function fixesOf(pipeline: Pipeline, found: Diagnostic): FixWithBlank[] {
  return [...withContextFixes(pipeline, found), ...(found.fixes ?? []), ...declarationFixes(pipeline, found)];
}

function silencers(pipeline: Pipeline, { code, file }: Diagnostic): Fix[] {
  if (CODES[code]?.fixed) return [];
  return [...new Set([file, MANIFEST])].flatMap((target) => {
    const allowed = [pipeline.yaml(target)?.dataAt(['allow']) ?? []].flat();
    const list = stringify([...allowed, code], { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 });
    const edits = settingEdits(pipeline, target, { allow: list.trim() });
    return edits.length
      ? [{ title: `Allow ${code} in ${target === MANIFEST ? 'the whole pipeline' : 'this file'}`, edits }]
      : [];
  });
}
