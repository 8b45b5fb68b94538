// The run that `sqldag run` is in the middle of, kept between calls since tasks find their batch by run_id.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { environmentOf, type Pipeline, type RunContext } from '../pipeline';
import { readRuns, stateFolder, writeJson } from '../run/history';
import { type NewXcoms, withXcoms } from '../run/new-xcoms';
import { paced } from '../run/paced';
import { resolveContext, UsageError } from './options';
import type { RunOptions } from './run';

export interface CurrentRun {
  context: RunContext;
  /** Saves the run, and describes it. */
  begin(onTrouble: (text: string) => void): string;
  /** As in Airflow, running a task drops its earlier XCom, whether or not it gives a new one. */
  keepXcom(task: string, value: string | undefined): void;
  /** Saves the XComs that still wait for it. */
  end(): void;
}

type SavedRun = Pick<RunContext, 'runId' | 'logicalDate' | 'params' | 'xcoms'>;

const VERSION = 1;

const savedRun = z.object({
  version: z.literal(VERSION),
  runId: z.string(),
  logicalDate: z.string(),
  params: z.record(z.string(), z.string()),
  xcoms: z.record(z.string(), z.record(z.string(), z.string())),
});

export function currentRun(root: string, history: string, pipeline: Pipeline, options: RunOptions): CurrentRun {
  const fresh = resolveContext(pipeline, { env: options.env });
  const environment = environmentOf(pipeline, fresh)?.name;
  // A context file is complete, so it neither takes from the saved run nor changes it.
  const file = options.context === undefined ? stateFile(root, pipeline.dagId, environment) : undefined;
  const isWhole = !options.task && !options.resume;
  const saved = file && !options.newRun && !isWhole ? read(file) : undefined;
  const current = saved && (options.runId ?? saved.runId) === saved.runId ? saved : undefined;
  const goesBack = !options.newRun && !isWhole && options.runId !== undefined;
  const earlier = current ?? (file && goesBack ? fromHistory(history, environment, options) : undefined);
  const continued = earlier && { ...fresh, ...earlier };
  const context = resolveContext(pipeline, options, continued);
  const unsaved: NewXcoms = new Map();
  let complain = (_text: string) => {};
  const save = paced(() => {
    try {
      if (file && unsaved.size > 0) saveXcoms(file, context.runId, unsaved);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      complain(error.message);
    }
    unsaved.clear();
  });

  return {
    context,
    begin(onTrouble) {
      complain = onTrouble;
      const params = Object.keys(context.params);
      const facts = [
        `${continued ? 'Continuing' : 'Starting'} run ${context.runId}`,
        `logical date ${context.logicalDate}`,
        ...(environment ? [`environment ${environment}`] : []),
        ...(params.length > 0 ? [`overriding ${params.join(', ')}`] : []),
      ].join(', ');
      if (!file) return facts;
      write(file, context);
      return `${facts}\nIt holds until --new-run or a run of the whole pipeline, in ${file}`;
    },
    keepXcom(task, value) {
      unsaved.set(task, value);
      save.soon();
    },
    end: save.now,
  };
}

function saveXcoms(file: string, runId: string, changes: NewXcoms): void {
  // Another terminal may have run a task of this run meanwhile, or started a new run.
  const latest = read(file);
  if (latest?.runId !== runId) return;
  write(file, { ...latest, xcoms: withXcoms(latest.xcoms, changes) });
}

/** The context of a run that is no longer the saved one. The history keeps no param that holds a secret. */
function fromHistory(folder: string, environment: string | undefined, { runId, param = [] }: RunOptions) {
  const record = readRuns(folder).find(({ context }) => context.runId === runId && context.environment === environment);
  const missing = record?.withheld?.find((name) => !param.some((one) => one.startsWith(`${name}=`)));
  if (missing) throw new UsageError(`The history doesn't keep the param '${missing}'. Give it again with --param.`);
  return record?.context;
}

function stateFile(root: string, dagId: string, environment: string | undefined): string {
  const key = createHash('sha256')
    .update(JSON.stringify([root, environment]))
    .digest('hex');
  return path.join(stateFolder(), `${dagId}-${key.slice(0, 12)}.json`);
}

function read(file: string): SavedRun | undefined {
  if (!fs.existsSync(file)) return undefined;
  try {
    const { version: _, ...saved } = savedRun.parse(JSON.parse(fs.readFileSync(file, 'utf8')));
    return saved;
  } catch {
    throw new UsageError(`The saved run in ${file} is damaged, or is from another version. Replace it with --new-run.`);
  }
}

function write(file: string, { runId, logicalDate, params, xcoms }: SavedRun): void {
  try {
    writeJson(file, { version: VERSION, runId, logicalDate, params, xcoms });
  } catch (error) {
    throw new UsageError(`The run can't be saved: ${(error as Error).message}. Set XDG_STATE_HOME to another folder.`);
  }
}
