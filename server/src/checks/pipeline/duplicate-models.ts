// Two models that would be stored under one name.
import { type Diagnostic, listed, reporter } from '../../base';
import { type DataObject, withSpan } from '../../catalog';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'duplicate-model': { severity: 'error' },
});

export const duplicateModels: Check = {
  codes,
  pipeline: (pipeline) =>
    lineageOf(pipeline).objects.flatMap((object) => (object.kind ? sharedModel(pipeline, object) : [])),
};

/** Ordering them is no cure: the later one would replace the other's table. */
function sharedModel(pipeline: Pipeline, { label, uses }: DataObject): Diagnostic[] {
  const models = uses.filter(({ role, task }) => role === 'create' && pipeline.tasks.get(task)?.model);
  const message = `${listed(models.map(({ task }) => task))} would each be stored as ${label}. Rename one, or give it another 'schema'.`;
  return models.slice(1).map((use) => diagnostic('duplicate-model', withSpan(pipeline, use), message));
}
