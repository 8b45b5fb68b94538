// The standard requests. Each converts, calls the core, and converts back.
import * as lsp from 'vscode-languageserver';
import * as ide from '../ide';
import { MANIFEST, tasksOfFile } from '../pipeline';
import type { TaskRef } from './protocol';
import { type CheckedTarget, inCheckedFile, inFile, type Target } from './target';
import type { Workspace } from './workspace';

export const CAPABILITIES: lsp.ServerCapabilities = {
  inlayHintProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds: [lsp.CodeActionKind.QuickFix] },
};

export function registerFeatures(connection: lsp.Connection, workspace: Workspace): void {
  connection.languages.inlayHint.on(inFile(workspace, inlayHints));
  connection.onCodeLens(inFile(workspace, codeLenses));
  connection.onCodeAction(inCheckedFile(workspace, codeActions));
}

function inlayHints({ snapshot, file, convert }: Target, { range }: lsp.InlayHintParams): lsp.InlayHint[] {
  const [start, end] = [convert.offset(file, range.start), convert.offset(file, range.end)];
  return ide
    .hints(snapshot, file)
    .filter(({ offset }) => start <= offset && offset <= end)
    .map(({ offset, label, tooltip }) => ({
      position: convert.position(file, offset),
      label,
      tooltip,
      paddingLeft: true,
    }));
}

function codeLenses({ project, snapshot: { pipeline }, file, convert }: Target): lsp.CodeLens[] {
  const isManifest = file === MANIFEST;
  const tasks = isManifest ? [...pipeline.tasks.values()].filter((task) => !task.file) : tasksOfFile(pipeline, file);
  const top = lsp.Range.create(0, 0, 0, 0);
  const lens = (range: lsp.Range, title: string, command: string, argument: Partial<TaskRef>): lsp.CodeLens => ({
    range,
    command: { title, command: `sqldag.${command}`, arguments: [argument] },
  });
  const lenses = tasks.flatMap(({ id, name, declaration }) => {
    const range = isManifest ? convert.range(declaration) : top;
    const which = !isManifest && tasks.length > 1 ? ` (${name})` : '';
    const task = { path: project.path, task: id };
    return [
      lens(range, `$(play)\u00a0Run Task${which}`, 'runTask', task),
      lens(range, `Show Rendered SQL${which}`, 'showRenderedSql', task),
    ];
  });
  const hasGraph = isManifest || (tasks.length > 0 && !pipeline.lone);
  const whole = (title: string, command: string) => lens(top, title, command, { path: project.path });
  return [
    ...(isManifest ? [whole('$(run-all)\u00a0Run Pipeline', 'runPipeline'), whole('Resume', 'resumeRun')] : []),
    ...(isManifest && pipeline.groups.size > 0 ? [whole('Run Group…', 'runGroup')] : []),
    ...lenses,
    ...(hasGraph ? [whole('Show Graph', 'showGraph')] : []),
  ];
}

function codeActions(
  { diagnostics, snapshot, file, convert }: CheckedTarget,
  { range }: lsp.CodeActionParams,
): lsp.CodeAction[] {
  const span = { start: convert.offset(file, range.start), end: convert.offset(file, range.end) };
  return ide.quickFixes(snapshot.pipeline, diagnostics, file, span).map(({ diagnostic, fix, preferred }) => ({
    title: fix.title,
    kind: lsp.CodeActionKind.QuickFix,
    diagnostics: [convert.diagnostic(diagnostic)],
    isPreferred: preferred,
    edit: convert.edit(fix.edits),
  }));
}
