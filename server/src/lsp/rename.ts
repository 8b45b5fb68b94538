// Rename Symbol. Where it edits a file that pipelines share, it goes on in each of them.
import path from 'node:path';
import * as lsp from 'vscode-languageserver';
import { type FileSpan, groupBy, same, type TextEdit } from '../base';
import { pathBetween } from '../disk';
import * as ide from '../ide';
import { converterFor } from './convert';
import { noteRename } from './file-moves';
import type { Project, Projects } from './project';
import { reviewedEdit } from './reviewed-edit';
import type { Target } from './target';

type Done = Exclude<ide.Renamed, { problem: string }>;

export function rename({ project, projects, at }: Target, { position, newName }: lsp.RenameParams) {
  const all = renameInAll(projects, project, at(position), newName);
  if ('problem' in all) return new lsp.ResponseError<void>(lsp.LSPErrorCodes.RequestFailed, all.problem);
  const texts = new Map<string, string | undefined>();
  const fromHere = (other: Project, file: string): string => pathBetween(project.root, path.join(other.root, file));
  const joined = <Item extends FileSpan>(pick: (done: Done) => Item[]): Item[] =>
    distinct(
      [...all].flatMap(([other, done]) =>
        pick(done).map((item) => {
          texts.set(fromHere(other, item.file), other.pipeline.text(item.file));
          return { ...item, file: fromHere(other, item.file) };
        }),
      ),
    );
  const [edits, notes] = [joined(({ edits }) => edits), joined(({ review }) => review?.notes ?? [])];
  const convert = converterFor(project, texts);
  const title = [...all.values()].find(({ review }) => review)?.review?.title;
  if (title !== undefined && project.editor.capabilities.workspace?.workspaceEdit?.changeAnnotationSupport)
    return reviewedEdit(convert, edits, { title, notes });
  const moves = [...all].flatMap(([other, done]) =>
    done.moves.map(({ from, to }) => ({ from: fromHere(other, from), to: fromHere(other, to) })),
  );
  const edit = convert.edit(edits, distinct(moves));
  for (const [other, done] of all) {
    other.renamings.expect(done.renamings);
    noteRename(other, other.pipeline, done.moves, done.edits);
  }
  return edit;
}

function renameInAll(
  projects: Projects,
  first: Project,
  at: ide.FileOffset,
  name: string,
): Map<Project, Done> | { problem: string } {
  const renamed = ide.rename(first.pipeline, at, name);
  if ('problem' in renamed) return renamed;
  const all = new Map([[first, renamed]]);
  const old = ide.prepareRename(first.pipeline, at)?.name;
  // The editor will ask each pipeline about a file that moves.
  if (renamed.moves.some(({ from }) => from === old)) return all;
  for (const [{ root }, done] of all) {
    for (const { file, span } of done.edits) {
      const absolute = path.join(root, file);
      for (const other of projects.sharing(absolute).filter((one) => !all.has(one))) {
        const there = { file: pathBetween(other.root, absolute), offset: span.start };
        if (ide.prepareRename(other.pipeline, there)?.name.toLowerCase() !== old?.toLowerCase()) continue;
        const also = ide.rename(other.pipeline, there, name);
        if ('problem' in also) return { problem: `${other.pipeline.dagId} uses ${file} too. ${also.problem}` };
        if (!agree([root, done], [other.root, also]))
          return { problem: `${other.pipeline.dagId} uses ${file} too, and would need it changed in another way.` };
        all.set(other, also);
      }
    }
  }
  return all;
}

/** Whether two pipelines make the same edits in each file that both edit. */
function agree(...both: [[root: string, Done], [root: string, Done]]): boolean {
  const [one, other] = both.map(([root, { edits }]) => groupBy(edits, ({ file }) => path.join(root, file)));
  const inWords = (edits: TextEdit[]) => edits.map(({ span, text }) => `${span.start}-${span.end} ${text}`).sort();
  return [...(one ?? [])].every(([file, edits]) => same(inWords(edits), inWords(other?.get(file) ?? edits)));
}

function distinct<Item extends object>(items: Item[]): Item[] {
  const keyOf = (item: Item) => JSON.stringify(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
