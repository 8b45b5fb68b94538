// The requests about the name at the cursor.
import * as lsp from 'vscode-languageserver';
import * as ide from '../ide';
import { scheduleHover } from '../ide';
import { noteRename, planMoves } from './file-moves';
import { documentSymbols } from './outline';
import { inCheckedFile, inFile, type Target } from './target';
import type { Workspace } from './workspace';

export const LANGUAGE_CAPABILITIES: lsp.ServerCapabilities = {
  completionProvider: { triggerCharacters: ['.', '|', "'", '"', '/', ' '] },
  signatureHelpProvider: { triggerCharacters: ['(', ','] },
  hoverProvider: true,
  documentSymbolProvider: { label: 'SQL DAG' },
  definitionProvider: true,
  referencesProvider: true,
  renameProvider: { prepareProvider: true },
  workspace: { fileOperations: { willRename: { filters: [{ scheme: 'file', pattern: { glob: '**' } }] } } },
};

const KINDS: Record<ide.Completion['kind'], lsp.CompletionItemKind> = {
  variable: lsp.CompletionItemKind.Variable,
  param: lsp.CompletionItemKind.Field,
  property: lsp.CompletionItemKind.Property,
  function: lsp.CompletionItemKind.Function,
  method: lsp.CompletionItemKind.Method,
  keyword: lsp.CompletionItemKind.Keyword,
  table: lsp.CompletionItemKind.Struct,
  task: lsp.CompletionItemKind.Event,
  folder: lsp.CompletionItemKind.Folder,
  file: lsp.CompletionItemKind.File,
  value: lsp.CompletionItemKind.Value,
  snippet: lsp.CompletionItemKind.Snippet,
};

export function registerLanguage(connection: lsp.Connection, workspace: Workspace): void {
  connection.onCompletion(inFile(workspace, completion));
  connection.onSignatureHelp(inFile(workspace, signatureHelp));
  connection.onHover(inFile(workspace, hover));
  connection.onDocumentSymbol(inFile(workspace, documentSymbols));
  connection.onDefinition(inCheckedFile(workspace, definition));
  connection.onReferences(inCheckedFile(workspace, references));
  connection.onPrepareRename(inCheckedFile(workspace, prepareRename));
  connection.onRenameRequest(inCheckedFile(workspace, rename));
  connection.workspace.onWillRenameFiles((params) => planMoves(workspace, params).edit);
}

function completion(
  { snapshot, file, convert, at }: Target,
  { position, context }: lsp.CompletionParams,
): lsp.CompletionItem[] {
  // An editor suggests nothing by itself in a SQL string or before a word is begun, so some spaces ask for it.
  const { offset } = at(position);
  const typed = snapshot.pipeline.text(file)?.slice(Math.max(0, offset - 1000), offset) ?? '';
  const asks = /(<<|\{[{%]-?|\|) $/.test(typed) || (/(import|,) $/.test(typed) && ide.listsImports(typed));
  if (context?.triggerCharacter === ' ' && !asks) return [];
  const found = ide.completions(snapshot, at(position));
  if (!found) return [];
  const { start, end } = found.span;
  return found.items.map(({ label, kind, detail, doc, text = label, reachBack = 0 }, index) => ({
    label,
    kind: KINDS[kind],
    labelDetails: detail === undefined ? undefined : { description: detail },
    detail,
    documentation: doc,
    sortText: String(index).padStart(5, '0'),
    insertTextFormat: kind === 'snippet' ? lsp.InsertTextFormat.Snippet : undefined,
    filterText: reachBack ? `.${label}` : undefined,
    textEdit: { range: convert.range({ file, span: { start: start - reachBack, end } }), newText: text },
  }));
}

function signatureHelp({ snapshot, at }: Target, { position }: lsp.SignatureHelpParams): lsp.SignatureHelp | null {
  const found = ide.signature(snapshot, at(position));
  if (!found) return null;
  const parameters = found.parameters.map(({ start, end }): lsp.ParameterInformation => ({ label: [start, end] }));
  return {
    signatures: [{ label: found.label, documentation: found.doc, parameters }],
    activeSignature: 0,
    activeParameter: found.active,
  };
}

function hover({ snapshot, file, convert, at }: Target, { position }: lsp.HoverParams): lsp.Hover | null {
  const found = scheduleHover(snapshot.pipeline, at(position), Date.now()) ?? ide.hover(snapshot, at(position));
  return found
    ? { contents: { kind: 'markdown', value: found.markdown }, range: convert.range({ file, span: found.span }) }
    : null;
}

function definition({ snapshot, convert, at }: Target, { position }: lsp.DefinitionParams): lsp.LocationLink[] {
  const found = ide.definition(snapshot.pipeline, at(position));
  if (!found) return [];
  return found.targets.map((target) =>
    lsp.LocationLink.create(
      convert.uri(target.file),
      convert.range(target),
      convert.range(target),
      convert.range(found.origin),
    ),
  );
}

function references({ snapshot, convert, at }: Target, { position, context }: lsp.ReferenceParams): lsp.Location[] {
  return ide.references(snapshot.pipeline, at(position), context.includeDeclaration).map(convert.location);
}

function prepareRename({ snapshot, convert, at }: Target, { position }: lsp.PrepareRenameParams) {
  const found = ide.prepareRename(snapshot.pipeline, at(position));
  return found ? { range: convert.range(found), placeholder: found.name } : null;
}

function rename({ project, snapshot, convert, at }: Target, { position, newName }: lsp.RenameParams) {
  const renamed = ide.rename(snapshot.pipeline, at(position), newName);
  if ('problem' in renamed) return new lsp.ResponseError<void>(lsp.LSPErrorCodes.RequestFailed, renamed.problem);
  const { edits, moves, renamings } = renamed;
  const edit = convert.edit(edits, moves);
  project.renamings.expect(renamings);
  noteRename(project, snapshot.pipeline, moves, edits);
  return edit;
}
