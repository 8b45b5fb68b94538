import { type Diagnostic, isError, type Link, type LinkEnd, type Pipeline } from '../pipeline';
import type { Project } from './project';
import type { PipelineView, TaskView } from './protocol';

export function viewOf(project: Project): PipelineView {
  const { pipeline } = project.snapshot();
  const diagnostics = project.diagnostics();
  const byFile = new Map<string, Diagnostic[]>();
  for (const found of diagnostics) if (!byFile.get(found.file)?.push(found)) byFile.set(found.file, [found]);
  const tasks = [...pipeline.tasks.values()].map(
    ({ id, name, group, file, templatePath, declaration, settings }): TaskView => {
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
        connId: settings.connId,
        database: settings.database,
        triggerRule: settings.triggerRule,
        doc: settings.doc,
        errors: own.filter(isError).length,
        warnings: own.filter(({ severity }) => severity === 'warning').length,
      };
    },
  );
  return {
    path: project.path,
    root: project.root,
    dagId: pipeline.dagId,
    tasks,
    groups: [...pipeline.groups.values()].map(({ id, name, parent, tooltip }) => ({ id, name, parent, tooltip })),
    edges: edgesOf(pipeline),
    environments: pipeline.environments.map((each) => ({
      name: each.name,
      protected: each.protected,
      connections: each.connections,
    })),
    errors: diagnostics.filter(isError).length,
  };
}

function edgesOf(pipeline: Pipeline): PipelineView['edges'] {
  const edges = new Map<string, PipelineView['edges'][number]>();
  const ends = ({ group, tasks }: LinkEnd): string[] => (group ? [group] : tasks);
  const reasonsOf = ({ reasons }: Link) =>
    reasons.map(({ kind, text, file, span }) => ({ kind, text, ...pipeline.position(file, span.start) }));
  for (const link of pipeline.links) {
    for (const from of ends(link.from)) {
      for (const to of ends(link.to)) {
        const earlier = edges.get(`${from} ${to}`)?.reasons ?? [];
        edges.set(`${from} ${to}`, { from, to, reasons: [...earlier, ...reasonsOf(link)] });
      }
    }
  }
  return [...edges.values()];
}
