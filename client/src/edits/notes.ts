// A rename's notes are empty edits with an annotation. VS Code's preview shows an annotation only on hover, so each
// becomes a line of a new script, which the preview shows in full and leaves unticked.
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { SERVER_NOTE } from '../../../server/src/lsp';
import { showInformation } from '../notifications';

const SCRIPT = 'untitled:after_rename.sql';
const COPY = 'Copy Statement';

export function withoutNotes(edit: lsp.WorkspaceEdit): lsp.WorkspaceEdit {
  if (!edit.changeAnnotations) return edit;
  const changes = textChanges(edit).map((change) => ({
    ...change,
    edits: change.edits.filter((one) => !noteOf(edit, one)),
  }));
  return { documentChanges: changes.filter(({ edits }) => edits.length) };
}

/** Puts the notes of the proposed edit before the steps that make it. */
export function withNotes(steps: lsp.WorkspaceEdit, proposed: lsp.WorkspaceEdit): lsp.WorkspaceEdit {
  const { changeAnnotations } = proposed;
  if (!changeAnnotations) return steps;
  const lines = textChanges(proposed).flatMap(({ textDocument, edits }) =>
    edits.flatMap((edit) => {
      const note = noteOf(proposed, edit);
      if (!note) return [];
      const place = `${vscode.workspace.asRelativePath(vscode.Uri.parse(textDocument.uri))}:${edit.range.start.line + 1}: `;
      const comment = `-- ${note.description ? '' : place}${note.label}`.replace(/[\r\n]/g, ' ');
      return [comment, ...(note.description?.split('\n') ?? [])].map((line) =>
        lsp.AnnotatedTextEdit.insert(lsp.Position.create(0, 0), `${line}\n`, note.id),
      );
    }),
  );
  const script = lsp.TextDocumentEdit.create({ uri: SCRIPT, version: null }, lines);
  return { changeAnnotations, documentChanges: [script, ...(steps.documentChanges ?? [])] };
}

/** No text can be copied from the preview. */
export async function offerStatement({ changeAnnotations }: lsp.WorkspaceEdit): Promise<void> {
  const { label, description } = changeAnnotations?.[SERVER_NOTE] ?? {};
  if (description && (await showInformation(`${label} ${description}`, COPY)))
    await vscode.env.clipboard.writeText(description);
}

function textChanges({ documentChanges = [] }: lsp.WorkspaceEdit): lsp.TextDocumentEdit[] {
  return documentChanges.filter(lsp.TextDocumentEdit.is);
}

function noteOf({ changeAnnotations }: lsp.WorkspaceEdit, edit: lsp.TextDocumentEdit['edits'][number]) {
  const id = ('annotationId' in edit && edit.annotationId) || '';
  const annotation = changeAnnotations?.[id];
  return annotation?.needsConfirmation ? { ...annotation, id } : undefined;
}
