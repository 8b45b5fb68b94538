import type { Observer, RenderProblem } from '../jinja';
import type { Pipeline, Task } from '../project';
import { paramsOf, templateContext, variablesOf } from './context';
import { underJinjaOptions } from './jinja-options';
import { renderWithParameters, type TaskRendering } from './parameters';
import { pluginProblem } from './plugin-macros';
import { whyNoDefault } from './references';
import type { RunContext } from './run-context';

export function renderTask(pipeline: Pipeline, task: Task, context: RunContext, observer?: Observer): TaskRendering {
  const rendering = renderWithParameters(pipeline, task, templateContext(pipeline, task, context), observer);
  const own = rendering.problems.map((problem) => explained(pipeline, task, context, problem));
  const problems = underJinjaOptions(pipeline, task, own);
  return problems.length ? { ...rendering, problems } : rendering;
}

/** A declared param is undefined only while nobody has given it a value, which Airflow's form would insist on. */
function explained(pipeline: Pipeline, task: Task, context: RunContext, problem: RenderProblem): RenderProblem {
  if (problem.kind !== 'undefined') return problem;
  const { file, span } = problem;
  const text = pipeline.template(file)?.text ?? '';
  const ofPlugin = pluginProblem(text, problem);
  if (ofPlugin) return ofPlugin;
  const name = text.slice(span.start, span.end).replace(/^['"]|['"]$/g, '');
  const param = paramsOf(pipeline, task).get(name);
  if (!param || param.default !== undefined || !/params\s*[.[]\s*['"]?$/.test(text.slice(0, span.start).slice(-40))) {
    return problem;
  }
  const why = whyNoDefault(param, variablesOf(pipeline, context)) ?? 'Give it a value for this run.';
  return {
    file,
    span,
    kind: 'unfaithful',
    message: `The param '${name}' has no default. ${why}`,
  };
}
