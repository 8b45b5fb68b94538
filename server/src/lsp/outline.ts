import { DocumentSymbol, SymbolKind } from 'vscode-languageserver';
import { fileOutline } from '../ide';
import type { OutlineStatement } from '../tsql';
import type { Target } from './target';

const KINDS: Partial<Record<OutlineStatement['kind'], SymbolKind>> = {
  table: SymbolKind.Struct,
  view: SymbolKind.Interface,
  procedure: SymbolKind.Method,
  function: SymbolKind.Function,
  trigger: SymbolKind.Event,
  schema: SymbolKind.Namespace,
  database: SymbolKind.Package,
  drop: SymbolKind.Null,
  write: SymbolKind.Field,
  select: SymbolKind.Array,
  call: SymbolKind.Method,
  block: SymbolKind.Operator,
};

/** A file of one batch is listed as its statements. */
export function documentSymbols({ snapshot, file, convert }: Target): DocumentSymbol[] {
  const symbolOf = ({ label, kind, span, nameSpan, children }: OutlineStatement): DocumentSymbol =>
    DocumentSymbol.create(
      label,
      undefined,
      KINDS[kind] ?? SymbolKind.Object,
      convert.range({ file, span }),
      convert.range({ file, span: nameSpan }),
      children.map(symbolOf),
    );
  const batches = fileOutline(snapshot.pipeline, file).map(({ span, statements }, index) => {
    const range = convert.range({ file, span });
    const main = statements.find(({ kind }) => kind !== 'other') ?? statements[0];
    const start = { start: range.start, end: range.start };
    return DocumentSymbol.create(
      `Batch ${index + 1}`,
      main?.label,
      SymbolKind.Module,
      range,
      start,
      statements.map(symbolOf),
    );
  });
  return batches.length === 1 ? (batches[0]?.children ?? []) : batches;
}
