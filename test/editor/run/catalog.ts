// Update Catalog from Server.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { SMALL_CATALOG, serveCatalog } from '../../support/catalog-server';
import { runControls } from '../run-controls';
import { eventually } from '../session';
import { editor, sent, server } from './setting';

export const CATALOG_FILES = {
  'served/sqldag.yml': 'defaults: { conn_id: prod }\n',
  'served/copy.sql': 'EXEC etl.LoadOrders;\nSELECT * FROM dw.Ordrs;\n',
};

export function catalog() {
  const { notified } = runControls(() => editor);

  test('a cancel writes nothing, and a snapshot is used as soon as it is written', async () => {
    serveCatalog(server, SMALL_CATALOG);
    server.once('FROM sys.synonyms', 'hang');
    await editor.openFile('served/copy.sql');
    await editor.command('SQL DAG: Update Catalog from Server');
    await eventually(() => sent('FROM sys.synonyms')).toHaveLength(1);
    const progress = editor.toast('Reading the catalog of served');
    await progress.getByRole('button', { name: 'Cancel' }).click();
    await eventually(() => server.sessions.at(-1)).toMatchObject({ cancelled: true, closed: true });
    expect(fs.existsSync(path.join(editor.workspace, 'served/sqldag.catalog.json'))).toBe(false);

    await editor.command('SQL DAG: Update Catalog from Server');
    await notified('Wrote sqldag.catalog.json: 3 objects.');
    await eventually(() => editor.api.diagnostics('served/copy.sql')).toMatchObject([
      { at: 'dw.Ordrs', code: 'unknown-object' },
    ]);
  });
}
