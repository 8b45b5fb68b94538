import { type AirflowVersion, render, type TemplateContext } from '../../server/src/jinja';
import { parseContextFile } from '../../server/src/render/context-file';
import { caseFile, hostOf, MAIN } from './support';

export const CONTEXT_JSON = caseFile('jinja/context.json');

export function versionOf(release: string): AirflowVersion {
  const [major, minor] = release.split('.').map(Number);
  return { major, minor };
}

export function contextOf(release: string, changes: Partial<TemplateContext> = {}, json = CONTEXT_JSON) {
  const { given, runId } = parseContextFile(json, { runId: '', logicalDate: '', params: {}, variables: {}, xcoms: {} });
  return {
    airflow: versionOf(release),
    complete: true,
    ...given,
    runId,
    timezone: 'UTC',
    ...changes,
  } as TemplateContext;
}

/** In the form of a case, with the message of the first problem. */
export function outcomeIn(context: TemplateContext, template: string, files: Record<string, string> = {}) {
  const { sql, problems } = render(MAIN, context, hostOf({ ...files, [MAIN]: template }));
  return problems[0] ? { error: problems[0].kind, message: problems[0].message } : { expected: sql };
}
