// Renames, moves and fixes in VS Code, with the saved bytes compared. Each pipeline of the workspace serves a few tests.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { editorUnavailable } from '../support/editor';
import { until } from '../support/until';
import { eventually, type Session, startSession } from './session';

const latin = (text: string) => Buffer.from(text, 'latin1');
const USE = "SELECT N'München', {{ params.days }};\r\nPRINT 1;\r\n";

/** By the name that the param has. */
function legacy(name: string): Record<string, Buffer> {
  const use = USE.replace('days', name);
  return {
    'sqldag.yml': Buffer.from(`# Köln\nencoding: windows-1252\nparams: { ${name}: 7 }\n`),
    'ascii.sql': latin(`SELECT {{ params.${name} }};\n`),
    'closed.sql': latin(`/* sqldag depends_on: ascii */ ${use}`),
    'open.sql': latin(use),
    'mixed.sql': latin(`PRINT 1;\nPRINT 2;\r\nSELECT {{ params.${name} }};\rPRINT 3;`),
    'marked.sql': Buffer.from(`\ufeff${use}`),
    'wide.sql': Buffer.from(`\ufeff${use}`, 'utf16le'),
    '_log.sql': latin("{% macro log() %}PRINT N'für << run_id >>'{% endmacro %}"),
    'logs.sql': latin("-- Größe\n{% import '_log.sql' as m %}{{ m.log() }}"),
  };
}

/** Each script is one that a save setting would change. */
const untidy = (name: string) => ({
  'sqldag.yml': `params: { ${name}: 1 }\n`,
  'spaces.sql': `SELECT {{ params.${name} }}, N'a   \nb';\n`,
  'unended.sql': `SELECT {{ params.${name} }};`,
  'padded.sql': `SELECT {{ params.${name} }};\n\n\n`,
  'in_a_tab.sql': `SELECT {{ params.${name} }}, N'a \nb';\n`,
});

const SHOP = {
  'sqldag.yml': 'params:\n  batch_size: { type: integer, default: 500, maximum: 1000 }\n',
  'load/orders.sql': '/* sqldag materialize: table */\nSELECT TOP ({{ params.batch_size }}) id FROM src.Orders\n',
  'load/batch.sql': 'SELECT 1 AS id;\n',
  'report/total.sql': "INSERT dw.Totals SELECT {{ ti.xcom_pull('batch')[0].id }} FROM {{ orders }};\n",
  'report/plain.sql': 'SELECT orders.id FROM dbo.orders;\n',
  '_macros.sql': '{% macro audit() %}{% endmacro %}',
};

/** By the name that the column has. The file with mixed line endings is written directly. */
const sales = (name: string) => ({
  'sqldag.yml': '',
  'create.sql': `CREATE TABLE dw.Orders (\n  Id int,\n  ${name} money CHECK (${name} >= 0)\n);\n`,
  'load.sql': `INSERT dw.Orders (Id, ${name})\r\nSELECT Id, Amount\nFROM erp.Orders;\r\n`,
  'report.sql': `CREATE VIEW rpt.Sales AS\nSELECT Id, ${name === 'Amount' ? name : `${name} AS Amount`}\nFROM dw.Orders\nWHERE ${name} > 0;\n`,
});

const inside = <T>(folder: string, files: Record<string, T>) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));

describe.skipIf(editorUnavailable('Editing in VS Code'))('editing', () => {
  let editor: Session;
  beforeAll(async () => {
    const files = {
      ...inside('legacy', legacy('days')),
      ...inside('shop', SHOP),
      ...inside('sales', sales('Amount')),
      ...inside('untidy', untidy('region')),
      'bare/a.sql': 'PRINT {{ params.n }}',
    };
    editor = await startSession(files);
    return editor.close;
  });
  afterEach(({ task }) => editor.tidy({ task }));

  const at = (file: string) => path.join(editor.workspace, file);
  const saved = (file: string) => fs.readFileSync(at(file), 'latin1');
  const press = (key: string) => editor.page.keyboard.press(key);
  const dialog = () => editor.page.locator('.monaco-dialog-box');
  const answer = (name: string | RegExp) => dialog().getByRole('button', { name }).click();

  /** Latin-1 shows each byte as one character. */
  async function expectBytes(files: Record<string, Buffer>) {
    const names = Object.keys(files);
    const read = (name: string) => fs.existsSync(at(`legacy/${name}`)) && saved(`legacy/${name}`);
    await eventually(() => names.map((name) => [name, read(name)])).toEqual(
      names.map((name) => [name, files[name].toString('latin1')]),
    );
  }

  /** VS Code drops the request if the file's problems arrive meanwhile. */
  async function showFixes(title: string) {
    await until(`the fix ${title}`, async () => {
      await press('Escape');
      await press('Control+.');
      await editor.page.locator('.action-widget').getByText(title).first().waitFor({ timeout: 3000 });
      return true;
    });
  }

  async function pressF2(file: string, place: string, name: string) {
    await editor.api.open(file, place);
    await press('F2');
    await editor.page.locator('.rename-box input').fill(name);
    await press('Enter');
  }

  const texts = () => Object.fromEntries(Object.keys(sales('')).map((name) => [name, saved(`sales/${name}`)]));

  test('F2 on a column shows its edits and the ALTER, and makes them once they are accepted', async () => {
    await editor.api.open('sales/create.sql');
    await editor.textEditor.getByText('Run Task').waitFor();
    await pressF2('sales/create.sql', 'Amo$0unt', 'NetAmount');
    const preview = editor.page.locator('.bulk-edit-panel');
    await editor.toast('still needs its own ALTER').getByRole('button', { name: 'Copy Statement' }).waitFor();
    await preview.getByText("EXEC sp_rename N'dw.Orders.Amount', N'NetAmount', 'COLUMN';").waitFor();
    await editor.screenshot('rename-column');
    expect(texts()).toEqual(sales('Amount'));
    await preview.getByRole('button', { name: 'Apply' }).click();
    await eventually(texts).toEqual(sales('NetAmount'));
    expect((await editor.api.tabs()).filter((label) => !label.endsWith('.sql'))).toEqual([]);
  });

  test('an Undo while the rename is being saved leaves no file with the new name', async () => {
    await pressF2('sales/create.sql', 'NetAmo$0unt', 'Gross');
    const preview = editor.page.locator('.bulk-edit-panel');
    await preview.getByText("N'Gross'").waitFor();
    const apply = preview.getByRole('button', { name: 'Apply' }).click();
    await expect.poll(() => saved('sales/create.sql'), { timeout: 30_000, interval: 2 }).toContain('Gross');
    await editor.api.open('sales/create.sql');
    await editor.api.command('undo');
    await apply;
    await eventually(() => editor.api.saveAll().then(texts)).toEqual(sales('NetAmount'));
  });

  describe('files in windows-1252', () => {
    test('F2 changes only the name, in open and closed files, and so do Undo and Redo', async () => {
      fs.chmodSync(at('legacy/closed.sql'), 0o755);
      await editor.api.open('legacy/ascii.sql');
      await editor.api.open('legacy/open.sql');
      await eventually(() => editor.api.text('legacy/open.sql')).toBe(USE);
      await pressF2('legacy/open.sql', 'da$0ys', 'größe');
      await expectBytes(legacy('größe'));
      expect(fs.statSync(at('legacy/closed.sql')).mode & 0o777).toBe(0o755);

      for (const [command, name] of [
        ['undo', 'days'],
        ['redo', 'größe'],
      ]) {
        await editor.api.open('legacy/open.sql');
        await editor.api.command(command);
        await eventually(() => saved('legacy/closed.sql')).toContain(name);
        await eventually(() => editor.api.text('legacy/open.sql')).toContain(name);
        await editor.api.saveAll();
        await expectBytes(legacy(name));
      }
    });

    test('a file that was opened in the wrong encoding is read again, and what cannot be kept is refused', async () => {
      const rename = (from: string, to: string) => editor.api.rename('legacy/sqldag.yml', `{ $0${from}`, to);
      await editor.api.open('legacy/open.sql');
      await eventually(() => editor.api.text('legacy/open.sql')).toContain('München');
      await expect(rename('größe', 'дни')).rejects.toThrow("is in windows-1252, which can't hold 'дни'");

      await editor.api.reopen('legacy/open.sql', 'utf8');
      await editor.api.replace('legacy/open.sql', 'PRINT 1', 'PRINT 2');
      await expect(rename('größe', 'span')).rejects.toThrow(/open\.sql may use the old name.*wrong encoding/);
      await editor.api.command('workbench.action.files.revert');
      await editor.api.open('legacy/mixed.sql');
      await rename('größe', 'span');
      await editor.api.saveAll();
      await expectBytes(legacy('span'));

      await eventually(() => editor.api.text('legacy/mixed.sql')).toContain('span');
    });

    test('a quick fix and a move change only their own text in a closed file', async () => {
      const files = legacy('span');
      const changed = (name: string, from: string, to: string) =>
        latin(files[name].toString('latin1').replace(from, to));
      await eventually(() => editor.api.text('legacy/_log.sql')).toContain('für');
      await editor.api.open('legacy/_log.sql', 'run$0_id');
      await eventually(() => editor.api.diagnostics('legacy/_log.sql')).toMatchObject([{ at: 'run_id' }]);
      await showFixes("Add 'with context'");
      await press('Enter');
      await expectBytes({ ...files, 'logs.sql': changed('logs.sql', 'as m', 'as m with context') });
      await eventually(() => editor.api.diagnostics('legacy/_log.sql')).toEqual([]);

      await editor.api.move('legacy/ascii.sql', 'legacy/first.sql');
      await dialog().getByRole('checkbox').click();
      await answer('OK');
      await eventually(() => fs.existsSync(at('legacy/first.sql'))).toBe(true);
      await expectBytes({ 'closed.sql': changed('closed.sql', 'ascii', 'first'), 'first.sql': files['ascii.sql'] });
    });
  });

  test('save settings change no other file of a rename, and Undo offers to save the rest', async ({
    onTestFinished,
  }) => {
    const configure = async (value?: boolean) => {
      for (const name of ['trimTrailingWhitespace', 'insertFinalNewline', 'trimFinalNewlines'])
        await editor.api.configure(`files.${name}`, value);
    };
    const onDisk = () => Object.fromEntries(Object.keys(untidy('')).map((name) => [name, saved(`untidy/${name}`)]));
    onTestFinished(() => configure());
    await configure(true);
    await editor.api.open('untidy/in_a_tab.sql');
    await editor.api.command('workbench.action.keepEditor');
    await pressF2('untidy/sqldag.yml', 'reg$0ion', 'area');
    await eventually(onDisk).toEqual(untidy('area'));

    await editor.api.open('untidy/sqldag.yml');
    await editor.api.command('undo');
    await editor.toast('Save the others').getByRole('button', { name: 'Save All' }).click();
    await eventually(onDisk).toEqual(untidy('region'));
  });

  describe('the views and the run context', () => {
    const form = () => editor.webview('body[data-ready] .row');
    const field = async (label: string) => (await form()).getByLabel(label, { exact: true });
    const preview = async () => (await editor.api.visible()).find(({ file }) => file.endsWith('.rendered.sql'));
    const showForm = (folder: string) => editor.api.command('sqldag.editRunContext', { path: at(folder) });

    test('a refused value leaves none in force that was typed on the way to it', async () => {
      await editor.api.open('shop/load/orders.sql');
      await showForm('shop');
      const hint = async () => (await editor.api.hints('shop/load/orders.sql'))[0]?.[1];
      await (await field('load.batch')).fill('[{"id": 42}]');
      const size = await field('batch_size');
      for (const text of ['750', '2500']) {
        await size.selectText();
        await editor.page.keyboard.type(text, { delay: 50 });
      }
      const alert = (await form()).locator('.problem:visible');
      await eventually(() => alert.innerText()).toContain('Runs still use 750.');
      await eventually(hint).toBe('750');
      await press('Escape');
      await eventually(() => size.inputValue()).toBe('750');

      await size.selectText();
      await editor.page.keyboard.type('25');
      await eventually(hint).toBe('25');
      await press('Escape');
      await eventually(hint).toBe('750');
      await eventually(() => size.inputValue()).toBe('750');
    });

    test('follow a renamed param, and a renamed model, whose readers follow too', async () => {
      await editor.api.open('shop/load/orders.sql');
      await editor.api.commandOn('sqldag.showRenderedSql', 'shop/load/orders.sql');
      await pressF2('shop/load/orders.sql', 'batch_$0size', 'page');
      await eventually(() => saved('shop/sqldag.yml')).toContain('page:');
      await pressF2('shop/report/total.sql', '{{ ord$0ers', 'sales');
      await eventually(preview).toMatchObject({
        file: 'load.sales.rendered.sql',
        text: expect.stringContaining('TOP (750)'),
      });
      await eventually(editor.api.tabs).not.toContain('load.orders.rendered.sql');
      expect(await editor.api.active()).toMatchObject({ file: 'shop/report/total.sql' });
      await eventually(() => saved('shop/report/plain.sql')).toBe('SELECT sales.id FROM dbo.sales;\n');
    });

    test('follow a renamed folder, and the folder of the pipeline itself', async () => {
      await editor.api.open('shop/load/batch.sql');
      await editor.api.command('sqldag.showGraph', { path: at('shop') });
      const graph = await editor.webview('body[data-ready] .graph');
      const shown = (selector: string) =>
        graph.locator(selector).evaluateAll((all) => all.map(({ dataset }) => dataset.id));
      await graph.locator('[data-control="group:report"]').press('Enter');
      await eventually(() => shown('.folded')).toEqual(['report']);
      await editor.api.move('shop/report', 'shop/mart');
      await eventually(() => shown('.folded')).toEqual(['mart']);
      await editor.api.move('shop/load', 'shop/stage');
      await eventually(() => shown('.selected')).toEqual(['stage.batch']);
      await editor.api.move('shop', 'store');
      await eventually(editor.api.tabs).toContain('Graph: store');
      await showForm('store');
      await eventually(async () => (await field('page')).inputValue()).toBe('750');
      expect(await (await field('stage.batch')).inputValue()).toBe('[{"id": 42}]');
    });
  });

  test('a move that breaks a reference asks first', async () => {
    const [from, to] = ['store/stage/sales.sql', 'store/stage/01_sales.sql'];
    const exist = () => [from, to].map((file) => fs.existsSync(at(file)));
    await editor.api.open(from);
    await editor.api.move(from, to);
    await eventually(() => dialog().innerText()).toContain("mart/total.sql:1: {{ 01_sales }} can't name a task");
    expect(exist()).toEqual([true, false]);
    const moves = editor.api.nextMoves(2);
    await answer('Cancel');
    await moves;
    expect([exist(), await editor.api.text('store/mart/plain.sql')]).toEqual([
      [true, false],
      'SELECT sales.id FROM dbo.sales;\n',
    ]);

    await editor.api.move(from, to);
    await answer('Move Anyway');
    await eventually(exist).toEqual([false, true]);
    expect(await editor.api.text('store/mart/plain.sql')).toBe('SELECT [01_sales].id FROM dbo.[01_sales];\n');
  });

  test("an unclosed import offers the file's macros", async () => {
    await editor.api.open('store/stage/batch.sql', '$0SELECT');
    await editor.page.keyboard.type('\n');
    await press('ArrowUp');
    await editor.page.keyboard.insertText("{% from '_macros.sql' import");
    await press('Space');
    await editor.page.locator('.suggest-widget').getByText('audit', { exact: true }).first().waitFor();
    await press('Escape');
  });

  test('Declare it makes the manifest, and selects the value to fill in', async () => {
    await editor.api.open('bare/a.sql', 'params.$0n');
    await editor.api.command('sqldag.showRenderedSql');
    await eventually(() => editor.api.diagnostics('bare/a.sql')).toMatchObject([{ code: 'unknown-param' }]);
    await showFixes('Declare it');
    await press('Enter');
    await editor.showing('bare/sqldag.yml').waitFor();
    expect(saved('bare/sqldag.yml')).toBe('params:\n  n: ""\n');
    await editor.page.keyboard.type('5');
    await eventually(editor.api.visible).toContainEqual(
      expect.objectContaining({ file: 'a.rendered.sql', text: 'PRINT 5' }),
    );
  });
});
