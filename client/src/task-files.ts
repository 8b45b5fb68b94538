import type * as vscode from 'vscode';
import type { PipelineView, TaskView } from '../../server/src/lsp/protocol';
import { MANIFEST } from '../../server/src/pipeline/model';
import { uriOf } from './locate';

export interface TaskInFile {
  pipeline: PipelineView;
  task: TaskView;
}

/** An index of the files that hold a task's SQL. */
export function taskFiles(pipelines: PipelineView[]) {
  const byFile = new Map<string, TaskInFile[]>();
  const paths = new Set<string>();
  for (const pipeline of pipelines) {
    for (const task of pipeline.tasks) {
      if (task.location.file === MANIFEST) continue;
      const { fsPath, path } = uriOf(pipeline, task.location.file);
      byFile.set(fsPath, [...(byFile.get(fsPath) ?? []), { pipeline, task }]);
      paths.add(fsPath).add(path);
    }
  }
  return {
    /** As a `when` clause's `resourcePath` spells them, in a local window and in a remote one. */
    paths: [...paths],
    tasksIn: (uri: vscode.Uri) => (uri.scheme === 'file' && byFile.get(uri.fsPath)) || [],
  };
}
