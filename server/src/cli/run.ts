import { type Command, Option } from 'commander';
import { type ContextOptions, withContextOptions } from './options';

export interface RunOptions extends ContextOptions {
  task?: string[];
  newRun?: boolean;
  yes?: boolean;
  json?: boolean;
  upstream?: boolean;
  downstream?: boolean;
  resume?: boolean;
}

const HELP = `
The run id, logical date, params and XComs hold from one call to the next, for
each pipeline and environment, until --new-run or another --run-id.

A task's connection comes from the environment in sqldag.yml, else from
AIRFLOW_CONN_<ID>, as in mssql://user:password@host:1433/database.

Exit status: 0 success; 1 a task failed, or the pipeline has errors; 2 a wrong
call; 3 a template cannot be previewed faithfully.

Example:
  sqldag run examples/warehouse --task start_run --param full_reload=true`;

export function registerRun(program: Command): void {
  const command = program
    .command('run')
    .description('run tasks on SQL Server')
    .argument('[dir]', "the pipeline's folder", '.')
    .option('--task <id>', 'a task to run; several run one after another, in graph order', (id, ids: string[] = []) => [
      ...ids,
      id,
    ]);
  withContextOptions(command)
    .option('--new-run', "start a new run, forgetting the last one's id, date, params and XComs")
    .option('--yes', 'run even in a protected environment')
    .option('--json', 'print JSON Lines')
    // Known, so that they are refused in words.
    .addOption(new Option('--upstream').hideHelp())
    .addOption(new Option('--downstream').hideHelp())
    .addOption(new Option('--resume').hideHelp())
    .addHelpText('after', HELP)
    .action(async (dir: string, options: RunOptions) => {
      const { runTasks } = await import('./run-tasks');
      process.exitCode = await runTasks(dir, options);
    });
}
