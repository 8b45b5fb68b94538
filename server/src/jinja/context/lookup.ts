import { lookUpGlobal } from '../library/globals';
import { unfaithful } from '../problem';
import type { TemplateContext } from '../types';
import { fromData } from '../values/collections';
import type { Value } from '../values/value';
import { ALL_CONTEXT_NAMES, whyMissing } from './names';

/** The names that Airflow gives one render. */
export function airflowLookup(context: TemplateContext): (name: string) => Value | undefined {
  const params = fromData(new Map([...context.params, ...context.conf]), 'params');
  return (name) => {
    if (!ALL_CONTEXT_NAMES.includes(name) || whyMissing(name, context)) return lookUpGlobal(name);
    if (name === 'params') return params;
    if (name === 'run_id') return context.runId;
    const ds = new Date(context.logicalDate ?? 0).toISOString().slice(0, 10);
    if (name === 'ds' || name === 'ds_nodash') return name === 'ds' ? ds : ds.replaceAll('-', '');
    return unfaithful(`'${name}'`);
  };
}
