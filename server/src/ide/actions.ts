import { stringify } from 'yaml';
import type { Diagnostic, Fix, Span, TextEdit } from '../base';
import { CODES } from '../checks';
import { MANIFEST } from '../config';
import type { Data } from '../jinja';
import { entryOf, type Pipeline, settingEdits, taskEdits, tasksOfFile, taskWithId } from '../project';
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

function silencers(pipeline: Pipeline, { code, file, task: id }: Diagnostic): Fix[] {
  if (CODES[code]?.fixed) return [];
  const fix = (
    where: string,
    allowed: Data | undefined,
    edit: (settings: Record<string, string>) => TextEdit[],
  ): Fix[] => {
    const list = stringify([allowed ?? [], code].flat(), {
      collectionStyle: 'flow',
      flowCollectionPadding: false,
      lineWidth: 0,
    });
    const edits = edit({ allow: list.trim() });
    return edits.length ? [{ title: `Allow ${code} in ${where}`, edits }] : [];
  };
  const inFile = (target: string, where: string) =>
    fix(where, pipeline.yaml(target)?.dataAt(['allow']), (settings) => settingEdits(pipeline, target, settings));
  const everywhere = inFile(MANIFEST, 'the whole pipeline');
  if (pipeline.settings.discover) return [...(file === MANIFEST ? [] : inFile(file, 'this file')), ...everywhere];
  const task = id === undefined ? tasksOfFile(pipeline, file)[0] : taskWithId(pipeline, id);
  const own =
    task && fix(task.id, entryOf(pipeline, task)?.keys.allow, (settings) => taskEdits(pipeline, task, settings));
  return [...(own ?? []), ...everywhere];
}
