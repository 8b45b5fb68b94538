import type { OutputForm } from '../../config';
import type { Pipeline } from '../../project';
import { IGNORE_EVERYTHING, OPERATOR_PACKAGE } from '../operators';
import { type HouseStyle, loadHouseStyle } from './house-style';
import { lineageFile } from './lineage';
import { scriptsOf, templateFolderOf } from './scripts';
import { dagSource } from './source';
import { groupModuleOf } from './task-group';

export const dagFileOf = ({ dagId }: Pipeline, { extension }: HouseStyle, form: OutputForm): string =>
  form === 'task_group' ? `${groupModuleOf(dagId)}/__init__.py` : `${dagId}.${extension}`;

/** A template for another scheduler has no use for what is Airflow's. */
export const isForAirflow = (dag: string): boolean => dag.includes(OPERATOR_PACKAGE);

/** The text of each of a DAG's own files by its path from the output folder, the DAG file first. */
export function generateFiles(
  pipeline: Pipeline,
  inline: boolean = pipeline.settings.inline,
  style: HouseStyle = loadHouseStyle(),
  form: OutputForm = 'dag',
): Map<string, string> {
  const scripts = scriptsOf(pipeline, inline);
  const dag = dagSource(pipeline, scripts, style, form).source;
  const folder = templateFolderOf(pipeline.dagId);
  const files = new Map([[dagFileOf(pipeline, style, form), dag]]);
  if (form === 'task_group')
    files.set(`${groupModuleOf(pipeline.dagId)}/.airflowignore`, `# A task group, not a DAG.\n${IGNORE_EVERYTHING}`);
  if (inline) return files;
  if (isForAirflow(dag)) files.set(`${folder}/.airflowignore`, `# Templates, not DAGs.\n${IGNORE_EVERYTHING}`);
  const lineage = isForAirflow(dag) ? lineageFile(pipeline) : [];
  for (const [path, text] of [...scripts.texts, ...lineage]) files.set(`${folder}/${path}`, text);
  return files;
}
