// Pipelines in memory. In a file's text, `$0` marks the cursor and `[|…|]` a span.

import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import type { TextEdit } from '../../server/src/base/diagnostic';
import type { FileSpan } from '../../server/src/base/span';
import type { Snapshot } from '../../server/src/ide';
import type { RunContext } from '../../server/src/render/run-context';

export type Files = Record<string, string | Uint8Array>;

export const RUN: RunContext = {
  runId: 'manual__test',
  logicalDate: '2025-03-01T06:00:00+00:00',
  params: {},
  variables: {},
  xcoms: {},
};

export function fixture(marked: Files, context: Partial<RunContext> = {}) {
  const files: Files = {};
  const spans: FileSpan[] = [];
  let cursor = { file: '', offset: -1 };
  for (const [file, content] of Object.entries(marked)) {
    let [removed, start] = [0, 0];
    const unmark = (marker: string, index: number) => {
      const offset = index - removed;
      removed += 2;
      if (marker === '$0') cursor = { file, offset };
      else if (marker === '[|') start = offset;
      else spans.push({ file, span: { start, end: offset } });
      return '';
    };
    files[file] = typeof content === 'string' ? content.replace(/\$0|\[\||\|\]/g, unmark) : content;
  }
  const pipeline = pipelineOf(files);
  const snapshot: Snapshot = { pipeline, context: { ...RUN, ...context } };
  return { files, spans, cursor, pipeline, snapshot };
}

/** It lies at pipelines/demo in its repository. */
export function pipelineOf(files: Files) {
  return loadPipeline(filesIn(files), { name: 'demo', repository: { place: 'pipelines/demo', isGuessed: false } });
}

export function filesIn(files: Files) {
  const list = (folder: string) => {
    const prefix = folder && `${folder}/`;
    const below = Object.keys(files).filter((path) => path.startsWith(prefix));
    const entries = below.map((path) => path.slice(prefix.length).split('/'));
    return [...new Map(entries.map(([name, ...rest]) => [name, { name, isFolder: rest.length > 0 }])).values()];
  };
  return { list, read: (path: string) => (Object.hasOwn(files, path) ? files[path] : undefined) };
}

/** Each diagnostic as `file: code: underlined text`. */
export function problems(files: Files, context?: Partial<RunContext>): string[] {
  const { pipeline, snapshot } = fixture(files, context);
  return checkPipeline(pipeline, snapshot.context).map(
    ({ file, code, span }) => `${file}: ${code}: ${pipeline.text(file)?.slice(span.start, span.end) ?? ''}`,
  );
}

export function edited(files: Files, edits: TextEdit[], moves: { from: string; to: string }[] = []): Files {
  const result = { ...files };
  for (const { file, span, text } of edits.toSorted((a, b) => b.span.start - a.span.start)) {
    const before = result[file] as string;
    result[file] = before.slice(0, span.start) + text + before.slice(span.end);
  }
  const moved = (path: string) => {
    const move = moves.find(({ from }) => path === from || path.startsWith(`${from}/`));
    return move ? move.to + path.slice(move.from.length) : path;
  };
  return Object.fromEntries(Object.entries(result).map(([path, content]) => [moved(path), content]));
}

export function places(spans: FileSpan[]): string[] {
  return spans.map(({ file, span }) => `${file}:${span.start}-${span.end}`).sort();
}
