// What a pipeline must be for a DAG to be made of it, in any form.
import path from 'node:path';
import { capped, checkPipeline } from '../analysis';
import { isError } from '../base';
import { stopsGenerate } from '../checks';
import { MANIFEST, type OutputForm } from '../config';
import type { Opened } from '../disk';
import { type HouseStyle, loadHouseStyle } from './dag/house-style';
import { Refused } from './refusal';

/** `templates` is from the working directory, and wins over the manifest's. */
export function styleOf({ root, pipeline }: Opened, form: OutputForm, templates?: string): HouseStyle {
  const { settings, tasks } = pipeline;
  if (tasks.size === 0) throw new Refused(`There is no task in ${root}. Add a .sql file.`);
  // Halfway through a deployment, the scripts alone would make a DAG of what the manifest excludes.
  if (form === 'parse_time' && pipeline.text(MANIFEST) === undefined)
    throw new Refused(`A parse-time DAG needs a ${MANIFEST}, and ${root} has none.`);
  const folder = templates ?? (settings.templates && path.resolve(root, settings.templates));
  const style = loadHouseStyle(folder && path.resolve(folder));
  if (form !== 'dag' && style.extension !== 'py')
    throw new Refused(`The form ${form} is Python, but the DAG template in ${folder} writes .${style.extension}.`);
  return style;
}

export function refuseErrors(all: Opened[]): void {
  const checked = all.map((one) => ({ ...one, errors: checkPipeline(one.pipeline).filter(stopsGenerate) }));
  const causes = checked.flatMap(({ root, pipeline, errors }) =>
    capped(errors).map(({ file, span, message }) => {
      const at = pipeline.position(file, span.start);
      return `${all.length > 1 ? path.join(root, at.file) : at.file}:${at.line}:${at.column}: ${message}`;
    }),
  );
  if (causes.length === 0) return;
  const stoppers = checked.flatMap(({ errors }) => errors);
  const { length } = stoppers;
  const [one, many] = stoppers.every(isError) ? ['an error', 'errors'] : ['something to settle', 'things to settle'];
  const count = length === 1 ? one : `${length} ${many}`;
  const subject = all.length > 1 ? 'the pipelines have' : 'the pipeline has';
  throw new Refused(`Nothing was generated, because ${subject} ${count}:`, causes);
}
