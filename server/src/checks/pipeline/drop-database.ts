// A script that would drop a database in every run.
import { type Diagnostic, reporter } from '../../base';
import { type DataObject, withSpan } from '../../catalog';
import { lineageOf } from '../../lineage';
import { disabling, type Pipeline } from '../../project';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'drop-database': { severity: 'error' },
});

export const dropDatabase: Check = {
  codes,
  pipeline: (pipeline) =>
    pipeline.lone
      ? []
      : lineageOf(pipeline).objects.flatMap((object) => (object.schema ? [] : droppedDatabase(pipeline, object))),
};

function droppedDatabase(pipeline: Pipeline, object: DataObject): Diagnostic[] {
  return object.uses
    .filter(({ verb }) => verb === 'drop')
    .map((use) => {
      const message = `Every run would drop the database ${object.label}. Keep this script out of the pipeline, with 'enabled: false'.`;
      return diagnostic('drop-database', withSpan(pipeline, use), message, disabling(pipeline, use.task));
    });
}
