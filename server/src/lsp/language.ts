// The requests about the name at the cursor.
import * as lsp from 'vscode-languageserver';
import * as ide from '../ide';
import { noteRename } from './file-moves';
import { NEEDS_LINEAGE, type Target } from './target';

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

export function completion(
  { snapshot, file, convert, at, hasLineage }: Target,
  { position, context }: lsp.CompletionParams,
): lsp.CompletionItem[] | typeof NEEDS_LINEAGE {
  // An editor suggests nothing by itself in a SQL string or before a word is begun, so some spaces ask for it.
  const { offset } = at(position);
  const typed = snapshot.pipeline.text(file)?.slice(Math.max(0, offset - 1000), offset) ?? '';
  const asks = /(<<|\{[{%]-?|\|) $/.test(typed) || (/(import|,) $/.test(typed) && ide.listsImports(typed));
  if (context?.triggerCharacter === ' ' && !asks) return [];
  if (!hasLineage && ide.completesObject(snapshot.pipeline, at(position))) return NEEDS_LINEAGE;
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

export function signatureHelp(
  { snapshot, at }: Target,
  { position }: lsp.SignatureHelpParams,
): lsp.SignatureHelp | null {
  const found = ide.signature(snapshot, at(position));
  if (!found) return null;
  const parameters = found.parameters.map(({ start, end }): lsp.ParameterInformation => ({ label: [start, end] }));
  return {
    signatures: [{ label: found.label, documentation: found.doc, parameters }],
    activeSignature: 0,
    activeParameter: found.active,
  };
}

export function hover(
  { snapshot, file, convert, at, hasLineage }: Target,
  { position }: lsp.HoverParams,
): lsp.Hover | null | typeof NEEDS_LINEAGE {
  const hoverAt = hasLineage ? ide.hover : ide.hoverWithoutLineage;
  const found = ide.scheduleHover(snapshot.pipeline, at(position), Date.now()) ?? hoverAt(snapshot, at(position));
  if (!found) return hasLineage ? null : NEEDS_LINEAGE;
  return { contents: { kind: 'markdown', value: found.markdown }, range: convert.range({ file, span: found.span }) };
}

export function definition({ snapshot, convert, at }: Target, { position }: lsp.DefinitionParams): lsp.LocationLink[] {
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

export function references(
  { snapshot, convert, at }: Target,
  { position, context }: lsp.ReferenceParams,
): lsp.Location[] {
  return ide.references(snapshot.pipeline, at(position), context.includeDeclaration).map(convert.location);
}

export function prepareRename({ snapshot, convert, at }: Target, { position }: lsp.PrepareRenameParams) {
  const found = ide.prepareRename(snapshot.pipeline, at(position));
  return found ? { range: convert.range(found), placeholder: found.name } : null;
}

export function rename({ project, snapshot, convert, at }: Target, { position, newName }: lsp.RenameParams) {
  const renamed = ide.rename(snapshot.pipeline, at(position), newName);
  if ('problem' in renamed) return new lsp.ResponseError<void>(lsp.LSPErrorCodes.RequestFailed, renamed.problem);
  const { edits, moves, renamings } = renamed;
  const edit = convert.edit(edits, moves);
  project.renamings.expect(renamings);
  noteRename(project, snapshot.pipeline, moves, edits);
  return edit;
}
