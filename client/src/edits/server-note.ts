// The preview of a column's rename shows the statement that the server needs, but no text can be copied from there.
import * as vscode from 'vscode';
import type * as lsp from 'vscode-languageclient/node';
import { SERVER_NOTE } from '../../../server/src/lsp';
import { showInformation } from '../notifications';

const COPY = 'Copy Statement';

export async function offerStatement({ changeAnnotations }: lsp.WorkspaceEdit): Promise<void> {
  const { label, description } = changeAnnotations?.[SERVER_NOTE] ?? {};
  if (description && (await showInformation(`${label} ${description}`, COPY)))
    await vscode.env.clipboard.writeText(description);
}
