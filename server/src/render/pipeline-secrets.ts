// The secrets that a pipeline and a run have. They stand apart, so that the extension host can mask without loading a pipeline.
import { ifSame, query, weaklyMemoized } from '../base';
import { parameterValues, templatesIn } from '../config';
import { render } from '../jinja';
import { ownParamsOf, type Pipeline, tasksWithParameters } from '../project';
import { templateContext, variablesOf } from './context';
import type { ContextFile, RunContext, TryContext } from './run-context';
import {
  fieldSecrets,
  isSecretName,
  jsonOrNull,
  type Masker,
  maskerOf,
  mayHoldSecret,
  secretsIn,
  secretsInJson,
} from './secrets';

/** For SQL and messages: hides the secrets of variables, params and XComs. */
export function secretMasker(pipeline: Pipeline, context: RunContext | ContextFile | TryContext): Masker {
  const given = 'given' in context ? fieldSecrets([...(context.given.xcoms?.values() ?? [])]) : [];
  const pulled = [...given, ...secretsOfXcoms(context.xcoms), ...('secrets' in context ? context.secrets : [])];
  return maskerOf([...givenSecrets(pipeline, context), ...pulled]);
}

/** For results. An XCom came from such a result, so to hide its values there would hide data. */
export function dataMasker(pipeline: Pipeline, context: RunContext | ContextFile): Masker {
  return maskerOf(givenSecrets(pipeline, context));
}

function givenSecrets(pipeline: Pipeline, context: RunContext | ContextFile): string[] {
  const { params = null, conf = null } = 'given' in context ? context.given : {};
  return [
    ...[...variablesOf(pipeline, context)].flatMap(([name, value]) =>
      secretsIn(new Map([[name, [value, jsonOrNull(value)]]]), isSecretName),
    ),
    ...secretDefaults(pipeline),
    ...secretParameters(pipeline, context),
    ...fieldSecrets([params, conf]),
    ...Object.entries(context.params).flatMap(([name, json]) => secretsInJson(name, json)),
  ];
}

/** A value can be a secret by its own name, or by what its template puts around a harmless one. */
function secretParameters(pipeline: Pipeline, context: RunContext | ContextFile): string[] {
  return suspectParameters(pipeline).flatMap(({ task, parameters }) => {
    const values = { ...templateContext(pipeline, task, context), standIns: true };
    return fieldSecrets(parameterValues(parameters, ({ path }) => render(path, values, pipeline).sql));
  });
}

const suspectParameters = query((pipeline: Pipeline) =>
  tasksWithParameters(pipeline).flatMap((task) => {
    const { parameters } = task;
    const items = parameters?.items.filter((item) =>
      mayHoldSecret(
        item.name,
        templatesIn({ ...parameters, items: [item] })
          .map(({ text }) => text)
          .join(' '),
      ),
    );
    return parameters && items?.length ? [{ task, parameters: { ...parameters, items } }] : [];
  }),
);

const secretDefaults = query((pipeline: Pipeline) => {
  const declared = new Set([pipeline.params, ...ownParamsOf(pipeline)]);
  const params = [...declared].flatMap((byName) => [...byName.values()]);
  return fieldSecrets(params.map(({ name, default: value = null }) => new Map([[name, value]])));
}, ifSame);

const secretsOfXcoms = weaklyMemoized((xcoms: RunContext['xcoms']) =>
  Object.values(xcoms).flatMap((values) => Object.entries(values).flatMap(([key, json]) => secretsInJson(key, json))),
);
