// From the rows to the files of each pipeline. Nothing here does I/O.
import { groupBy } from '../base';
import { MANIFEST } from '../config';
import { upstreamIds } from '../graph';
import type { Pipeline } from '../project';
import { type DagSettings, readDagTemplate } from './dag-template';
import { type ClosureLink, edgesOf, linksByDag } from './edges';
import { manifestText } from './manifest';
import { dagIds, folderNames } from './names';
import { type Metadata, type Note, noteText, type Row, reporter } from './rows';
import { timingOf } from './schedule';
import { type ImportedTask, type Lookups, tasksOf } from './tasks';
import { type Files, pipelineIn } from './validation';

export interface PlannedDag {
  /** Its `dag_id` in the table. */
  name: string;
  dagId: string;
  folder: string;
  /** Made only when asked, since a DAG may not be wanted. */
  contents(): ImportedPipeline;
}

export interface ImportedPipeline {
  files: Files;
  /** The files as they load. */
  pipeline: Pipeline;
  notes: Note[];
}

interface Dag {
  row: Row<'dag'>;
  name: string;
  settings: DagSettings;
  notes: Note[];
}

/** Its `notes` are on rows that belong to no DAG. */
export function planImport(metadata: Metadata): { dags: PlannedDag[]; notes: Note[] } {
  const lookups = lookupsIn(metadata);
  const dags = metadata.dag.map((row) => dagOf(row, lookups));
  const dagById = new Map<string | null, Dag>(dags.map((dag) => [dag.row.id, dag]));
  const notes: Note[] = [];
  for (const table of ['dag_task', 'schedule'] as const) {
    for (const { id, id_dag } of metadata[table]) {
      if (!dagById.has(id_dag))
        reporter(notes, table, id)(`It is left out, since there is no dag ${id_dag ?? 'NULL'}.`);
    }
  }
  const usedTasks = new Set(metadata.dag_task.filter(({ id_dag }) => dagById.has(id_dag)).map((row) => row.id_task));
  for (const { id, name } of metadata.task) {
    if (!usedTasks.has(id)) reporter(notes, 'task', id)(`'${name}' is left out, since no DAG has it.`);
  }

  const owners = new Map(metadata.dag_task.map(({ id, id_dag }) => [id, dagById.get(id_dag)]));
  const links = linksByDag(metadata.seq_dag_task, (id) => owners.get(id), notes);
  const members = groupBy(metadata.dag_task, ({ id_dag }) => id_dag);
  const schedules = groupBy(metadata.schedule, ({ id_dag }) => id_dag);
  // Over every DAG, so that a folder's name doesn't depend on which are asked for.
  const ids = dagIds(dags.map(({ settings }) => settings.dagId));
  const folders = folderNames(ids);
  const planned = dags.map((dag, index): PlannedDag => {
    const { row, name, settings } = dag;
    const dagId = ids[index] ?? '';
    const contents = (): ImportedPipeline => {
      const own = [...dag.notes];
      const report = reporter(own, 'dag', row.id);
      if (dagId !== settings.dagId)
        report(`It is renamed from '${settings.dagId}', which is taken or can't name a file.`);
      const keys = { dag_id: dagId, ...timingOf(row, schedules.get(row.id) ?? [], own), ...settings.keys };
      const tasks = tasksOf(members.get(row.id) ?? [], lookups, settings.imports, own);
      const upstream = upstreamOf(tasks, links.get(dag) ?? [], settings);
      const notes = [...new Map(own.map((note) => [noteText(note), note])).values()];
      const files: Files = new Map([
        [MANIFEST, manifestText({ keys, defaults: settings.defaults, tasks, upstream, notes })],
        ...tasks.flatMap(({ file }) => (file ? [[file.name, file.text] as const] : [])),
      ]);
      const pipeline = pipelineIn(files);
      return { files, pipeline, notes: [...notes, ...addedEdges(pipeline, tasks, upstream)] };
    };
    return { name, dagId, folder: folders[index] ?? '', contents };
  });
  return { dags: planned, notes };
}

function lookupsIn({ task, template }: Metadata): Lookups {
  const tasks = new Map<string | null, Row<'task'>>(task.map((row) => [row.id, row]));
  const templates = new Map(template.map(({ id, template_src }) => [id, template_src?.trim() || undefined]));
  return {
    task: (id) => tasks.get(id),
    template(id, report) {
      const text = templates.get(id ?? '');
      // Where there are no templates at all, that is no news about one row.
      if (!text && templates.size)
        report(id === null ? 'It has no template' : `Its template ${id} is missing or empty`);
      return text;
    },
  };
}

function dagOf(row: Row<'dag'>, lookups: Lookups): Dag {
  const [name, notes]: [string, Note[]] = [row.dag_id ?? '', []];
  const template = lookups.template(row.id_template, (why) => reporter(notes, 'dag', row.id)(`${why}.`));
  const settings = readDagTemplate(template, name, reporter(notes, 'template', row.id_template ?? ''));
  return { row, name, notes, settings };
}

/** For each task that waits for any, their ids in the order of the rows. */
function upstreamOf(tasks: ImportedTask[], links: ClosureLink[], { defaults }: DagSettings): Map<string, string[]> {
  const ids = new Map(tasks.filter(({ isActive }) => isActive).map(({ row, id }) => [row, id]));
  // Under another trigger rule, an edge that a path implies still changes what runs.
  const hasRules = [defaults, ...tasks.map(({ keys }) => keys)].some(
    ({ trigger_rule = 'all_success' }) => trigger_rule !== 'all_success',
  );
  const upstream = new Map([...ids.values()].map((id): [string, string[]] => [id, []]));
  for (const [parent, children] of edgesOf(links, new Set(ids.keys()), hasRules)) {
    for (const child of children) upstream.get(ids.get(child) ?? '')?.push(ids.get(parent) ?? '');
  }
  return new Map([...upstream].filter(([, parents]) => parents.length));
}

/** A template that pulls an XCom waits for its task, whatever the rows say. */
function addedEdges(pipeline: Pipeline, tasks: ImportedTask[], planned: Map<string, string[]>): Note[] {
  const loaded = upstreamIds(pipeline);
  return tasks.flatMap(({ row, id }) => {
    const expected = new Set(planned.get(id));
    const added = (loaded.get(id) ?? []).filter((parent) => !expected.has(parent));
    return added.map(
      (it): Note => ({ table: 'dag_task', id: row, message: `${id}: It also waits for ${it}, which its SQL names.` }),
    );
  });
}
