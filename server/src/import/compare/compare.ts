// Lists how a pipeline and a written DAG differ. It shares no code with `adopt`, so that it can find that one's mistakes.
import { once } from '../../base';
import { edgeLabels, isReference, type Macro } from '../../config';
import { upstreamIds } from '../../graph';
import { discoveryOf, idNamed, manifestOf, type Pipeline } from '../../project';
import { isSecretName, MASK, maskerOf, newRunContext, secretMasker, secretsInJson } from '../../render';
import { type Arguments, type DagExport, needsSearchPath, type Value, type WrittenDag } from '../written';
import { compareParams } from './params';
import { type Comparison, Report } from './report';
import { compareSchedule } from './schedule';
import { type Sides, sidesOf } from './sides';
import { compareTask, judgeSetting } from './task';
import { argumentsOf, asValue, listOf } from './values';

const GROUP_DEFAULTS = { tooltip: '', ui_color: 'CornflowerBlue', ui_fgcolor: '#000', group_display_name: '' };
const QUOTED_SECRET = /((?:password|pwd|secret|token)'?\s*[:=]\s*N?')(?!\{)[^']+/gi;
const SOURCES = { variable: 'Variable', connection: 'connection', env: 'environment variable' };

export function compare(pipeline: Pipeline, exported: DagExport, dag: WrittenDag): Comparison {
  const found: Comparison = { differences: [], notCompared: [] };
  const report = new Report(found, { kind: 'dag', id: dag.id });
  const sides = sidesOf(pipeline, exported, dag);
  compareDag(sides, report);
  compareGroups(sides, report);
  pairUp('task', pipeline.tasks, dag.tasks, report, (task, written, own) => compareTask(sides, task, written, own));
  compareEdges(sides, report);
  return withoutSecrets(found, pipeline);
}

function pairUp<Ours, Theirs extends { id: string }>(
  kind: 'task' | 'group',
  ours: Map<string, Ours>,
  theirs: Theirs[],
  report: Report,
  comparePair: (ours: Ours, theirs: Theirs, report: Report) => void,
): void {
  for (const written of theirs) {
    const own = ours.get(written.id);
    if (own) comparePair(own, written, report.about(kind, written.id));
    else report.about(kind, written.id).onlyIn('dag');
  }
  const ids = new Set(theirs.map(({ id }) => id));
  for (const id of ours.keys()) if (!ids.has(id)) report.about(kind, id).onlyIn('pipeline');
}

function compareDag(sides: Sides, report: Report): void {
  const { pipeline, exported, dag } = sides;
  const { settings } = pipeline;
  report.value('dag_id', pipeline.dagId, dag.id);
  compareSchedule(settings, dag, report);
  const { template_searchpath: searchPath, ...args } = argumentsOf(settings.dagArgs);
  const ours: Arguments = {
    description: settings.description ?? null,
    tags: settings.tags,
    doc_md: discoveryOf(pipeline.files).doc ?? null,
    ...(settings.maxActiveRuns !== undefined && { max_active_runs: settings.maxActiveRuns }),
    ...args,
  };
  report.values('', ours, dag.args, exported.dagDefaults, judgeSetting);
  // Our own tasks bring their files along, and their text is compared.
  if (dag.tasks.some((task) => pipeline.tasks.get(task.id)?.operator && needsSearchPath(dag, task)))
    report.value(
      'template_searchpath',
      listOf(searchPath),
      dag.searchPath.map(({ written }) => written),
    );
  compareParams([pipeline.params], [dag.params], report);
  compareMacros('macros', settings.macros, dag.macros, report);
  compareMacros('filters', settings.filters, dag.filters, report);

  if (dag.subclass)
    report.cannotCompare('class', `The DAG is a ${dag.subclass}, which may do more than its arguments show.`);
  for (const { source, name, line, steers } of exported.reads) {
    if (!steers) continue;
    const why = `The DAG reads it${line ? ` at ${exported.file}:${line}` : ''}, and may be another DAG where it has another value.`;
    report.cannotCompare(`${SOURCES[source]} ${name}`, why);
  }
}

function compareMacros(what: string, macros: Map<string, Macro>, theirs: Arguments, report: Report): void {
  const ours = [...macros].flatMap(([name, { importPath, written: value }]): [string, Value][] => {
    if (importPath) return [[name, { type: 'import', path: importPath }]];
    // A plugin's is Airflow's to give, and one for a reference is compared where a template uses it.
    if (value === undefined || (isReference(value) && !Object.hasOwn(theirs, name))) return [];
    return [[name, asValue(value)]];
  });
  report.values(`${what}.`, Object.fromEntries(ours), theirs);
}

function compareGroups({ pipeline, dag }: Sides, report: Report): void {
  const parents = new Map(dag.groups.map(({ id, parent }) => [id, parent]));
  const used = new Set(dag.tasks.flatMap(({ group }) => groupsAround(group, (id) => parents.get(id))));
  for (const { id } of dag.groups.filter(({ id }) => !used.has(id)))
    report.about('group', id).cannotCompare('presence', 'It has no task, and a pipeline has no empty groups.');
  const groups = dag.groups.filter(({ id }) => used.has(id));
  pairUp('group', pipeline.groups, groups, report, (group, written, own) => {
    own.value('group', group.parent ?? null, written.parent ?? null);
    own.value('prefix_group_id', group.prefix, written.prefix);
    own.values('', { tooltip: group.tooltip ?? '', ...argumentsOf(group.args) }, written.args, GROUP_DEFAULTS);
    if (written.mapped) own.cannotCompare('expand', 'It is a mapped group, which no manifest can state.');
  });
}

/** From the innermost. */
function groupsAround(group: string | undefined, parentOf: (id: string) => string | undefined): string[] {
  const all: string[] = [];
  for (let id = group; id !== undefined && !all.includes(id); id = parentOf(id)) all.push(id);
  return all;
}

/** The edges of a task that one side lacks go without saying. */
function compareEdges({ pipeline, dag }: Sides, report: Report): void {
  const written = new Set(dag.tasks.map(({ id }) => id));
  const isShared = (id: string) => written.has(id) && pipeline.tasks.has(id);
  const idOf = (from: string, to: string) => `${from} >> ${to}`;
  const ours = new Set(
    [...upstreamIds(pipeline)].flatMap(([to, all]) =>
      isShared(to) ? all.filter(isShared).map((from) => idOf(from, to)) : [],
    ),
  );
  const labels = new Map(
    edgeLabels(manifestOf(pipeline.files).yaml, []).map(({ from, to, label }) => [
      idOf(idNamed(pipeline, from.name), idNamed(pipeline, to.name)),
      label,
    ]),
  );
  const endsOf = (id: string) => [
    id,
    ...groupsAround(pipeline.tasks.get(id)?.group, (it) => pipeline.groups.get(it)?.parent),
  ];
  for (const { from, to, label } of dag.edges.filter(({ from, to }) => isShared(from) && isShared(to))) {
    const own = report.about('edge', idOf(from, to));
    const candidates = labels.size
      ? endsOf(from).flatMap((start) => endsOf(to).map((end) => labels.get(idOf(start, end))))
      : [];
    if (ours.delete(idOf(from, to))) own.value('label', candidates.find(Boolean), label);
    else own.onlyIn('dag');
  }
  for (const id of ours) report.about('edge', id).onlyIn('pipeline');
}

/** The export has none, but the pipeline's own values are shown too. */
function withoutSecrets({ differences, notCompared }: Comparison, pipeline: Pipeline): Comparison {
  const known = once(() => secretMasker(pipeline, newRunContext(pipeline, new Date(0))));
  const mask = (text: string) =>
    maskerOf(secretsInJson('', JSON.stringify(text)))(known()(text)).replace(QUOTED_SECRET, `$1${MASK}`);
  const hidden = (what: string, text: string | null) =>
    text && (isSecretName(what) && /^['"]/.test(text) ? MASK : mask(text));
  return {
    differences: differences.map((it) => ({
      ...it,
      pipeline: hidden(it.what, it.pipeline),
      dag: hidden(it.what, it.dag),
      ...(it.diff && { diff: it.diff.map(mask) }),
    })),
    notCompared,
  };
}
