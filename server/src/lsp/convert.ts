// Between the core's files and offsets, and the protocol's URIs and positions.
import path from 'node:path';
import * as lsp from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { type Diagnostic, type FileSpan, groupBy, memoized, type TextEdit } from '../base';
import { secretMasker } from '../render';
import type { Project } from './project';

const SEVERITIES = {
  error: lsp.DiagnosticSeverity.Error,
  warning: lsp.DiagnosticSeverity.Warning,
  info: lsp.DiagnosticSeverity.Information,
};

export type Converter = ReturnType<typeof converterFor>;

/** Good until the pipeline changes. `foreign` has the text of files that only other pipelines read. */
export function converterFor(project: Project, foreign?: Map<string, string | undefined>) {
  const { pipeline, context } = project;
  const textOf = (file: string) => foreign?.get(file) ?? pipeline.text(file);
  const mask = secretMasker(pipeline, context);
  const { textDocument, workspace } = project.editor.capabilities;
  const fades = textDocument?.publishDiagnostics?.tagSupport?.valueSet.includes(lsp.DiagnosticTag.Unnecessary);
  const uri = (file: string): string => project.editor.uriOf(path.join(project.root, file));
  const documentOf = memoized((file: string) => TextDocument.create(file, 'sql', 0, textOf(file) ?? ''));
  const position = (file: string, offset: number): lsp.Position => documentOf(file).positionAt(offset);
  const range = ({ file, span }: FileSpan): lsp.Range => ({
    start: position(file, span.start),
    end: position(file, span.end),
  });
  return {
    uri,
    position,
    range,
    offset: (file: string, at: lsp.Position): number => documentOf(file).offsetAt(at),
    location: (at: FileSpan): lsp.Location => ({ uri: uri(at.file), range: range(at) }),
    diagnostic: (found: Diagnostic): lsp.Diagnostic => ({
      range: range(found),
      severity: SEVERITIES[found.severity],
      code: found.code,
      source: 'sqldag',
      message: mask(found.message),
      ...(found.code === 'unused-param' && fades && { tags: [lsp.DiagnosticTag.Unnecessary] }),
    }),
    edit(edits: TextEdit[], moves: { from: string; to: string }[] = []): lsp.WorkspaceEdit {
      const changes: Record<string, lsp.TextEdit[]> = {};
      for (const [file, own] of groupBy(edits, (edit) => edit.file))
        changes[uri(file)] = own.map((edit) => ({ range: range(edit), newText: edit.text }));
      const made = [...new Set(edits.map(({ file }) => file))].filter((file) => textOf(file) === undefined);
      if (!moves.length && !made.length) return { changes };
      if (moves.length && !workspace?.workspaceEdit?.resourceOperations?.includes('rename'))
        throw new lsp.ResponseError(
          lsp.LSPErrorCodes.RequestFailed,
          "This would rename a file, which the editor can't do.",
        );
      const documentChanges = [
        ...made.map((file) => lsp.CreateFile.create(uri(file))),
        ...Object.entries(changes).map(([at, list]) => lsp.TextDocumentEdit.create({ uri: at, version: null }, list)),
        ...moves.map(({ from, to }) => lsp.RenameFile.create(uri(from), uri(to))),
      ];
      return { documentChanges };
    },
  };
}
