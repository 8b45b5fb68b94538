import { type Diagnostic, isError, kindOf, type Pipeline, sendsSql } from '../pipeline';
import type { DataObject, Use } from '../pipeline/data/model';
import { byTask, inWords, type Parties, partiesOf } from '../pipeline/data/parties';
import { type Precedes, reachability } from '../pipeline/reach';
import type { Project } from './project';
import type { EdgeView, PipelineView, TableView, TaskView } from './protocol';

export function viewOf(project: Pick<Project, 'path' | 'root' | 'snapshot' | 'diagnostics'>): PipelineView {
  const { pipeline } = project.snapshot();
  const diagnostics = project.diagnostics();
  const byFile = new Map<string, Diagnostic[]>();
  for (const found of diagnostics) if (!byFile.get(found.file)?.push(found)) byFile.set(found.file, [found]);
  const unreadable = new Set(pipeline.lineage.unknowns.map(({ task }) => task));
  const tasks = [...pipeline.tasks.values()].map((task): TaskView => {
    const { id, name, group, file, templatePath, declaration, settings, model } = task;
    const kind = kindOf(task);
    const whole = pipeline.locate({
      file: templatePath,
      span: { start: 0, end: pipeline.template(templatePath)?.text.length ?? 0 },
    });
    const own = (byFile.get(whole.file) ?? []).filter(
      ({ span }) => whole.span.start <= span.start && span.start <= whole.span.end,
    );
    return {
      id,
      name,
      group,
      location: file ? { file, line: 1, column: 1 } : pipeline.position(declaration.file, declaration.span.start),
      kind: kind === 'sql' || kind === 'model' ? (model?.kind ?? 'script') : kind,
      sendsSql: sendsSql(task),
      object: model && `${model.schema}.${model.name}`,
      hasUnknownTables: unreadable.has(id),
      connId: settings.connId,
      database: settings.database,
      triggerRule: settings.triggerRule,
      doc: settings.doc,
      errors: own.filter(isError).length,
      warnings: own.filter(({ severity }) => severity === 'warning').length,
    };
  });
  return {
    path: project.path,
    root: project.root,
    dagId: pipeline.dagId,
    tasks,
    groups: [...pipeline.groups.values()].map(({ id, name, parent, tooltip }) => ({ id, name, parent, tooltip })),
    edges: edgesOf(pipeline),
    tables: tablesOf(pipeline),
    environments: pipeline.environments.map((each) => ({
      name: each.name,
      protected: each.protected,
      connections: each.connections,
    })),
    errors: diagnostics.filter(isError).length,
  };
}

function edgesOf(pipeline: Pipeline): EdgeView[] {
  return pipeline.links.map(({ from, to, reasons }) => ({
    from: from.tasks,
    to: to.tasks,
    fromGroup: from.group,
    toGroup: to.group,
    reasons: reasons.map(({ kind, text, file, span }) => ({ kind, text, ...pipeline.position(file, span.start) })),
  }));
}

function tablesOf(pipeline: Pipeline): TableView[] {
  const precedes = reachability([...pipeline.tasks.keys()], pipeline.links);
  return pipeline.lineage.objects.flatMap((object): TableView[] => {
    const { label, kind = 'table' } = object;
    if (kind !== 'table' && kind !== 'view') return [];
    const parties = partiesOf(object);
    const [creators, writers] = [[...parties.creators.values()], [...parties.writers.values()]];
    const readers = withViewsAsReaders(object, parties, precedes);
    // What nothing reads is a result if one task fills it. A log that every task adds to would only hide the rest.
    if (!readers.length && writers.length !== 1) return [];

    // An edge is left out if it would lead back to an earlier task.
    const isBack = (read: Use, write: Use) => precedes(read.task, write.task);
    const useful = writers.filter((write) => !readers.length || readers.some((read) => !isBack(read, write)));
    const fillers = useful.length ? useful : creators;
    const served = readers.filter((read) => !fillers.length || fillers.some((write) => !isBack(read, write)));
    const sources = fillers.filter((write) => !served.some((read) => isBack(read, write)));
    const drawn = new Set([...sources, ...served]);
    const others = [...readers, ...writers].filter((use) => !drawn.has(use));
    const told = (uses: Use[]) =>
      uses.map((use) => ({
        task: use.task,
        text: inWords(object, use),
        ...pipeline.position(use.file, use.span.start),
      }));
    return [{ label, kind, writers: told(sources), readers: told(served), others: told(others) }];
  });
}

/** Rows go through a view, so the task that defines it stands for its readers, unless it runs before the rows are there. */
function withViewsAsReaders(
  { mentions }: DataObject,
  { creators, writers, readers }: Parties,
  precedes: Precedes,
): Use[] {
  const inViews = mentions.filter(
    ({ role, within, task }) =>
      role === 'read' && within?.kind === 'view' && ![...writers.keys()].some((writer) => precedes(task, writer)),
  );
  const direct = [...readers.values()].filter(({ through }) => !inViews.some(({ within }) => within === through));
  const definers = inViews
    .filter(({ task }) => !creators.has(task) && !writers.has(task))
    .map(({ within, ...mention }): Use => ({ ...mention, conditional: false, through: within }));
  return [...byTask([...direct, ...definers]).values()];
}
