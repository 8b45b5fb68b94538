// The built webview in plain Chromium, with this test in the place of the extension.
import path from 'node:path';
import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Graph } from '../../client/src/graph/messages';
import { graphOf, LONG_CHAIN } from '../graph-view/graphs';
import { browserUnavailable, launchBrowser } from '../support/browser';
import { DIST } from '../support/cli';

describe.skipIf(browserUnavailable("The graph's webview"))("the graph's webview", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  });

  async function open(graph: Graph | undefined, state?: unknown) {
    const page = await browser.newPage({ viewport: { width: 700, height: 900 } });
    onTestFinished(() => page.close());
    await page.setContent('<!doctype html><body style="--vscode-font-family: sans-serif">');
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
    const show = (graph?: Graph) =>
      page.evaluate((graph) => postMessage({ type: 'show', path: '/demo', graph }), graph);
    await show(graph);
    await page.locator('[data-ready]').waitFor();
    return {
      page,
      show,
      host: () => page.evaluate(() => window.host),
      task: (id: string) => page.locator(`.task[data-id="${id}"]`),
      transform: () => page.locator('.canvas').getAttribute('transform'),
    };
  }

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

  test('an edge gives its reasons, and leads to them', async () => {
    const { page, host } = await open(graphOf(['a', 'b'], ['a >> b']));
    await page.locator('.edge').hover();
    expect(await page.getByRole('tooltip').innerText()).toMatch(/a → b\s+flow has a >> b\s+sqldag.yml:1/);
    await page.locator('.edge').click();
    expect((await host()).sent.at(-1)).toEqual({ type: 'openEdge', from: 'a', to: 'b' });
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
    for (const key of ['Tab', 'Enter', 'Tab', 'Space', 'Tab']) await page.keyboard.press(key);
    expect((await task('b').boundingBox())?.x).toBeLessThan(700);
    expect(await page.getByRole('tooltip').innerText()).toMatch(/After c\s+flow has c >> b >> a/);

    await show(graphOf([...ids, 'd'], ['c >> b >> a']));
    await task('d').waitFor();
    await page.keyboard.press('Enter');
    expect((await host()).sent.slice(1)).toEqual([
      { type: 'openTask', task: 'c' },
      { type: 'runTask', task: 'c' },
      { type: 'openTask', task: 'b' },
    ]);
  });

  test('wrapping can be turned off', async () => {
    const { page, task } = await open(LONG_CHAIN);
    const drop = async () => (await task('quality_gate').boundingBox()).y - (await task('start_run').boundingBox()).y;
    expect(await drop()).toBeGreaterThan(100);
    await page.getByRole('button', { name: 'Wrap into Rows', pressed: true }).click();
    expect(Math.abs(await drop())).toBeLessThan(10);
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
