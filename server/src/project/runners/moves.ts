// Keeps the :r lines right when scripts move. One in a comment matters most, since it keeps a script from running.

import { parentOf, type TextEdit } from '../../base';
import type { Pipeline } from '../pipeline';
import { taskTreeOf } from '../task-tree';
import { folded } from './paths';

/** `moved` gives the path that a file will have. */
export function runnerEdits(pipeline: Pipeline, moved: (path: string) => string): TextEdit[] {
  return taskTreeOf(pipeline.files).runLines.flatMap(({ file, span, script }) => {
    if (moved(script) === script) return [];
    const line = pipeline.text(file)?.slice(span.start, span.end) ?? '';
    const [, command = '', written = '', closer = ''] = /^(:r\s*)(.*?\.sql|[^\s"]+|.*?(?="))("*)/i.exec(line) ?? [];
    const mark = written.includes('/') ? '/' : '\\';
    const [old, fresh] = withoutSharedFolders(script, moved(script));
    const fromRunner = relative(parentOf(moved(file)), moved(script));
    const start = written.length - old.join('/').length;
    const isSpeltOut = start >= 0 && folded(written.slice(start).replaceAll('\\', '/')) === folded(old.join('/'));
    const keepsStart = isSpeltOut && /(^|[\\/"])$/.test(written.slice(0, start));
    if (!keepsStart && fromRunner.join() === relative(parentOf(file), script).join() && !written.includes('$('))
      return [];
    const path = keepsStart ? written.slice(0, start) + fresh.join(mark) + closer : fromRunner.join(mark);
    const at = span.start + command.length;
    const text = path.includes(' ') && !path.includes('"') ? `"${path}"` : path;
    return { file, span: { start: at, end: at + written.length + closer.length }, text };
  });
}

function relative(folder: string, file: string): string[] {
  const [up, down] = withoutSharedFolders(folder && `${folder}/`, file);
  return [...up.slice(1).map(() => '..'), ...down];
}

function withoutSharedFolders(a: string, b: string): [string[], string[]] {
  const [first, second] = [a.split('/'), b.split('/')];
  let shared = 0;
  while (shared < Math.min(first.length, second.length) - 1 && first[shared] === second[shared]) shared++;
  return [first.slice(shared), second.slice(shared)];
}
