// Drives the packaged extension in a real VS Code. Share one editor among the tests of a file: it is slow to start.
import fs from 'node:fs';
import type { Frame, Page } from 'playwright-core';
import { browserUnavailable, launchBrowser, screenshot } from './browser';
import { hasCodeServer, NO_CODE_SERVER, type ServerOptions, startCodeServer, VSIX } from './code-server';
import { unavailable } from './prerequisites';
import { PATIENCE, until } from './until';

export type Editor = Awaited<ReturnType<typeof launchEditor>>;

/** For `describe.skipIf`. */
export function editorUnavailable(suite: string): boolean {
  if (!hasCodeServer) return unavailable(suite, NO_CODE_SERVER);
  return browserUnavailable(suite) || packageUnavailable(suite);
}

export function packageUnavailable(suite: string): boolean {
  return !fs.existsSync(VSIX) && unavailable(suite, `${VSIX} is missing. Run \`npm run package\`.`);
}

export async function launchEditor(options: ServerOptions) {
  const server = await startCodeServer(options);
  const browser = await launchBrowser();
  async function close() {
    await browser.close();
    await server.stop();
  }

  try {
    // Otherwise code-server gzips its 16 MB script at every start.
    const extraHTTPHeaders = { 'Accept-Encoding': 'identity' };
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, locale: 'en-US', extraHTTPHeaders });
    page.setDefaultTimeout(PATIENCE);
    await page.goto(server.url);
    const isEmpty = fs.readdirSync(server.workspace).length === 0;
    await page
      .locator(`.explorer-folders-view ${isEmpty ? '.monaco-list' : '.monaco-list-row'}`)
      .first()
      .waitFor();
    if (options.untrusted) await page.getByRole('button', { name: /^No, I don't trust/ }).click();
    return { ...controls(page, server.workspace), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function controls(page: Page, workspace: string) {
  const textEditor = page.locator('.editor-group-container.active .monaco-editor[data-uri]').first();
  const picker = page.locator('.quick-input-widget');

  // The list is not refreshed when a command appears later, so it is reopened until the row is there.
  async function command(title: string) {
    const row = picker.locator('.monaco-list-row').filter({ has: page.getByText(title, { exact: true }) });
    await until(`"${title}" in the palette`, async () => {
      if (await picker.isVisible()) await page.keyboard.press('Escape');
      await page.keyboard.press('F1');
      await picker.locator('input[type=text]').fill(`>${title}`, { timeout: 3000 });
      await row.first().click({ timeout: 3000 });
      return true;
    });
  }

  const showing = (file: string) => textEditor.and(page.locator(`[data-uri$="/${encodeURI(file)}"]`));

  return {
    page,
    workspace,
    picker,
    /** The active text editor. */
    textEditor,
    /** The active text editor, once it holds this file of the workspace. */
    showing,
    screenshot: (name: string) => screenshot(page, name),
    /** Runs a command by its title in the palette, such as `SQL DAG: Show Graph`. */
    command,
    clickCodeLens: (title: string) => textEditor.locator('.codelens-decoration a', { hasText: title }).first().click(),
    /** The lines on screen, inlay hints included. */
    lines: () =>
      textEditor
        .locator('.view-line')
        .evaluateAll((lines) =>
          lines.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent.replaceAll('\u00a0', ' ')),
        ),
    /** The webview that holds `selector`. Ask again after it was hidden, since its frame is replaced. */
    webview: (selector: string, timeout?: number) =>
      until(`a webview with ${selector}`, () => findWebview(page, selector), timeout),
  };
}

async function findWebview(page: Page, selector: string): Promise<Frame | undefined> {
  for (const frame of page.frames()) {
    if (frame.parentFrame()?.parentFrame() !== page.mainFrame()) continue;
    const isActive = (await (await frame.frameElement()).getAttribute('id')) === 'active-frame';
    if (isActive && (await frame.locator(selector).count())) return frame;
  }
}
