// The fix for a name that is undefined only because its file is loaded without the context.

import type { Diagnostic, Fix, TextEdit } from '../base';
import { lacksContext } from '../checks';
import type { StatementOf } from '../jinja';
import type { Pipeline } from '../project';
import { reachableIn } from '../render';
import { loadedPath } from './bindings';

/** It mends each load on the way from a task to that name, since the problem stays for as long as one task has it. */
export function withContextFixes(pipeline: Pipeline, found: Diagnostic): Fix[] {
  if (!lacksContext(found)) return [];
  const edits = new Map<string, TextEdit>();
  for (const { templatePath } of pipeline.tasks.values()) {
    const family = pipeline.loadedWith(templatePath);
    if (!family.includes(found.file) || !reachableIn(family, pipeline.template)(found)) continue;
    for (const file of family) {
      const { loads = [], text = '' } = pipeline.template(file) ?? {};
      for (const load of loads) {
        const path = loadedPath(pipeline, file, load);
        if (load.kind === 'extends' || load.withContext || !path) continue;
        if (!pipeline.loadedWith(path).includes(found.file)) continue;
        const edit = withContext(file, text, load);
        edits.set(`${file}:${load.span.start}`, { ...edit, ...pipeline.locate(edit) });
      }
    }
  }
  const where = edits.size > 1 ? `${edits.size} imports` : `the import in ${[...edits.values()][0]?.file}`;
  return edits.size ? [{ title: `Add 'with context' to ${where}`, edits: [...edits.values()] }] : [];
}

function withContext(file: string, text: string, { span }: StatementOf<'include' | 'import' | 'from'>): TextEdit {
  const inside = text
    .slice(span.start, span.end)
    .replace(/[-+]?%\}\s*$/, '')
    .trimEnd();
  const end = span.start + inside.length;
  const without = /\bwithout\s+context$/.exec(inside);
  return without
    ? { file, span: { start: span.start + without.index, end }, text: 'with context' }
    : { file, span: { start: end, end }, text: ' with context' };
}
