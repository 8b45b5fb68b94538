import type { FileSpan, Span } from '../base';
import type { Data } from './data';
import type { ProblemKind } from './problem';
import type { Body, Expression, Template } from './tree';
import type { Value } from './values/value';

export interface AirflowVersion {
  major: number;
  minor: number;
}

/** What Airflow knows when it renders one task. Dates are ISO 8601 with an offset. */
export interface TemplateContext {
  airflow: AirflowVersion;
  dagId: string;
  taskId: string;
  /** Or why it isn't known. */
  owner: string | { problem: string };
  runId: string;
  runType: string;
  tryNumber: number;
  /** Absent in an Airflow 3 run that has no logical date. */
  logicalDate?: string;
  /** The scheduled run before this one, for Airflow 2's prev_ds. */
  previousLogicalDate?: string;
  /** The DAG's time zone. */
  timezone?: string;
  /** The run has a data interval, but if it isn't given here, only Airflow can tell it. */
  isIntervalUnknown?: boolean;
  dataIntervalStart?: string;
  dataIntervalEnd?: string;
  startDate?: string;
  prevSuccess?: { dataIntervalStart?: string; dataIntervalEnd?: string; startDate?: string; endDate?: string };
  /** Declared defaults; `conf` is merged over them. */
  params: Map<string, Data>;
  conf: Map<string, Data>;
  variables: Map<string, string>;
  /** By task id, then by key. */
  xcoms: Map<string, Map<string, Data>>;
  /** Tasks that the run under way runs: an XCom of theirs that is not in `xcoms` is missing in Airflow too. */
  tasksOfRun?: ReadonlySet<string>;
  /** True: what this context lacks is missing in Airflow too. False: it is unknown, so a use of it can't be previewed. */
  complete: boolean;
  /** The team's macros and filters give their stand-ins. Otherwise a use of one is a problem. */
  standIns?: boolean;
  /** The values of the team's macros that differ from one Airflow to another. */
  macros?: Map<string, Data>;
}

/** A run of output and the text that made it. A verbatim piece maps character for character. */
export interface Piece extends FileSpan {
  output: Span;
  verbatim: boolean;
}

export interface RenderProblem extends FileSpan {
  kind: ProblemKind;
  /** A whole sentence that names the cause. */
  message: string;
  /** When `span` is just a name that doesn't exist: the names that do, for a suggestion. */
  candidates?: string[];
}

/** One evaluation of a `{{ }}` or `<< >>` tag; `span` includes the delimiters. */
export interface Printed extends FileSpan {
  text: string;
  /** It was made from a stand-in. */
  isStandIn?: boolean;
}

/** SQL, and where each part of it came from. */
export interface MappedSql {
  sql: string;
  pieces: Piece[];
}

/**
 * The first problem is the one that Airflow would stop at. Rendering goes on past it where it can, so that an editor
 * has the other values; `sql` is exact only when there is no problem.
 */
export interface Rendering extends MappedSql {
  /** Empty in the renderings of `renderBranches`. */
  printed: Printed[];
  problems: RenderProblem[];
  /** The team's macros and filters that it has met, and that have only a stand-in here. */
  standIns: string[];
  /** The work that it took, if it came to its end. */
  steps: number;
  /** It is one of `renderBranches`, and mixes arms or values that perhaps no run has together. */
  isContradictory: boolean;
}

/** A macro or a filter that the team adds to Jinja. */
export interface OwnName {
  /** As a template writes it, which for a plugin's is `macros.plugin.name`. */
  name: string;
  /** Absent: only Airflow has it. */
  value?: Data;
  /** What a preview has in its place: a value, or the macros of a file. */
  standIn?: { value: Data } | { file: string };
}

export type OwnNames = Record<'macros' | 'filters', ReadonlyMap<string, OwnName>>;

/** What a render needs from the pipeline. */
export interface TemplateHost {
  readonly settings?: OwnNames;
  /** The parsed file at a path from the pipeline's root. */
  template(path: string): Template | undefined;
  /** The path of the file that a template loads by this name, where that is not the name itself. */
  fileNamed?(name: string): string;
  /** Whether the DAG has that file for a computed path that begins with one of `starts`. */
  isComputable?(name: string, starts: string[]): boolean;
  /** The full id of the task that a name refers to. */
  resolveTask(name: string): string | undefined;
  /** false: a name in a template never stands for a task. */
  readonly namesTasks?: boolean;
  /** The table or view that a name such as `orders` or `staging.orders` stands for at this place. */
  objectAt?(file: string, node: Expression): string | undefined;
}

/** Watches a render. A value can be mutated later, so `describe` it at once to know what it was. */
export interface Observer {
  /** Each evaluation of an expression that gives a value, an undefined one included. */
  value?(file: string, node: Expression, value: Value): void;
  /** Each time that a branch, or the body of a loop, macro or other block, is entered. */
  body?(file: string, body: Body): void;
  /** Replaces each text that a tag prints or `~` joins. */
  finalize?(text: string): string;
}
