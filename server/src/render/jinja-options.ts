// What `dag_args` change in Airflow's Jinja. Ours has only the defaults, so it says where that makes a difference.
import { same } from '../base';
import type { Data, RenderProblem } from '../jinja';
import { loadedByTask, type Pipeline, type Task } from '../project';

const DEFAULTS = new Map<string, Data>([
  ['trim_blocks', false],
  ['lstrip_blocks', false],
  ['keep_trailing_newline', false],
  ['autoescape', false],
  ['newline_sequence', '\n'],
  ['extensions', ['jinja2.ext.do']],
]);
const ONLY_FOR_SPEED = new Set(['cache_size', 'auto_reload', 'optimized', 'bytecode_cache']);
/** The text that an option bears on. Any other may bear on all of it. */
const BEARS_ON = new Map([
  ['trim_blocks', /(?<!-)[%#]\}(?=[\r\n])/],
  ['lstrip_blocks', /(?<=^[ \t]+)\{[%#](?!-)/m],
  ['keep_trailing_newline', /[\r\n]$/],
  ['autoescape', /\{\{|<</],
  ['finalize', /\{\{|<</],
  ['extensions', /\{%/],
]);

/** The problems of a task's render, as they are under those arguments. */
export function underJinjaOptions(pipeline: Pipeline, task: Task, problems: RenderProblem[]): RenderProblem[] {
  const { dagArgs } = pipeline.settings;
  const options = dagArgs.get('jinja_environment_kwargs');
  for (const [name, value] of options instanceof Map ? options : []) {
    if (ONLY_FOR_SPEED.has(name) || same(DEFAULTS.get(name), value)) continue;
    for (const file of loadedByTask(pipeline, task)) {
      const { text = '', headerEnd = 0 } = pipeline.template(file) ?? {};
      const found = (BEARS_ON.get(name) ?? /\S+/).exec(text.slice(headerEnd));
      if (!found) continue;
      const start = headerEnd + found.index;
      const message = `The DAG's jinja_environment_kwargs set '${name}', which only Airflow follows.`;
      return [{ kind: 'unfaithful', file, span: { start, end: start + found[0].length }, message }];
    }
  }
  if (!toleratesUndefined(pipeline)) return problems;
  return problems.map((problem) =>
    problem.kind === 'undefined'
      ? {
          ...problem,
          kind: 'unfaithful',
          message: `${problem.message} The DAG's template_undefined decides what follows.`,
        }
      : problem,
  );
}

/** An undefined name may be no error in Airflow. */
export function toleratesUndefined({ settings }: Pipeline): boolean {
  const value = settings.dagArgs.get('template_undefined');
  return value instanceof Map && !/^jinja2(\.runtime)?\.StrictUndefined$/.test(String(value.get('$import')));
}
