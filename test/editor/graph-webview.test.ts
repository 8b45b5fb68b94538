// The built webview in plain Chromium, with this test in the place of the extension.
import path from 'node:path';
import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { GraphView } from '../../client/src/graph/messages';
import { columnsOfFiles, graphOf, graphOfFiles, LONG_CHAIN, ORDERS } from '../graph-view/graphs';
import { browserUnavailable, launchBrowser } from '../support/browser';
import { DIST } from '../support/cli';
import type { Files } from '../support/fixture';
import { eventually } from './session';

const THEME =
  '--vscode-font-family: sans-serif; --vscode-editor-background: #111; --vscode-editor-foreground: #eee; --vscode-focusBorder: #07d';

describe.skipIf(browserUnavailable("The graph's webview"))("the graph's webview", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  });

  async function open(graph: GraphView | undefined, state?: unknown, current: string[] = []) {
    const page = await browser.newPage({ viewport: { width: 700, height: 900 } });
    onTestFinished(() => page.close());
    await page.setContent(`<!doctype html><body class="vscode-dark" style="${THEME}">`);
    await page.evaluate((saved) => {
      const host = { state: saved, sent: [], layouts: 0 };
      const { postMessage } = Worker.prototype;
      Worker.prototype.postMessage = function (message) {
        if (message.cmd === 'layout') host.layouts++;
        postMessage.call(this, message);
      };
      const acquireVsCodeApi = () => ({
        getState: () => host.state,
        setState: (state) => Object.assign(host, { state }).state,
        postMessage: (message) => host.sent.push(message),
      });
      Object.assign(window, { host, acquireVsCodeApi });
    }, state);
    await page.addStyleTag({ path: path.join(DIST, 'webview/graph.css') });
    await page.addScriptTag({ path: path.join(DIST, 'webview/graph.js') });
    const show = (graph?: GraphView) =>
      page.evaluate((graph) => postMessage({ type: 'show', path: '/demo', graph }), graph);
    const edit = (tasks: string[]) => page.evaluate((tasks) => postMessage({ type: 'current', tasks }), tasks);
    await edit(current);
    await show(graph);
    await page.locator('[data-ready]').waitFor();
    return {
      page,
      show,
      edit,
      /** Answers the last question about columns as the language server would. */
      async answer(files: Files) {
        const sent = await page.evaluate(() => window.host.sent);
        const { turn, table, column } = sent.findLast(({ type }) => type === 'askColumns');
        const view = columnsOfFiles(files, table, column) ?? undefined;
        await page.evaluate((message) => postMessage(message), { type: 'columns', turn, view });
        await page.locator('.pane:not([aria-busy])').waitFor();
      },
      ids: (selector: string) => page.locator(selector).evaluateAll((all) => all.map(({ dataset }) => dataset.id)),
      focused: () => page.evaluate(() => document.activeElement.getAttribute('aria-label')),
      host: () => page.evaluate(() => window.host),
      task: (id: string) => page.locator(`.task[data-id="${id}"]`),
      transform: () => page.locator('.canvas').getAttribute('transform'),
    };
  }

  test('Unfold All shows each of 300 tasks, from a focused view too', async () => {
    const ids = Array.from({ length: 300 }, (_, index) => `g${index % 6}.t${index}`);
    const { page } = await open(graphOf(ids, ['g0 >> g1', 'g1 >> g2']), undefined, ['g0.t0']);
    expect(await page.locator('.task').count()).toBe(30);
    await page.getByRole('button', { name: 'Unfold All' }).click();
    await eventually(() => page.locator('.task').count()).toBe(300);
  });

  test('a click opens a task, its button runs it, and a drag does neither', async () => {
    const { page, task, host } = await open(graphOf(['g.a', 'b'], ['g >> b']));
    await task('g.a').locator('.name').click();
    await page.getByRole('button', { name: 'Run b' }).click();
    await task('b').locator('.name').hover();
    await page.mouse.down();
    await page.mouse.move(100, 100, { steps: 3 });
    await page.mouse.up();
    expect((await host()).sent).toEqual([
      { type: 'ready' },
      { type: 'openTask', task: 'g.a' },
      { type: 'runTask', task: 'b' },
    ]);
  });

  test("a run's states are marked in words, on a folded group too, and nothing is laid out again", async () => {
    const { page, task, host } = await open(graphOf(['g.a', 'g.b', 'c', 'd'], ['g >> c']), { folds: { g: true } });
    const before = [(await host()).layouts, await task('c').getAttribute('transform')];
    const tell = (states) => page.evaluate((tasks) => postMessage({ type: 'states', tasks }), Object.entries(states));
    const marks = () => page.locator('.standing').allTextContents();
    await tell({ 'g.a': { state: 'success' }, 'g.b': { state: 'running' }, c: { state: 'failed', elapsed: 2500 } });
    await eventually(marks).toEqual(['1 of 2', 'failed · 2.5 s']);
    expect(await page.locator('.folded .card').getAttribute('aria-label')).toContain('1 running, 1 succeeded');
    expect([(await host()).layouts, await task('c').getAttribute('transform')]).toEqual(before);
    await tell({});
    await eventually(marks).toEqual([]);
  });

  test('an edge gives its reasons, and leads to them', async () => {
    const { page, host } = await open(graphOf(['a', 'b'], ['a >> b']));
    await page.locator('.edge').hover();
    expect(await page.getByRole('tooltip').innerText()).toMatch(/a → b\s+flow has a >> b\s+sqldag.yml:1/);
    await page.locator('.edge').click();
    expect((await host()).sent.at(-1)).toEqual({
      type: 'openPlace',
      title: 'a → b',
      places: [{ text: 'flow has a >> b', file: 'sqldag.yml', line: 1, column: 1 }],
    });
  });

  test('no tooltip of a task hides its button for rehearsing', async () => {
    const { page, task } = await open(graphOf(['load_orders']));
    for (const part of ['.card', '.run']) {
      for (const reach of ['hover', 'focus'] as const) {
        await page.keyboard.press('Escape');
        await task('load_orders').locator(part)[reach]();
        const { y, height } = await task('load_orders').locator('.rehearse').boundingBox();
        expect((await page.getByRole('tooltip').boundingBox()).y).toBeGreaterThan(y + height);
      }
    }
  });

  test("a badge stays below its group's title", async () => {
    const { page } = await open(graphOf(['staging.a', 'staging.b', 'c'], [], { 'staging.a': { errors: 1 } }));
    const title = await page.locator('.group-name').boundingBox();
    expect((await page.locator('.badge > circle').boundingBox()).y).toBeGreaterThanOrEqual(title.y + title.height);
  });

  test('shows problems and unusual trigger rules, and lays out again only for a new shape', async () => {
    const { page, show, task, host } = await open(graphOf(['a', 'b'], ['a >> b']));
    expect(await page.locator('.badge, .rule').count()).toBe(0);
    await show(graphOf(['a', 'b'], ['a >> b'], { a: { errors: 2 } }));
    await page.getByRole('button', { name: 'a, 2 errors' }).locator('.badge').waitFor();
    await page.locator('header').getByRole('button', { name: '2 errors' }).click();
    expect(await host()).toMatchObject({ layouts: 1, sent: [{ type: 'ready' }, { type: 'showProblems' }] });

    await show(graphOf(['a', 'b'], ['a >> b'], { b: { triggerRule: 'one_failed' } }));
    expect(await task('b').locator('.rule').textContent()).toBe('one_failed');
    expect((await host()).layouts).toBe(2);
  });

  test('keeps the viewport through an edit and after being hidden', async () => {
    const { page, show, task, host, transform } = await open(LONG_CHAIN);
    const fitted = await transform();
    await page.keyboard.press('+');
    await page.keyboard.press('ArrowRight');
    const moved = await transform();
    expect(moved).not.toBe(fitted);

    const restored = await open(LONG_CHAIN, (await host()).state);
    expect(await restored.task('end_run').boundingBox()).toEqual(await task('end_run').boundingBox());
    await restored.page.keyboard.press('0');
    expect(await restored.transform()).toBe(fitted);

    await show(graphOf(['new']));
    await task('new').waitFor();
    expect(await transform()).toBe(moved);
  });

  test('the keyboard reaches tasks in run order, brings them into view, and keeps its place through an edit', async () => {
    const ids = ['a', 'b', 'c'];
    const offScreen = { isWrapping: true, transform: { x: 5000, y: 0, k: 1 } };
    const { page, show, task, host } = await open(graphOf(ids, ['c >> b >> a']), offScreen);
    await page.locator('.graph').focus();
    for (const key of ['Tab', 'Enter', 'Tab', 'Space', 'Tab', 'Space', 'Tab']) await page.keyboard.press(key);
    expect((await task('b').boundingBox())?.x).toBeLessThan(700);
    expect(await page.getByRole('tooltip').innerText()).toMatch(/After c\s+flow has c >> b >> a/);

    await show(graphOf([...ids, 'd'], ['c >> b >> a']));
    await task('d').waitFor();
    await page.keyboard.press('Enter');
    expect((await host()).sent.slice(1)).toEqual([
      { type: 'openTask', task: 'c' },
      { type: 'runTask', task: 'c' },
      { type: 'rehearseTask', task: 'c' },
      { type: 'openTask', task: 'b' },
    ]);
  });

  test('the arrows follow edges, Space selects, and E lists the reasons', async () => {
    const { page, task, host, ids, focused } = await open(graphOf(['a', 'g.b', 'g.c', 'z'], ['a >> g', 'g.b >> z']));
    await task('z').locator('.card').focus();
    await page.keyboard.press('ArrowLeft');
    expect(await focused()).toBe('g.b');
    for (const key of ['Space', 'e', 'ArrowLeft']) await page.keyboard.press(key);
    expect([await focused(), await ids('.selected'), await ids('.node.dim')]).toEqual(['a', ['g.b'], ['g.c']]);
    expect(await page.locator('.status').textContent()).toBe('1 upstream, 1 downstream');
    expect((await host()).sent.slice(1)).toMatchObject([{ type: 'openPlace', places: [{ line: 1 }, { line: 2 }] }]);
    await page.keyboard.press('Escape');
    expect(await ids('.selected, .dim, .lit')).toEqual([]);
  });

  test('a group folds, stays folded after being hidden, and unfolds for the file that is edited', async () => {
    const graph = graphOf(['g.a', 'g.b', 'c'], ['g.a >> c', 'g.b >> c']);
    const first = await open(graph, undefined, ['g.a']);
    await first.page.getByRole('button', { name: 'g, group of 2 tasks', expanded: true }).press('Enter');
    await eventually(() => first.ids('.task')).toEqual(['c']);
    expect([await first.page.locator('.edge').count(), await first.focused()]).toEqual([1, 'g, group of 2 tasks']);

    const { state } = await first.host();
    expect(await (await open(graph, state, ['g.b'])).ids('.task.selected')).toEqual(['g.b']);
    const { ids, edit } = await open(graph, state, ['g.a']);
    expect(await ids('.folded.selected')).toEqual(['g']);
    await edit(['g.b']);
    await eventually(() => ids('.task.selected')).toEqual(['g.b']);
  });

  test('a large pipeline opens folded, or focused on the file that is edited, and search reaches any task', async () => {
    const names = Array.from({ length: 2000 }, (_, index) => `g${index % 10}.t${index}`);
    const graph = graphOf(names, ['g0.t0 >> g1.t1 >> g2.t2']);
    const { page, ids, task, focused } = await open(graph);
    expect((await ids('.node')).length).toBe(10);
    await page.keyboard.press('/');
    await page.keyboard.type('t1234');
    expect(await ids('.match')).toEqual(['g4']);
    await page.keyboard.press('Enter');
    await eventually(() => ids('.task.selected')).toEqual(['g4.t1234']);
    const { y, height } = await task('g4.t1234').boundingBox();
    expect([y > 0, y < 900, height > 14]).toEqual([true, true, true]);
    await page.keyboard.press('Escape');
    expect(await focused()).toBe('g4.t1234');

    const beside = await open(graph, undefined, ['g1.t1']);
    expect(await beside.ids('.task')).toEqual(['g0.t0', 'g1.t1', 'g2.t2']);
    await beside.page.keyboard.press('f');
    await eventually(async () => (await beside.ids('.folded')).length).toBeGreaterThan(9);
  });

  test('the SVG is dark on white, needs nothing else, and keeps names as text', async () => {
    const name = '<script>&"\u0001';
    const graph = graphOfFiles({ 'a.sql': `INSERT [${name}] SELECT 1`, '1_b.sql': '', '2_c.sql': '' });
    const { page, host } = await open(graph, { showTables: true }, ['1_b']);
    await page.getByRole('button', { name: 'Export' }).click();
    await page.getByRole('button', { name: 'Save as SVG…' }).click();
    const { text } = (await host()).sent.at(-1);
    expect(text).not.toMatch(/var\(|url\(|color\(|href|class=|style|opacity|<script/);
    const found = await page.evaluate((text) => {
      const svg = new DOMParser().parseFromString(text, 'image/svg+xml');
      const paint = (selector) => svg.querySelector(selector).closest('[fill]').getAttribute('fill');
      const words = [...svg.querySelectorAll('text')].map(({ textContent }) => textContent);
      return { words: words.sort(), ground: paint('rect'), ink: paint('text') };
    }, text);
    expect(found).toEqual({
      words: ['1_b', '2_c', 'a', 'dbo.<script>&"\uFFFD', 'demo', 'numbered', 'writes or reads'],
      ground: 'rgb(255, 255, 255)',
      ink: 'rgb(31, 35, 40)',
    });
  });

  test('wrapping can be turned off', async () => {
    const { page, task } = await open(LONG_CHAIN);
    const drop = async () => (await task('quality_gate').boundingBox()).y - (await task('start_run').boundingBox()).y;
    expect(await drop()).toBeGreaterThan(100);
    await page.getByRole('button', { name: 'Wrap into Rows', pressed: true }).click();
    await eventually(async () => Math.abs(await drop())).toBeLessThan(10);
  });

  test('draws a cycle, and a task and a group with one id', async () => {
    const { page } = await open(graphOf(['a', 'b', 'b.c'], ['a >> b >> a', 'a >> a']));
    const counts = await Promise.all(['.task', '.group', '.edge'].map((kind) => page.locator(kind).count()));
    expect(counts).toEqual([3, 1, 3]);
  });

  test('names stay text', async () => {
    const name = '<img src=x> & "é"';
    const { page, task } = await open({ ...graphOf(['a'], [], { a: { name, doc: name } }), dagId: name });
    await task('a').locator('.name').hover();
    expect(await page.getByText(name, { exact: true }).count()).toBe(3);
    expect(await page.locator('img').count()).toBe(0);
  });

  test('columns are asked for only when a table is opened, and the keyboard alone follows one', async () => {
    const { page, host, answer, focused, ids } = await open(graphOfFiles(ORDERS), { showTables: true });
    await page.evaluate(() => postMessage({ type: 'edited' }));
    await page.getByRole('button', { name: 'table dw.Sales' }).focus();
    expect((await host()).sent).toEqual([{ type: 'ready' }]);
    await page.keyboard.press('Enter');
    await answer(ORDERS);
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await answer(ORDERS);
    await eventually(() => ids('.task.lit')).toEqual(['load.sales', 'report']);
    expect(await focused()).toBe('Amount, decimal(18, 2)');
    await page.getByRole('button', { name: 'Total, at tables.sql:3' }).press('Enter');
    expect((await host()).sent.at(-1).places).toEqual([
      { text: 'Total', file: 'tables.sql', line: 3, column: 57, end: { line: 3, column: 62 } },
    ]);
    await page.keyboard.press('Escape');
    await answer(ORDERS);
    await eventually(() => ids('.dim')).toEqual([]);
    await page.keyboard.press('Escape');
    await eventually(() => page.locator('.pane, .row').filter({ visible: true }).count()).toBe(0);
    expect(await focused()).toBe('table dw.Sales');
  });

  test("a column's name stays text, and the pane says when the column or its table is gone", async () => {
    const name = '<img src=x> & "é"';
    const files = { 'a.sql': `SELECT '${name}' AS [${name}] INTO s.T` };
    const columns = { table: { label: 's.T' }, column: name, limit: 50 };
    const { page, answer } = await open(graphOfFiles(files), { columns });
    await answer(files);
    await page.locator('.chosen-row').waitFor();
    expect(await page.getByText(name, { exact: true }).count()).toBe(3);
    expect(await page.locator('img').count()).toBe(0);
    await answer({ 'a.sql': 'SELECT 1 AS B INTO s.T' });
    await page.getByText(`s.T has no column named ${name} now.`).waitFor();
    await answer({ 'a.sql': '' });
    await page.getByText('No task uses s.T now.').waitFor();
  });

  test('says when the pipeline is empty or gone, and recovers', async () => {
    const { page, show, task } = await open(graphOf([]));
    expect(await page.getByRole('status').innerText()).toContain('no tasks yet');
    await show(graphOf(['a']));
    await task('a').waitFor();
    expect(await page.getByRole('status').textContent()).toBe('');
    await show(undefined);
    await page.getByText('No pipeline is open at /demo.').waitFor();
    expect(await page.locator('.task').count()).toBe(0);
  });
});
