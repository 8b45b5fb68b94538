import type { Report } from '../analysis';
import { type Diagnostic, isError, lastIndexAtOrBefore } from '../base';
import { MANIFEST } from '../config';
import { kindOf, type Pipeline, sendsSql, type Task } from '../project';
import { type Drawing, drawingOf, move } from './drawing';
import type { PipelineView, TaskView } from './protocol';

/** Keeps one pipeline's view up to date with its reports, each of which it must be given. */
export interface ViewKeeper {
  follow(report: Report): void;
  isStale(): boolean;
  /** The view, if it may differ from the last one that was taken. */
  take(): PipelineView | undefined;
}

export function viewKeeper(home: Pick<PipelineView, 'path' | 'root'>): ViewKeeper {
  let latest: Report | undefined;
  let drawing: Drawing | undefined;
  let isStale = false;
  return {
    follow(report) {
      if (report.graph !== latest?.graph) drawing = undefined;
      const hasMoved = drawing !== undefined && move(drawing, report.moves);
      isStale ||= !drawing || hasMoved || !latest || !sameCounts(latest, report);
      latest = report;
    },
    isStale: () => isStale,
    take() {
      if (!latest || !isStale) return undefined;
      const { pipeline, diagnostics } = latest;
      drawing ??= drawingOf(pipeline);
      const { edges, tables, withUnknownTables } = drawing;
      isStale = false;
      return {
        path: home.path,
        root: home.root,
        dagId: pipeline.dagId,
        tasks: [...pipeline.tasks.values()].map((task) =>
          taskView(pipeline, task, diagnostics, withUnknownTables.has(task.id)),
        ),
        groups: [...pipeline.groups.values()].map(({ id, name, parent, tooltip }) => ({ id, name, parent, tooltip })),
        edges,
        tables,
        environments: pipeline.environments.map((each) => ({
          name: each.name,
          protected: each.protected,
          connections: each.connections,
        })),
        errors: [...diagnostics.values()].reduce((sum, found) => sum + found.filter(isError).length, 0),
      };
    },
  };
}

/** The manifest's problems count for the task in whose SQL they lie, so their places matter too. */
function sameCounts(before: Report, after: Report): boolean {
  const tally = (file: string, found: Diagnostic[] = []): string =>
    found
      .map(({ severity, span }) => (file === MANIFEST ? severity + span.start : severity))
      .sort()
      .join();
  return [...after.changed].every(
    (file) => tally(file, before.diagnostics.get(file)) === tally(file, after.diagnostics.get(file)),
  );
}

function taskView(
  pipeline: Pipeline,
  task: Task,
  diagnostics: Report['diagnostics'],
  hasUnknownTables: boolean,
): TaskView {
  const { id, name, group, file, declaration, settings, model } = task;
  const kind = kindOf(task);
  const own = file
    ? (diagnostics.get(file) ?? [])
    : problemsInManifest(pipeline, task, diagnostics.get(MANIFEST) ?? []);
  return {
    id,
    name,
    group,
    location: file ? { file, line: 1, column: 1 } : pipeline.position(declaration.file, declaration.span.start),
    kind: kind === 'sql' || kind === 'model' ? (model?.kind ?? 'script') : kind,
    sendsSql: sendsSql(task),
    object: model && `${model.schema}.${model.name}`,
    hasUnknownTables,
    connId: settings.connId,
    database: settings.database,
    triggerRule: settings.triggerRule,
    doc: settings.doc,
    errors: own.filter(isError).length,
    warnings: own.filter(({ severity }) => severity === 'warning').length,
  };
}

/** Those that lie in the task's SQL. */
function problemsInManifest(pipeline: Pipeline, { templatePath: file }: Task, sorted: Diagnostic[]): Diagnostic[] {
  const { span } = pipeline.locate({ file, span: { start: 0, end: pipeline.template(file)?.text.length ?? 0 } });
  const countUpTo = (offset: number): number => lastIndexAtOrBefore(sorted, offset, (found) => found.span.start) + 1;
  return sorted.slice(countUpTo(span.start - 1), countUpTo(span.end));
}
