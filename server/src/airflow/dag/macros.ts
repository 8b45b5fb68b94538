// `parameters`, `macros` and `filters` as arguments.

import { type DagSettings, type Macro, parameterValues } from '../../config';
import { airflowSource } from '../../jinja';
import { type Pipeline, sendsSql, type Task, taskReferences } from '../../project';
import type { Imports } from './imports';
import { type Entries, literal, optionalDict, type PythonCode, string } from './python';
import { valueCode } from './values';

export function macroArguments(settings: DagSettings, imports: Imports): Entries {
  const codeOf = ({ importPath, written }: Macro): PythonCode | undefined => {
    if (importPath) return imports.nameOf(importPath);
    return written === undefined ? undefined : valueCode(written, imports);
  };
  const dictOf = (macros: Map<string, Macro>) => optionalDict([...macros].map(([name, one]) => [name, codeOf(one)]));
  return [
    ['user_defined_macros', dictOf(settings.macros)],
    ['user_defined_filters', dictOf(settings.filters)],
  ];
}

export function parameterArguments(pipeline: Pipeline, task: Task): Entries {
  const values = shippedParameters(pipeline, task);
  const style = task.parameters?.style;
  // A task group lives in a DAG whose filters aren't the pipeline's, so the operator is told which to leave.
  const replaced = sendsSql(task) ? ['sql', 'ident'].filter((name) => pipeline.settings.filters.has(name)) : [];
  return [
    ['parameters', values && literal(values)],
    ['placeholders', style && string(style)],
    ['dag_filters', replaced.length ? literal(replaced) : undefined],
  ];
}

/** With each text as the template that Airflow gets. */
export function shippedParameters(pipeline: Pipeline, { parameters }: Task) {
  return (
    parameters &&
    parameterValues(parameters, ({ path, text }) => {
      const template = pipeline.template(path);
      return template ? airflowSource(template, pipeline.resolveTask, taskReferences(pipeline, path)) : text;
    })
  );
}
