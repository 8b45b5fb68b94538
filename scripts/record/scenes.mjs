// What the recording shows: the tutorial's pipeline, with two more tasks to give the graph a shape.
import fs from 'node:fs';
import path from 'node:path';

const TAG = '{{ params.region | sql }}';

const MORE_TASKS = {
  'load_targets.sql': `DROP TABLE IF EXISTS dbo.ShopTargets;
SELECT N'EU' AS Region, 50 AS Target INTO dbo.ShopTargets;
`,
  'build_report.sql': `DROP TABLE IF EXISTS dbo.ShopReport;
SELECT o.Region, SUM(o.Amount) AS Sales, t.Target
INTO dbo.ShopReport
FROM dbo.ShopOrders AS o
JOIN dbo.ShopTargets AS t ON t.Region = o.Region
GROUP BY o.Region, t.Target;
`,
};

export const SETTINGS = {
  'workbench.colorTheme': 'Dark Modern',
  'workbench.activityBar.location': 'hidden',
  'workbench.layoutControl.enabled': false,
  'window.commandCenter': false,
  'window.menuBarVisibility': 'hidden',
  'window.title': 'shop',
  'breadcrumbs.enabled': false,
  'editor.fontSize': 13,
  'editor.lineHeight': 22,
  'editor.scrollBeyondLastLine': false,
  'editor.lineNumbers': 'off',
  'editor.folding': false,
  'editor.glyphMargin': false,
  'editor.wordWrap': 'on',
  'editor.wordBasedSuggestions': 'off',
  'editor.occurrencesHighlight': 'off',
  'editor.lightbulb.enabled': 'off',
};

/**
 * Writes the pipeline, without the tag that is to be typed.
 * @param {string} folder
 * @param {Record<string, { files: Record<string, string> }>} tutorial
 */
export function stage(folder, tutorial) {
  fs.mkdirSync(folder);
  for (const files of [...Object.values(tutorial).map((step) => step.files), MORE_TASKS])
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text.replace(TAG, ''));
  return folder;
}

/**
 * @param {any} editor a session of test/editor/session.ts
 * @param {import('./camera.mjs').Camera} camera
 */
export async function play(editor, camera) {
  const { page, api } = editor;
  /** @param {string} name */
  const button = (name) => page.locator('.monaco-dialog-box').getByRole('button', { name, exact: true });
  /** @param {string} title */
  const lens = (title) => page.locator('.codelens-decoration a:visible', { hasText: title }).first();
  /** @param {string | RegExp} text */
  const previewShows = (text) => page.locator('.monaco-editor[data-uri*="rendered"]').getByText(text).first().waitFor();
  const settle = () => page.waitForTimeout(1500);
  /** @param {string} keys */
  async function type(keys) {
    for (const key of keys) {
      await page.keyboard.type(key);
      await page.waitForTimeout(300);
      await camera.hold(0.08);
    }
  }

  await page.setViewportSize({ width: 1060, height: 560 });
  await api.command('workbench.action.closeSidebar');
  // Off camera: the question about the password is asked only once.
  await api.open('load_orders.sql');
  await lens('Run Task').waitFor();
  await editor.command('SQL DAG: Set Up Connection');
  await editor.picker.getByText('Use DW_PASSWORD').click();
  await button('Use DW_PASSWORD').click();
  await api.reset();

  // A tag, its hint and the preview.
  await api.open('load_orders.sql', '= $0;');
  await lens('Show Rendered SQL').click();
  await previewShows('DECLARE');
  await api.open('load_orders.sql', '= $0;');
  await settle();
  await camera.hold(0.8);
  await type('{{ params.');
  await page.locator('.suggest-widget.visible').getByText('region').first().waitFor();
  await settle();
  await camera.hold(0.8);
  await page.keyboard.press('Tab');
  await previewShows(/=\sEU;/);
  await settle();
  await camera.hold(1.2);
  await type(' | sql }}');
  await editor.textEditor.getByText("N'EU'").waitFor();
  await previewShows("N'EU'");
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+S');
  await settle();
  await camera.hold(2.4);

  // The graph, and the reason for an edge.
  await camera.click(lens('Show Graph'));
  const edge = '.edge[data-from="load_orders"][data-to="count_orders"]';
  const graph = await editor.webview(edge);
  await settle();
  await camera.hold(1);
  await camera.pointAt(graph.locator(edge));
  await graph.getByRole('tooltip').waitFor();
  await settle();
  await camera.hold(2.2);

  // A run.
  await api.open('sqldag.yml');
  await lens('Run Pipeline').waitFor();
  await settle();
  await camera.click(lens('Run Pipeline'));
  await button('Run').waitFor();
  await camera.hold(1);
  await camera.click(button('Run'));
  const panel = await editor.webview('.run-bar:has-text("4 succeeded")');
  await api.open('count_orders.sql');
  await settle();
  await camera.hold(0.4);
  await camera.click(panel.getByRole('option', { name: /^count_orders/ }));
  await panel.getByText('Loaded 2 orders').waitFor();
  await settle();
  await camera.hold(1.8);
}
