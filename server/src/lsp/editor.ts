// What the editor has told us: what it can do, and the text of its open files.
import path from 'node:path';
import type { ClientCapabilities } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';

export interface Editor {
  capabilities(): ClientCapabilities;
  document(absolute: string): TextDocument | undefined;
  /** An open file's URI as the editor spells it, which may be `C:`, `c:` or `c%3A`. */
  uriOf(absolute: string): string;
}

export interface OpenEditor extends Editor {
  setCapabilities(capabilities: ClientCapabilities): void;
  setDocument(absolute: string, document: TextDocument | undefined): void;
  openPaths(): string[];
}

export function createEditor(): OpenEditor {
  const open = new Map<string, { absolute: string; document: TextDocument }>();
  let known: ClientCapabilities = {};
  const document = (absolute: string): TextDocument | undefined => open.get(keyOf(absolute))?.document;
  return {
    capabilities: () => known,
    document,
    uriOf: (absolute) => document(absolute)?.uri ?? URI.file(absolute).toString(),
    setCapabilities(capabilities) {
      known = capabilities;
    },
    setDocument(absolute, document) {
      if (document) open.set(keyOf(absolute), { absolute, document });
      else open.delete(keyOf(absolute));
    },
    openPaths: () => [...open.values()].map(({ absolute }) => absolute),
  };
}

/** The same for each way to write a path's letters. */
export function keyOf(absolute: string): string {
  return path.sep === '\\' ? absolute.toLowerCase() : absolute;
}

/** A path as the editor writes it: with no separator at its end, and a drive letter in lower case. */
export function tidyPath(absolute: string): string {
  return path.resolve(absolute).replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
}
