import type { Position, TextDocumentIdentifier } from 'vscode-languageserver';
import type { FileOffset, Snapshot } from '../ide';
import { type Converter, converterFor } from './convert';
import { pathOf } from './editor';
import type { Held, Projects } from './project';

export type AboutFile = { textDocument: TextDocumentIdentifier };

/** The file that a request is about. */
export interface Target extends Held {
  projects: Projects;
  snapshot: Snapshot;
  convert: Converter;
  at(position: Position): FileOffset;
  /** Only the checker scans every task's SQL. It is `far` while the checker is at a long first check. */
  lineage: 'here' | 'near' | 'far';
  /** A handler sets it if its answer holds, whatever the objects that it looked up turn out to be. */
  isFinal?: boolean;
}

/** What a handler gives where it needs the lineage, and that is near. */
export const NEEDS_LINEAGE = Symbol('needs lineage');

/** Handlers by the method of their request. */
export type Features = Record<string, (target: Target, params: never) => unknown>;

/** Undefined for a document outside every pipeline. */
export function fileAt(projects: Projects, uri: string): Held | undefined {
  const absolute = pathOf(uri);
  return absolute === undefined ? undefined : projects.holding(absolute);
}

export function targetOf(projects: Projects, held: Held, lineage: Target['lineage']): Target {
  const { project, file } = held;
  const convert = converterFor(project);
  const at = (position: Position): FileOffset => ({ file, offset: convert.offset(file, position) });
  return { ...held, projects, convert, snapshot: project, at, lineage };
}
