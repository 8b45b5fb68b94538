// Activation with a SQL file open and no pipeline, in a real VS Code. It needs sqldag.vsix, code-server and Chromium.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createViteServer } from 'vitest/node';

/**
 * `ms` is VS Code's own figure, from Show Running Extensions: loading the entry and calling `activate`.
 * @returns {Promise<{ ms: number, serverStarted: boolean }>}
 */
export async function measureActivation() {
  // The tests' driver is TypeScript.
  const loader = await createViteServer({
    root: path.dirname(import.meta.dirname),
    configFile: false,
    server: { middlewareMode: true, ws: false, watch: null },
    optimizeDeps: { noDiscovery: true },
  });
  const { launchEditor } = await loader.ssrLoadModule('/test/support/editor.ts');
  const probe = await (await loader.ssrLoadModule('/test/editor/probe/index.ts')).startProbe();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sqldag-'));
  fs.writeFileSync(path.join(folder, 'stray.sql'), 'SELECT 1;\n');
  let editor;
  try {
    editor = await launchEditor({ folder, env: probe.env, extensions: [probe.extension] });
    const { page } = editor;
    await probe.api.open('stray.sql');
    // This text means that the search for pipelines has ended.
    await probe.api.command('sqldag.pipelines.focus');
    await page.getByText('There is none here yet').waitFor();
    await probe.api.command('workbench.action.showRuntimeExtensions');
    const row = page.locator('.runtime-extensions-editor .extension', { hasText: 'SQL DAG' });
    // The list holds only the rows in view.
    await page.locator('.runtime-extensions-editor .extension').first().click();
    for (let step = 0; step < 100 && !(await row.count()); step++) await page.keyboard.press('ArrowDown');
    const ms = Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())?.[1]);
    return { ms, serverStarted: (await probe.api.footprint()).servers.length > 0 };
  } finally {
    probe.close();
    await editor?.close();
    await loader.close();
    fs.rmSync(folder, { recursive: true });
  }
}
