import fs from 'node:fs';
import { parseTemplate, render, type TemplateContext } from '../../server/src/jinja';
import { parseContextFile } from '../../server/src/render/context-file';

export const MAIN = 'case.sql';

const RUN = { runId: '', logicalDate: '', params: {}, variables: {}, xcoms: {} };

const file = parseContextFile(caseFile('jinja/context.json'), RUN);

export const CONTEXT = {
  airflow: { major: 3, minor: 1 },
  complete: true,
  runId: file.runId,
  ...file.given,
} as TemplateContext;

export function caseFile(name: string): string {
  return fs.readFileSync(`test/cases/${name}`, 'utf8');
}

export function hostOf(files: Record<string, string>) {
  const templates = new Map(Object.entries(files).map(([path, text]) => [path, parseTemplate(text)]));
  return { template: (path: string) => templates.get(path), resolveTask: () => undefined };
}

export function rendered(text: string, files: Record<string, string> = {}) {
  return render(MAIN, CONTEXT, hostOf({ ...files, [MAIN]: text }));
}

/** In the form of a case: the text, or the kind of the first problem. */
export function outcome(text: string, files?: Record<string, string>) {
  const { sql, problems } = rendered(text, files);
  return problems[0] ? { error: problems[0].kind } : { expected: sql };
}
