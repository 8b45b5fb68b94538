// The tests share one editor and build on each other. It starts in Restricted Mode.
import fs from 'node:fs';
import path from 'node:path';
import type { Frame } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { editorUnavailable } from '../support/editor';
import { PASSWORD, startTdsServer, type TdsServer, USER } from '../support/tds-server';
import { until } from '../support/until';
import { runControls } from './run-controls';
import { eventually, type Session, startSession, write } from './session';

const MANIFEST = `params:
  full: { type: boolean, default: false, description: "Ignore the <b>watermark</b>" }
  size: { type: integer, default: 10, minimum: 1 }
  region: { enum: [EU, US], default: EU }
  since: { type: [string, "null"], format: date, default: null }
  ids: [1]
environments:
  dev:
    variables: { days: "90", api_token: declared-hunter2 }
  prod: { protected: true }
`;

const LOAD = `/* sqldag
params: { note: none }
*/
EXEC size {{ params.size }};
EXEC full {{ params.full | sql }}, {{ params.region | sql }};
EXEC since {{ params.since | sql }}, {{ params.ids | sql }};
EXEC note {{ params.note | sql }}, {{ var.value.days }};
EXEC run '<< run_id >>', '{{ ds }}';
EXEC token {{ var.value.api_token | sql }};
EXEC batch {{ ti.xcom_pull(task_ids='batch')[0].id }};
`;

describe.skipIf(editorUnavailable('The run context in VS Code'))('the run context', () => {
  let editor: Session;
  let server: TdsServer;
  let form: Frame;
  const { panelShowing, answer, notified } = runControls(() => editor);

  beforeAll(async () => {
    server = await startTdsServer();
    const connection = `{ host: 127.0.0.1, port: ${server.port}, user: ${USER} }`;
    const manifest = MANIFEST.replace('  dev:\n', `  dev:\n    connections: { mssql_default: ${connection} }\n`);
    const files = { 'sqldag.yml': manifest, 'load.sql': LOAD, 'batch.sql': 'SELECT 42 AS id;\n' };
    editor = await startSession(files, { untrusted: true });
    return () => Promise.all([editor.close(), server.close()]);
  });

  const status = () => editor.page.locator('.statusbar-item[id$="runContext"]');
  const field = (label: string) => form.getByLabel(label, { exact: true });
  const row = (label: string) => form.locator('.row', { has: form.getByText(label, { exact: true }) });
  const findForm = async () => (form = await editor.webview('body[data-ready] .row'));
  const press = (key: string) => editor.page.keyboard.press(key);

  async function runLoad() {
    const before = server.batches.length;
    await editor.page.locator('.codelens-decoration a', { hasText: 'Run Task' }).click();
    return async () => {
      await until('the batch', () => server.batches.length > before);
      await panelShowing('load', 'Succeeded');
      return server.batches.at(-1).trim().split('\n');
    };
  }

  test.each(['Run Task', 'Set Up Connection', 'Update Catalog from Server'])(
    'untrusted, %s says so and connects to nothing',
    async (command) => {
      await editor.openFile('load.sql');
      await editor.command(`SQL DAG: ${command}`);
      await notified('only in a trusted workspace');
      expect(server.logins).toEqual([]);
    },
  );

  test('the status bar opens the form, whose text stays text', async () => {
    await eventually(() => status().innerText()).toMatch(/dev · manual__\d{4}/);
    await status().click();
    await editor.picker.getByText('Edit Run Context').click();
    await findForm();
    expect(await form.locator('.name label').allInnerTexts()).toEqual([
      ...['Environment', 'Run id', 'Logical date'],
      ...['full', 'size', 'region', 'since', 'ids', 'note'],
      ...['api_token', 'days', 'batch'],
    ]);
    expect(await row('full').innerText()).toContain('Ignore the <b>watermark</b>');
  });

  test('a refused value is explained beside its field, and hints follow an accepted one', async () => {
    const hint = () => editor.page.locator('.view-line', { hasText: /EXEC\ssize/ }).innerText();
    await field('size').fill('25');
    await eventually(hint).toContain('25');
    await field('size').fill('0');
    await eventually(() => row('size').getByRole('alert').innerText()).toBe(
      'It must be at least 1. Runs still use 25.',
    );
    await field('Run id').fill("it's");
    await eventually(() => row('Run id').getByRole('alert').innerText()).toContain('Airflow takes only');
    await press('Escape');
    await eventually(() => field('Run id').inputValue()).toMatch(/^manual__/);
  });

  test('refused text outlasts hiding the form, and Reset brings the default back', async () => {
    await editor.openFile('batch.sql');
    await until('the page to be destroyed', () => form.isDetached());
    await editor.command('View: Close Editor');
    await findForm();
    await eventually(() => row('size').getByRole('alert').innerText()).toContain('at least 1');
    expect(await field('size').inputValue()).toBe('0');
    await form.getByRole('button', { name: 'Reset size' }).click();
    await eventually(() => field('size').inputValue()).toBe('10');
    expect(await row('size').innerText()).not.toMatch(/Overridden|at least/);
  });

  test('every kind of value can be set from the keyboard', async () => {
    // Not Control+A: the workbench repeats it a moment later, over what has been typed by then.
    await field('size').selectText();
    await editor.page.keyboard.type('9007199254740993');
    await press('Shift+Tab');
    await press('Space');
    await field('region').press('ArrowDown');
    await field('since is null').press('Space');
    await press('Shift+Tab');
    await field('since').fill('2025-01-02');
    await field('ids').fill('');
    await editor.page.keyboard.type('[4,5]');
    await field('note').fill("O'Neil");
    await field('days').fill('7');
    await field('Run id').fill('my_run');
    await field('Logical date').fill('2024-02-29T06:00');
    await field('batch').fill('[{"id": 3}]');
    await eventually(() => status().innerText()).toContain('dev · my_run · 7 overridden');
    await eventually(() => field('ids').inputValue()).toBe('[4, 5]');
  });

  test('a secret is asked for by the editor, and never reaches the page', async () => {
    await form.evaluate(() => {
      window.received = [];
      window.addEventListener('message', ({ data }) => window.received.push(data));
    });
    await form.getByRole('button', { name: 'Enter Value of api_token' }).click();
    await answer('The value of api_token', 'typed-hunter2');
    await row('api_token').getByText('Overridden').waitFor();
    const everything = await form.evaluate(() => JSON.stringify(window.received) + document.documentElement.outerHTML);
    expect(everything).toContain('api_token');
    expect(everything).not.toContain('hunter2');
  });

  test('once trusted, and after a reload, the form, the password and every value are still there', async () => {
    await editor.command('Workspaces: Manage Workspace Trust');
    await editor.page
      .getByRole('button', { name: /^Trust/ })
      .first()
      .click();
    await editor.page.getByText(/You trust this/).waitFor();
    await editor.page
      .locator('.monaco-modal-editor-block')
      .getByRole('button', { name: /^Close/ })
      .click();
    const first = await runLoad();
    await answer('Enter the password', PASSWORD);
    const expected = [
      'EXEC size 9007199254740993;',
      "EXEC full 1, N'US';",
      "EXEC since N'2025-01-02', 4, 5;",
      "EXEC note N'O''Neil', 7;",
      "EXEC run 'my_run', '2024-02-29';",
      "EXEC token N'typed-hunter2';",
      'EXEC batch 3;',
    ];
    expect(await first()).toEqual(expected);

    await editor.reload();
    await findForm();
    expect(await field('note').inputValue()).toBe("O'Neil");
    await eventually(() => editor.page.locator('.view-line', { hasText: /EXEC\srun/ }).innerText()).toContain('my_run');
    expect(await (await runLoad())()).toEqual(expected);
  });

  test('New Run starts afresh, and offers the params back', async () => {
    await form.getByRole('button', { name: 'New Run' }).click();
    await eventually(() => field('Run id').inputValue()).toMatch(/^manual__/);
    expect(await Promise.all(['note', 'batch', 'days'].map((name) => field(name).inputValue()))).toEqual([
      'none',
      '',
      '7',
    ]);
    await editor.toast('has the default of').getByRole('button', { name: 'Keep My Values' }).click();
    await eventually(() => field('note').inputValue()).toBe("O'Neil");
  });

  test('when the chosen environment leaves the manifest, no other stands in', async () => {
    await field('Environment').selectOption('prod');
    await eventually(() => status().innerText()).toContain('prod · ');
    const manifest = fs.readFileSync(path.join(editor.workspace, 'sqldag.yml'), 'utf8');
    write(editor.workspace, { 'sqldag.yml': manifest.replace('  prod: { protected: true }\n', '') });
    await eventually(() => row('Environment').getByRole('alert').innerText()).toContain("no longer has 'prod'");
    const logins = server.logins.length;
    await runLoad();
    await notified("no longer has the environment 'prod'");
    expect(server.logins).toHaveLength(logins);
  });
});
