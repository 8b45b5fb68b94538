import {
  type CancellationToken,
  LSPErrorCodes,
  type Position,
  ResponseError,
  type TextDocumentIdentifier,
} from 'vscode-languageserver';
import type { Diagnostic } from '../base';
import type { FileOffset, Snapshot } from '../ide';
import { type Converter, converterFor, pathOf } from './convert';
import type { Project } from './project';
import type { Workspace } from './workspace';

/** The file that a request is about. */
export interface Target {
  project: Project;
  snapshot: Snapshot;
  file: string;
  convert: Converter;
  at(position: Position): FileOffset;
}

export interface CheckedTarget extends Target {
  /** The file's own. */
  diagnostics: Diagnostic[];
}

type AboutFile = { textDocument: TextDocumentIdentifier };

/**
 * Makes the handler of a request that is answered at once: while a large pipeline is first read, from the file and its
 * near relations alone. A document outside every pipeline gets no answer.
 */
export function inFile<Params extends AboutFile, Result>(
  workspace: Workspace,
  handler: (target: Target, params: Params) => Result,
): (params: Params, token: CancellationToken) => Result | null {
  return (params, token) => {
    refuseIfCancelled(token);
    const found = placeOf(workspace, params);
    return found ? handler(targetOf(found, found.project.snapshotAround(found.file)), params) : null;
  };
}

/** The same for one whose answer would be wrong without the whole pipeline, and so waits for its check. */
export function inCheckedFile<Params extends AboutFile, Result>(
  workspace: Workspace,
  handler: (target: CheckedTarget, params: Params) => Result,
): (params: Params, token: CancellationToken) => Promise<Result | null> {
  return async (params, token) => {
    const found = placeOf(workspace, params);
    if (!found) return null;
    const { project, file, absolute } = found;
    const version = project.editor.document(absolute)?.version;
    const cancelled = new Promise<undefined>((resolve) => token.onCancellationRequested(() => resolve(undefined)));
    const report = await Promise.race([workspace.checked(project), cancelled]);
    refuseIfCancelled(token);
    if (project.editor.document(absolute)?.version !== version)
      throw new ResponseError(LSPErrorCodes.ContentModified, 'The file has changed since.');
    if (!report) return null;
    return handler({ ...targetOf(found, project.snapshot()), diagnostics: report.diagnostics.get(file) ?? [] }, params);
  };
}

function placeOf(workspace: Workspace, { textDocument }: AboutFile) {
  const absolute = pathOf(textDocument.uri);
  const found = absolute === undefined ? undefined : workspace.find(absolute);
  return found && absolute ? { ...found, absolute } : undefined;
}

function targetOf({ project, file }: Pick<Target, 'project' | 'file'>, snapshot: Snapshot): Target {
  const convert = converterFor(project, snapshot);
  return { project, file, convert, snapshot, at: (position) => ({ file, offset: convert.offset(file, position) }) };
}

function refuseIfCancelled(token: CancellationToken): void {
  if (token.isCancellationRequested) throw new ResponseError(LSPErrorCodes.RequestCancelled, 'It was cancelled.');
}
