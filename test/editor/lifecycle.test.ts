// One window, from a workspace with no pipeline to several, through crashes and a reload. The tests build on each other.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { sqldag, WAREHOUSE } from '../support/cli';
import { editorUnavailable } from '../support/editor';
import { until } from '../support/until';
import type { Api } from './probe';
import { eventually, type Session, startSession, write } from './session';

const SUITE = 'From no pipeline to several';
const LOAD = 'orders/2_load_orders.sql';
const MANIFEST = 'orders/sqldag.yml';

describe.skipIf(editorUnavailable(SUITE))(SUITE, () => {
  let editor: Session;
  let api: Api;
  const at = (file: string) => path.join(editor.workspace, file);
  const read = (file: string) => fs.readFileSync(at(file), 'utf8');
  const rows = () => editor.page.locator('.sidebar .tree-explorer-viewlet-tree-view .monaco-list-row');
  const pipelineNames = () =>
    rows().and(editor.page.locator('[aria-level="1"]')).locator('.label-name').allTextContents();
  const status = async (id: string) =>
    (await editor.page.locator(`.statusbar-item[id$="sqldag.${id}"]`).allInnerTexts()).join().trim();
  const texts = async () => (await api.visible()).map(({ text }) => text).join('\n');
  const answer = async (text: string) => {
    await editor.picker.locator('input[type=text]').fill(text);
    await editor.page.keyboard.press('Enter');
  };

  async function crash() {
    await eventually(async () => (await api.footprint()).servers).toHaveLength(1);
    const [pid] = (await api.footprint()).servers;
    process.kill(pid, 'SIGKILL');
    await eventually(async () => (await api.footprint()).servers).not.toContain(pid);
  }

  beforeAll(async () => {
    const files = { 'stray.sql': 'SELECT {{ 6 * 7 }};', 'empty.sql': '', 'scripts/a.sql': 'SELECT 1;' };
    editor = await startSession(files, { multiRoot: true, settings: { 'files.encoding': 'windows1252' } });
    api = editor.api;
    return editor.close;
  });
  afterEach(({ task }) => editor.tidy({ task }));

  test('a stray SQL file loads only the entry, starts no server and gets no snippets', async () => {
    await api.open('stray.sql');
    await editor.page.locator('.activitybar').getByRole('tab', { name: 'SQL DAG' }).click();
    await editor.page.getByRole('button', { name: 'New Pipeline' }).last().waitFor();
    await editor.page.getByText('There is none here yet').waitFor();
    expect(await api.completions('empty.sql', '$0')).not.toContainEqual(expect.stringMatching(/sql ?dag/i));
    expect(await api.footprint()).toEqual({ isActive: true, bundles: ['extension.cjs'], servers: [] });
  });

  test('the welcome view leads to the walkthrough, which has the tutorial, makes a pipeline and overwrites nothing', async () => {
    await editor.page.getByText('Get started', { exact: true }).click();
    await editor.webview('h1:text("A folder is a pipeline")');
    await editor.page.getByText('Follow the tutorial').click();
    const tutorial = await editor.webview('h1:text("Tutorial")');
    const compose = fs.readFileSync(path.join(WAREHOUSE, 'compose.yaml'), 'utf8');
    expect((await tutorial.locator('pre', { hasText: 'services:' }).innerText()).trim()).toBe(compose.trim());
    await editor.screenshot('walkthrough-tutorial');
    await editor.page.getByText('Make a pipeline', { exact: true }).click();
    await editor.page.locator('.getting-started-step').getByRole('button', { name: 'New Pipeline' }).click();
    await answer('scripts');
    await editor.picker.getByText('There is already a file or folder named scripts.').waitFor();
    expect((await api.footprint()).servers).toEqual([]);
    await answer('orders');
    await editor.webview('.edge[data-from="2_load_orders"][data-to="3_check_amounts"]');
    await eventually(pipelineNames).toEqual(['orders']);
    expect(await api.footprint()).toMatchObject({ servers: [expect.any(Number)] });
  });

  test('the schedule has its hover, and a snippet expands to a header', async () => {
    await eventually(() => api.hover(MANIFEST, '0 $06')).toMatch(/every day.*Next runs/s);
    await api.open('orders/1_create_table.sql', '$0IF');
    await api.replace('orders/1_create_table.sql', 'IF', '\nIF');
    await api.command('cursorTop');
    await editor.page.keyboard.type('thresh', { delay: 50 });
    await editor.page.locator('.suggest-widget').getByText('sqldag-check-threshold').first().click();
    await eventually(texts).toContain(
      '/* sqldag\ncheck: { type: threshold, min_threshold: 1, max_threshold: 1000000 }',
    );
  });

  test('stale output is shown after an edit, and a click generates it', async () => {
    await api.open(MANIFEST);
    await eventually(() => status('runContext')).toContain('manual__');
    expect(await status('output')).toBe('');
    expect(await sqldag(['generate', at('orders')])).toMatchObject({ status: 0 });
    await api.replace(MANIFEST, 'a day of', 'two days of');
    await eventually(() => status('output')).toBe('DAG is stale');
    await eventually(() => rows().first().innerText()).toContain('DAG is stale');
    await api.save(MANIFEST);
    await editor.clickCodeLens('DAG is stale');
    await eventually(() => status('output')).toBe('');
    expect(read('orders/dags/orders.py')).toContain('two days of');
  });

  test('the sign follows the output and the templates, outside the workspace too', async () => {
    write(editor.workspace, { [MANIFEST]: `${read(MANIFEST)}output: ../../deployed\ntemplates: ../../style\n` });
    write(at('../style'), { 'dag.py.j2': '# one\n' });
    const changes = [
      () => write(editor.workspace, { 'orders/4_more.sql': 'SELECT 4;' }),
      () => fs.rmSync(at('orders/4_more.sql')),
      () => fs.rmSync(at('../deployed/orders_sql/1_create_table.sql')),
      () => write(at('../style'), { 'dag.py.j2': '# two\n' }),
    ];
    for (const change of changes) {
      expect(await sqldag(['generate', at('orders')])).toMatchObject({ status: 0 });
      await eventually(() => status('output')).toBe('');
      change();
      await eventually(() => status('output')).toBe('DAG is stale');
    }
    write(editor.workspace, { [MANIFEST]: read(MANIFEST).replace(/output:.*/s, '') });
    await eventually(() => status('output')).toBe('');
  });

  test('saving generates what is saved, quietly, and never over an edit', async () => {
    await api.configure('sqldag.generateOnSave', true);
    write(editor.workspace, { 'orders/README.md': 'Draft' });
    await api.open(LOAD);
    await api.replace(LOAD, '19.90', '25');
    await api.replace('orders/README.md', 'Draft', 'For the night shift');
    await api.save('orders/README.md');
    await eventually(() => read('orders/dags/orders.py')).toContain('For the night shift');
    expect(read('orders/dags/orders_sql/2_load_orders.sql')).toContain('19.90');

    const generated = read('orders/dags/orders.py');
    write(editor.workspace, { 'orders/dags/orders.py': `${generated}# mine\n` });
    await api.save(LOAD);
    await eventually(() => status('output')).toBe('DAG not generated');
    expect(read('orders/dags/orders.py')).toContain('# mine');
    expect(await editor.page.locator('.notification-toast, .monaco-dialog-box').count()).toBe(0);

    write(editor.workspace, { 'orders/dags/orders.py': generated });
    await api.replace(LOAD, '25', '26');
    await api.save(LOAD);
    await eventually(() => status('output')).toBe('');
    expect(read('orders/dags/orders_sql/2_load_orders.sql')).toContain('26');
  });

  test('folders join and leave the workspace, and the status bar names the pipeline in hand', async () => {
    api.addFolder(write(at('../second'), { 'mart/sqldag.yml': '', 'mart/b.sql': '', 'loose/c.sql': '' }));
    await eventually(pipelineNames).toEqual(['mart', 'orders']);
    await api.commandOn('sqldag.openAsPipeline', '../second/loose');
    await eventually(() => status('runContext')).toMatch(/^loose · manual__/);
    await api.open(LOAD);
    await eventually(() => status('runContext')).toMatch(/^orders · /);
    await api.open('stray.sql');
    await eventually(() => status('runContext')).toBe('');
    await api.removeLastFolder();
    await eventually(pipelineNames).toEqual(['orders']);
  });

  test('after a crash, the tree, the graph, the preview and the run context are whole', async () => {
    await api.commandOn('sqldag.openAsPipeline', 'scripts');
    await api.reset();
    await api.open(LOAD);
    await api.replace(LOAD, '26', "'{{ run_id }}'");
    await api.command('sqldag.showRenderedSql');
    await eventually(texts).toContain("'manual__");
    const [runId] = /manual__[^']+/.exec(await texts());
    await api.command('workbench.action.focusSecondEditorGroup');
    await api.command('sqldag.showGraph');
    await crash();
    await api.replace(LOAD, "run_id }}'", "run_id }}!'");
    write(editor.workspace, { 'orders/4_after.sql': 'SELECT 4;' });
    await eventually(texts).toContain(`'${runId}!'`);
    await editor.webview('.task[data-id="4_after"]');
    await eventually(pipelineNames).toEqual(['orders', 'scripts']);
  });

  test('a server that keeps crashing stays down, even with a preview open, until it is asked for', async () => {
    await api.commandOn('sqldag.showRenderedSql', LOAD);
    while (!(await editor.toast('crashed 5 times').isVisible())) {
      await crash();
      const isSettled = async () => (await api.lenses(LOAD)).length || editor.toast('crashed 5 times').isVisible();
      await until('the server to come back or stay down', isSettled);
    }
    await eventually(texts).toContain('The language server is not running.');
    expect((await api.footprint()).servers).toEqual([]);
    await editor.page.getByRole('button', { name: 'Start Language Server' }).click();
    await eventually(pipelineNames).toEqual(['orders', 'scripts']);
    await eventually(texts).toMatch(/^VALUES \(N'\d{4}/m);
  });

  test("a lone file's preview comes back after a reload, and follows the file", async () => {
    await api.commandOn('sqldag.showRenderedSql', 'stray.sql');
    await eventually(texts).toContain('SELECT 42;');
    await editor.reload();
    await eventually(texts).toContain('SELECT 42;');
    await api.replace('stray.sql', '6 * 7', "'Ж'");
    await eventually(texts).toContain('SELECT Ж;');
  });

  test('with no folder open, New Pipeline asks for one and opens the pipeline', async () => {
    await editor.reload(() => editor.page.goto(new URL('/?ew=true', editor.page.url()).href));
    await editor.command('SQL DAG: New Pipeline');
    await editor.picker.getByText("Choose where the new pipeline's folder goes").waitFor();
    await editor.picker.locator('.monaco-list-row').first().waitFor();
    await editor.picker.locator('input[type=text]').fill(`${at('scripts')}/`);
    // The dialog ignores a click while it lists a folder.
    await eventually(async () => {
      await editor.picker.getByRole('button', { name: 'Create Here' }).evaluateAll(([button]) => button?.click());
      return editor.picker.getByText('The name of its DAG').isVisible();
    }).toBe(true);
    await editor.reload(() => answer('fresh'));
    expect(fs.existsSync(at('scripts/fresh/sqldag.yml'))).toBe(true);
    await editor.webview('.edge[data-from="2_load_orders"][data-to="3_check_amounts"]');
    await eventually(texts).toContain('Airflow fills in the tags');
    await eventually(() => status('runContext')).toContain('manual__');
  });
});
