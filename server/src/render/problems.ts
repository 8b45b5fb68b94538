// How a render's problems are shown.
import { type CommonCode, type Diagnostic, diagnostic, type FileSpan, listed, misspelling } from '../base';
import type { Rendering, RenderProblem } from '../jinja';
import { loadableNames, type Pipeline } from '../project';

export function problemDiagnostic(pipeline: Pipeline, problem: RenderProblem): Diagnostic {
  const { file, span, message, candidates } = problem;
  const text = pipeline.template(file)?.text ?? '';
  const code = codeOf(problem, text.slice(Math.max(0, span.start - 40), span.start));
  if (problem.kind === 'stand_in') return diagnostic('cannot-preview', problem, message);
  if (code === 'cannot-preview') {
    return diagnostic(
      code,
      problem,
      /previewed faithfully/.test(message) ? message : `Cannot be previewed faithfully. ${message}`,
    );
  }
  if (code === 'missing-conf') {
    return diagnostic(code, problem, `${message} A run without that conf fails here. Use .get() or declare a param.`);
  }
  const names = code === 'missing-template' ? loadableNames(pipeline) : candidates;
  return names ? misspelling(code, nameAt(text, problem), names, message) : diagnostic(code, problem, message);
}

function codeOf({ kind }: RenderProblem, before: string): CommonCode {
  if (kind === 'syntax') return 'template-syntax';
  if (kind === 'not_found') return 'missing-template';
  if (kind === 'unfaithful') return 'cannot-preview';
  if (kind !== 'undefined') return 'render-error';
  const owner = /\b(params|conf)\s*[.[]\s*['"]?$/.exec(before)?.[1];
  return owner === 'params' ? 'unknown-param' : owner ? 'missing-conf' : 'unknown-name';
}

/** A name that is written as a string, without its quotes. */
function nameAt(text: string, { file, span }: FileSpan): FileSpan & { name: string } {
  const quote = /^(['"]).*\1$/s.test(text.slice(span.start, span.end)) ? 1 : 0;
  const [start, end] = [span.start + quote, span.end - quote];
  return { file, span: { start, end }, name: text.slice(start, end) };
}

/** What is said beside SQL that has stand-ins. */
export function standInNote({ standIns }: Rendering): string {
  const what = standIns.length > 1 ? 'stand-ins' : 'a stand-in';
  return `This has ${what} for ${listed(standIns, 'and')}, so Airflow may send other SQL.`;
}
