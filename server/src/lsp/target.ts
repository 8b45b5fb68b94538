import type { Position, TextDocumentIdentifier } from 'vscode-languageserver';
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

/** Makes a request's handler. A document outside every pipeline gets no answer. */
export function inFile<Params extends { textDocument: TextDocumentIdentifier }, Result>(
  workspace: Workspace,
  handler: (target: Target, params: Params) => Result,
): (params: Params) => Result | null {
  return (params) => {
    const path = pathOf(params.textDocument.uri);
    const found = path === undefined ? undefined : workspace.find(path);
    if (!found) return null;
    const { project, file } = found;
    const convert = converterFor(project);
    const at = (position: Position): FileOffset => ({ file, offset: convert.offset(file, position) });
    return handler({ project, file, convert, at, snapshot: project.snapshot() }, params);
  };
}
