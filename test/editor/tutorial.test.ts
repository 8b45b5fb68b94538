// Follows docs/tutorial.md, whose files, commands, buttons and expected sights are all read from the page.
// Docker, pip and WSL are not run: a server and an Airflow of the tests stand in for what they would make.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { type AirflowRelease, airflowPython, execute } from '../support/airflow';
import { WAREHOUSE } from '../support/cli';
import { editorUnavailable } from '../support/editor';
import { startTutorialServer, type TutorialServer, tutorialSteps } from '../support/tutorial';
import { runControls, transcript } from './run-controls';
import { eventually, type Session, startSession } from './session';

const OPEN = 'Open an empty folder';
const START = 'Start a server';
const MANIFEST = 'Make the folder a pipeline';
const AIRFLOW = 'Run it in Airflow';

const written = tutorialSteps();
const manifest = parse(written[MANIFEST].files['sqldag.yml']);
const [install, , runDag] = written[AIRFLOW].sh;
const airflowVersion = /apache-airflow==(\S+) pymssql$/m.exec(install)[1] as AirflowRelease;
const python = await airflowPython(airflowVersion);

describe('the page', () => {
  const compose = written[START].files['compose.yaml'];

  test("has the example's compose file", () => {
    expect(compose).toBe(fs.readFileSync(path.join(WAREHOUSE, 'compose.yaml'), 'utf8'));
  });

  test("connects with that file's port, login, password variable and database", () => {
    const { services } = parse(compose);
    const creator = services[/^docker compose run --rm (\S+)$/m.exec(written[START].sh[0])[1]];
    const port = Number(/^127\.0\.0\.1:(\d+):1433$/.exec(services.sqlserver.ports[0])[1]);
    const variable = /^\$\{(\w+)/.exec(services.sqlserver.environment.MSSQL_SA_PASSWORD)[1];
    const user = creator.entrypoint[creator.entrypoint.indexOf('-U') + 1];
    const database = /CREATE DATABASE (\w+)/.exec(creator.command[0])[1];
    const connection = manifest.environments.dev.connections.warehouse;
    expect(connection).toMatchObject({ host: 'localhost', port, user, database, password: `\${${variable}}` });
    expect(runDag).toContain(`mssql://${user}:$${variable}@localhost:${port}/${database}?`);
    // SQL Server refuses to start with a weaker password.
    expect(written[OPEN].sh[0]).toMatch(
      new RegExp(`^export ${variable}='(?=.*[A-Z])(?=.*[a-z])(?=.*\\d)\\w{8,}'$`, 'm'),
    );
    expect(written[AIRFLOW].powershell[0]).toContain(`$env:WSLENV = '${variable}'`);
  });

  test('says the same in PowerShell', () => {
    const { sh, powershell } = written[OPEN];
    expect(powershell).toEqual(sh.map((block) => block.replace(/^export (\w+)=/gm, '$$env:$1 = ')));
  });

  test('installs the Airflow that its manifest previews', () => {
    expect(airflowVersion.split('.', 2).join('.')).toBe(manifest.airflow);
  });
});

describe.skipIf(editorUnavailable('The tutorial') || !python)('following it', () => {
  let server: TutorialServer;
  let editor: Session;
  let terminal: ReturnType<typeof openTerminal>;
  let migrated: Promise<string>;
  /** The SQL of both tasks, as the page says that the server gets it. */
  const expectedSql: string[] = [];
  const { choose, panelShowing } = runControls(() => editor);

  beforeAll(async () => {
    const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'sqldag-')));
    server = await startTutorialServer();
    terminal = openTerminal(home, path.dirname(python));
    const folder = (await terminal.type(`code() { realpath "$1"; }\n${server.steps[OPEN].sh[0]}`)).trim();
    expect(fs.readdirSync(folder)).toEqual([]);
    editor = await startSession(folder, { env: { DW_PASSWORD: terminal.env.DW_PASSWORD } });
    await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    // The editor opens a copy of the folder. Airflow's database takes seconds, and is made meanwhile.
    await terminal.type(`cd '${editor.workspace}'`);
    migrated = terminal.type(server.steps[AIRFLOW].sh[1]);
    return async () => {
      await Promise.allSettled([migrated, editor.close()]);
      await server.close();
      fs.rmSync(home, { recursive: true });
    };
  });

  /** A test of the step with this heading, which begins by saving its files. */
  function step(title: string, follow: (step: (typeof written)[string]) => Promise<unknown>) {
    test(title, async ({ onTestFailed }) => {
      onTestFailed(() => editor.screenshot(`failed-${title.replace(/\W+/g, '-')}`));
      for (const [name, text] of Object.entries(server.steps[title].files)) await saveNewFile(name, text);
      await follow(server.steps[title]);
    });
  }

  async function saveNewFile(name: string, text: string) {
    const { page } = editor;
    await page.locator('.explorer-folders-view').hover();
    await page.locator('.sidebar').getByRole('button', { name: 'New File...' }).click();
    await page.locator('.explorer-item input').fill(name);
    await page.keyboard.press('Enter');
    await editor.showing(name).and(page.locator('.focused')).waitFor();
    await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await page.keyboard.press('Control+V');
    await eventually(() => editor.api.text(name)).toBe(text);
    await page.keyboard.press('Control+S');
    await eventually(() => fs.readFileSync(path.join(editor.workspace, name), 'utf8')).toBe(text);
  }

  step(START, () => editor.showing('compose.yaml').waitFor());

  step(MANIFEST, () => editor.showing('sqldag.yml').waitFor());

  step('Write a task', async ({ files, clicks: [showRendered], sights: [hint, fourthLine] }) => {
    await eventually(async () => /\}\}\s*(.*);/.exec((await editor.lines())[3])?.[1]).toBe(hint);
    await editor.clickCodeLens(showRendered);
    expectedSql.push(files['load_orders.sql'].split('\n').with(3, fourthLine).join('\n').trim());
    const beside = async () => (await editor.api.visible()).find(({ column }) => column === 2)?.text.trim();
    await eventually(beside).toBe(expectedSql[0]);
  });

  step('Write a second task, and see the order', async ({ files, clicks: [showGraph], sights: [reason] }) => {
    expectedSql.push(files['count_orders.sql'].trim());
    await editor.clickCodeLens(showGraph);
    const edge = '.edge[data-from="load_orders"][data-to="count_orders"]';
    const graph = await editor.webview(edge);
    await graph.locator(edge).hover();
    expect(await graph.getByRole('tooltip').innerText()).toContain(reason);
    for (const file of ['sqldag.yml', 'load_orders.sql', 'count_orders.sql'])
      expect(await editor.api.diagnostics(file)).toEqual([]);
  });

  step('Run both tasks', async ({ clicks: [runPipeline, ...answers], sights: [printed] }) => {
    await editor.page.locator('.explorer-folders-view').getByText('sqldag.yml').click();
    await editor.showing('sqldag.yml').waitFor();
    await editor.clickCodeLens(runPipeline);
    for (const answer of answers) await choose(answer);
    const panel = await panelShowing('count_orders', 'Succeeded');
    await panel.getByRole('option', { name: /^load_orders: Succeeded/ }).waitFor();
    await eventually(() => transcript(panel)).toEqual([printed, [20, 35].map((amount) => ['EU', `${amount}`])]);
    await editor.screenshot('tutorial-run');
    if (server.scripted) expect(server.scripted.batches.map((sql) => sql.trim())).toEqual(expectedSql);
  });

  step('Generate the DAG', async ({ clicks: [generate], sights: [edge] }) => {
    await editor.command(generate);
    await editor.toast('Generated dags/shop.py').waitFor();
    expect(fs.readFileSync(path.join(editor.workspace, 'dags/shop.py'), 'utf8')).toContain(edge);
  });

  step(AIRFLOW, async ({ sh, sights }) => {
    await migrated;
    const log = await terminal.type(sh[2]);
    for (const sight of sights) expect(log).toContain(sight);
    expect(log).not.toContain(server.password);
    if (server.scripted)
      expect(server.scripted.batches.map((sql) => sql.trim())).toEqual([...expectedSql, ...expectedSql]);
    expect(await terminal.type(`python -c "${PRINT_EDGES}"`)).toBe('load_orders >> count_orders\n');
  });
});

/** The edges as Airflow stored them, once it had loaded the DAG. */
const PRINT_EDGES = `
import json, os, sqlite3
[[data]] = sqlite3.connect(os.environ['AIRFLOW_HOME'] + '/airflow.db').execute('SELECT data FROM serialized_dag')
for task in (entry['__var'] for entry in json.loads(data)['dag']['tasks']):
    for later in task.get('downstream_task_ids', []):
        print(task['task_id'], '>>', later)`;

/** A shell that keeps its folder and variables from one block of commands to the next. */
function openTerminal(home: string, programs: string) {
  const kept = path.join(home, 'variables');
  const terminal = {
    env: { HOME: home, PWD: home, PATH: `${programs}:${process.env.PATH}` } as Record<string, string>,
    async type(commands: string) {
      const variables = Object.entries(terminal.env).map(([name, value]) => `${name}=${value}`);
      const script = `${commands}\nenv -0 >'${kept}'`;
      const { status, stdout, stderr } = await execute('env', ['-i', ...variables, 'bash', '-ec', script], {
        cwd: terminal.env.PWD,
      });
      expect(status, stdout + stderr).toBe(0);
      const entries = fs.readFileSync(kept, 'utf8').split('\0').filter(Boolean);
      terminal.env = Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
      return stdout + stderr;
    },
  };
  return terminal;
}
