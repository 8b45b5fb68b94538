// An edit that the editor shows before it makes it.
import * as lsp from 'vscode-languageserver';
import { type FileSpan, groupBy, type TextEdit } from '../base';
import type { Review } from '../ide';
import type { Converter } from './convert';
import { SERVER_NOTE } from './protocol';

/**
 * Each note is an empty edit that needs confirmation, which opens the preview. The real edits need none, since VS Code
 * would leave them unticked, and half a rename is worse than none.
 */
export function reviewedEdit(convert: Converter, edits: TextEdit[], { title, notes }: Review): lsp.WorkspaceEdit {
  const changeAnnotations: Record<string, lsp.ChangeAnnotation> = { rename: { label: title } };
  const annotated = (at: FileSpan, text: string, id: string) => ({
    file: at.file,
    edit: lsp.AnnotatedTextEdit.replace(convert.range(at), text, id),
  });
  const ofNotes = notes.map(({ file, span: { start }, label, statement }) => {
    const id = statement === undefined ? label : SERVER_NOTE;
    changeAnnotations[id] = { label, description: statement, needsConfirmation: true };
    return annotated({ file, span: { start, end: start } }, '', id);
  });
  const all = [...ofNotes, ...edits.map((edit) => annotated(edit, edit.text, 'rename'))];
  const documentChanges = [...groupBy(all, ({ file }) => file)].map(([file, own]) =>
    lsp.TextDocumentEdit.create(
      { uri: convert.uri(file), version: null },
      own.map(({ edit }) => edit),
    ),
  );
  return { documentChanges, changeAnnotations };
}
