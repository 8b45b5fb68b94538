import type { TemplateContext } from '../jinja';

/** What stays the same from one task to the next until a new run starts. Plain JSON, so it can be stored and sent. */
export interface RunContext {
  /** Absent: the first of the manifest. */
  environment?: string;
  runId: string;
  /** ISO 8601 with an offset. */
  logicalDate: string;
  /** Overrides, each as JSON text, which keeps `1.0` and large integers. */
  params: Record<string, string>;
  /** Overrides of the environment's variables. */
  variables: Record<string, string>;
  /** By task id, then by key, as JSON text. */
  xcoms: Record<string, Record<string, string>>;
  /** Set for one render, and never stored. Absent: the environment says whether stand-ins may be used. */
  standIns?: boolean;
  /** Set during a retry. */
  tryNumber?: number;
  /** Set during a run, and never stored: the tasks whose XComs it knows, absent ones too. */
  tasksOfRun?: ReadonlySet<string>;
}

/** A run context read from a file, as `--context` gives. What it lacks is missing in Airflow too. */
export interface ContextFile extends RunContext {
  /** Wins over the manifest. */
  given: Partial<TemplateContext>;
}

/** Pairs of an old and a new id. `confKeys` are params that nothing declares. */
export type Renamings = Record<'tasks' | 'groups' | 'params' | 'confKeys', [string, string][]>;

/** The context of one try of a run. Its `pulled` stand in for all other XComs. */
export interface TryContext extends RunContext {
  pulled: TemplateContext['xcoms'];
  /** The secrets in the XComs that the run has made. */
  secrets: string[];
}
