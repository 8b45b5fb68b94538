// From an empty panel to a first success. The connection that is entered here serves the other tasks of main/.
import { expect, test } from 'vitest';
import { PASSWORD, USER } from '../../support/tds-server';
import { runControls, transcript } from '../run-controls';
import { editor, server } from './setting';

export const FIRST_RUN_FILES = {
  'main/hello.sql': "PRINT 'hello << run_id >>';\n",
};

export function firstRun() {
  const { run, panelShowing, input, asking, answer } = runControls(() => editor);

  test('the empty panel says how to start', async () => {
    await editor.command('SQL DAG: Focus on Run View');
    const panel = await editor.webview('body[data-ready] .welcome');
    expect(await panel.locator('body').innerText()).toContain('Run a task to see');
    await editor.command('View: Toggle Panel Visibility');
  });

  test('the first run asks for a connection, and each mistake is corrected in place', async () => {
    server.on("PRINT 'hello", { print: 'hello there' });
    await run('main/hello.sql');
    await editor.picker.getByText('SQL Login').click();
    await answer('The SQL Server to run on', 'db:port');
    await answer('Enter the server as', `127.0.0.1,${server.port}`);
    await answer('The database', 'Typo');
    await asking('The SQL login');
    await editor.picker.getByRole('button', { name: /^Back/ }).click();
    await asking('The database');
    expect(await input().inputValue()).toBe('Typo');
    await answer('The database');
    await answer('The SQL login', USER);
    await answer('The password', 'wrong');
    await asking(`Login failed for user '${USER}'`);
    expect(await input().getAttribute('type')).toBe('password');
    await answer('Login failed', PASSWORD);
    await answer("The database 'Typo' does not exist", 'DW');
    await answer('The SQL login');
    await answer('The password');

    const panel = await panelShowing('hello', 'Succeeded');
    expect(await transcript(panel)).toEqual(['hello there']);
    expect(await panel.locator('.fact').allInnerTexts()).toEqual([
      `127.0.0.1:${server.port}/DW`,
      'from Set Up Connection',
      /hello (.*)'/.exec(server.batches[0])[1],
    ]);
    expect(await editor.textEditor.getAttribute('class')).toContain('focused');
  });
}
