// The run that `sqldag run` is in the middle of, kept between calls since tasks find their batch by run_id.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { environmentOf, type Pipeline, type RunContext } from '../pipeline';
import { resolveContext, UsageError } from './options';
import type { RunOptions } from './run';

export interface CurrentRun {
  readonly context: RunContext;
  /** Saves the run, and describes it. */
  begin(): string;
  /** As in Airflow, running a task drops its earlier XCom, whether or not it gives a new one. */
  keepXcom(task: string, value: string | undefined): void;
}

const VERSION = 1;

const savedRun = z.object({
  version: z.literal(VERSION),
  runId: z.string(),
  logicalDate: z.string(),
  params: z.record(z.string(), z.string()),
  xcoms: z.record(z.string(), z.record(z.string(), z.string())),
});

export function currentRun(root: string, pipeline: Pipeline, options: RunOptions): CurrentRun {
  const fresh = resolveContext(pipeline, { env: options.env });
  const environment = environmentOf(pipeline, fresh)?.name;
  // A context file is complete, so it neither takes from the saved run nor changes it.
  const file = options.context === undefined ? stateFile(root, pipeline.dagId, environment) : undefined;
  const saved = file && !options.newRun ? read(file) : undefined;
  const continued = saved && (options.runId ?? saved.runId) === saved.runId ? { ...fresh, ...saved } : undefined;
  let context = resolveContext(pipeline, options, continued);

  return {
    get context() {
      return context;
    },
    begin() {
      const params = Object.keys(context.params);
      const facts = [
        `${continued ? 'Continuing' : 'Starting'} run ${context.runId}`,
        `logical date ${context.logicalDate}`,
        ...(environment ? [`environment ${environment}`] : []),
        ...(params.length > 0 ? [`overriding ${params.join(', ')}`] : []),
      ].join(', ');
      if (!file) return facts;
      write(file, context);
      return `${facts}\nIt holds until --new-run, in ${file}`;
    },
    keepXcom(task, value) {
      context = withXcom(context, task, value);
      // Another terminal may have run a task of this run meanwhile, or started a new run.
      const latest = file && read(file);
      if (file && latest && latest.runId === context.runId)
        write(file, withXcom({ ...context, ...latest }, task, value));
    },
  };
}

function withXcom(context: RunContext, task: string, value: string | undefined): RunContext {
  const { [task]: _, ...others } = context.xcoms;
  return { ...context, xcoms: value === undefined ? others : { ...others, [task]: { return_value: value } } };
}

function stateFile(root: string, dagId: string, environment: string | undefined): string {
  const key = createHash('sha256')
    .update(JSON.stringify([root, environment]))
    .digest('hex');
  return path.join(stateFolder(), `${dagId}-${key.slice(0, 12)}.json`);
}

function stateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const home = os.homedir();
  if (XDG_STATE_HOME) return path.join(XDG_STATE_HOME, 'sqldag');
  if (process.platform === 'win32') return path.join(LOCALAPPDATA ?? path.join(home, 'AppData', 'Local'), 'sqldag');
  return path.join(home, process.platform === 'darwin' ? 'Library/Application Support' : '.local/state', 'sqldag');
}

function read(file: string): Pick<RunContext, 'runId' | 'logicalDate' | 'params' | 'xcoms'> | undefined {
  if (!fs.existsSync(file)) return undefined;
  try {
    const { version: _, ...saved } = savedRun.parse(JSON.parse(fs.readFileSync(file, 'utf8')));
    return saved;
  } catch {
    throw new UsageError(`The saved run in ${file} is damaged, or is from another version. Replace it with --new-run.`);
  }
}

function write(file: string, { runId, logicalDate, params, xcoms }: RunContext): void {
  const text = JSON.stringify({ version: VERSION, runId, logicalDate, params, xcoms }, null, 2);
  const draft = `${file}.${process.pid}`;
  try {
    // Params and XComs may hold secrets.
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, text, { mode: 0o600 });
    fs.renameSync(draft, file);
  } catch (error) {
    throw new UsageError(`The run can't be saved: ${(error as Error).message}. Set XDG_STATE_HOME to another folder.`);
  }
}
