import fs from 'node:fs';
import path from 'node:path';
import { checkPipeline } from '../analysis';
import { closestName, counted, type Diagnostic, isError } from '../base';
import { isFolder } from '../disk';
import { upstreamIds } from '../graph';
import {
  addressOf,
  type ImportedPipeline,
  type Note,
  noteText,
  type PlannedDag,
  planImport,
  readMetadata,
  writeFolder,
} from '../import';
import { UsageError } from './options';
import { diagnosticJson, fail, formatDiagnostic, printable, printLines, shownPath } from './output';

export interface ImportOptions {
  out: string;
  schema: string;
  dag?: string[];
  json?: boolean;
}

interface Outcome extends Omit<ImportedPipeline, 'files'> {
  dag: PlannedDag;
  folder: string;
  /** Why the folder was not written. */
  refusal?: string;
  hasFailed: boolean;
  diagnostics: Diagnostic[];
}

const NO_TASKS = 'it has no active task. Name it with --dag to write it all the same';

export async function importDags(url: string | undefined, options: ImportOptions): Promise<void> {
  const { out, schema } = options;
  if (fs.existsSync(out) && !isFolder(out)) throw new UsageError(`--out must be a folder, and ${out} is a file.`);
  const address = addressOf(url, process.env);
  if ('problem' in address) throw new UsageError(address.problem);
  const reading = await readMetadata(address, schema);
  if ('problem' in reading) return fail([`error: ${printable(reading.problem)}`]);
  const plan = planImport(reading.metadata);
  if (!plan.dags.length)
    return fail([`error: The table ${printable(schema)}.dag has no rows, so there is nothing to import.`]);

  const outcomes = chosen(plan.dags, options.dag).map((dag): Outcome => {
    const { files, pipeline, notes } = dag.contents();
    const folder = path.resolve(out, dag.folder);
    // An empty pipeline would keep `generate` from doing the others.
    if (!pipeline.tasks.size && !options.dag) {
      return { dag, folder, pipeline, notes, diagnostics: [], refusal: NO_TASKS, hasFailed: false };
    }
    const [diagnostics, refusal] = [checkPipeline(pipeline), writeFolder(folder, files)];
    return { dag, folder, pipeline, notes, diagnostics, refusal, hasFailed: !!refusal || diagnostics.some(isError) };
  });
  const notes = [...reading.notes, ...(options.dag ? [] : plan.notes)];
  const general = notes.length ? ['Outside any DAG:', ...notes.map(noteLine)] : [];
  if (options.json) printLines([JSON.stringify({ pipelines: outcomes.map(outcomeJson), notes }, null, 2)]);
  else printLines([...outcomes.flatMap(outcomeLines), ...general, summary(outcomes)]);
  if (outcomes.some(({ hasFailed }) => hasFailed)) process.exitCode = 1;
}

function chosen(dags: PlannedDag[], wanted: string[] | undefined): PlannedDag[] {
  const names = dags.map(({ name }) => name);
  const unknown = wanted?.find((name) => !names.includes(name));
  if (unknown === undefined) return dags.filter(({ name }) => wanted?.includes(name) ?? true);
  const nearest = closestName(unknown, names);
  throw new UsageError(`No DAG has the dag_id '${unknown}'.${nearest ? ` Did you mean '${nearest}'?` : ''}`);
}

function edgeCount({ pipeline }: Outcome): number {
  return [...upstreamIds(pipeline).values()].flat().length;
}

function outcomeJson(outcome: Outcome): object {
  const { dag, folder, pipeline, refusal, notes } = outcome;
  return {
    dag_id: dag.dagId,
    source_dag_id: dag.name,
    folder,
    written: !refusal,
    error: refusal ?? null,
    tasks: pipeline.tasks.size,
    edges: edgeCount(outcome),
    notes,
    diagnostics: outcome.diagnostics.map((found) => diagnosticJson(pipeline, found)),
  };
}

function outcomeLines(outcome: Outcome): string[] {
  const { folder, pipeline, refusal, notes, diagnostics } = outcome;
  const shown = printable(shownPath(folder));
  if (refusal) return [`Did not write ${shown}: ${printable(refusal)}.`];
  return [
    `Wrote ${shown}: ${counted(pipeline.tasks.size, 'task')}, ${counted(edgeCount(outcome), 'edge')}`,
    ...notes.map(noteLine),
    ...diagnostics.map((found) => `  ${formatDiagnostic(pipeline, found, folder)}`),
  ];
}

function noteLine(note: Note): string {
  return `  ${printable(noteText(note))}`;
}

function summary(outcomes: Outcome[]): string {
  const written = outcomes.filter(({ refusal }) => !refusal);
  const faulty = written.filter(({ hasFailed }) => hasFailed).length;
  const advice = faulty ? ` Mend the errors in ${faulty} of them before you generate or run.` : '';
  return `Imported ${written.length} of ${counted(outcomes.length, 'DAG')}.${advice}`;
}
