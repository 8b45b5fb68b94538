// What sqlcmd would run for one runner, in order, through the runners that it runs.
import {
  type Diagnostic,
  diagnostic,
  type FileSpan,
  ifSame,
  listed,
  parentOf,
  query,
  weaklyMemoized,
} from '../../base';
import type { TaskSettings } from '../../config';
import { type RunnerLine, type RunnerScript, readRunner, sessionUseOfAll } from '../../tsql';
import { MOST_FILES } from '../files/discover';
import { taskNameOf } from '../files/ids';
import type { PipelineFiles } from '../files/inputs';
import { readSource, type Source } from '../files/source';
import type { Section } from '../tasks/candidates';
import { LOADING_TAG } from '../templates/loads';
import type { FindScript } from './paths';
import { opensWithUse, sectionWriter, VARIABLES } from './section';
import { SharedSession } from './session';

export interface RunnerStep {
  /** The `:r` line, or the first statement of a runner's own SQL. */
  at: FileSpan;
  /** The script; for a runner's own SQL, that runner. */
  file: string;
  /** The database that an earlier USE has left the session in, unless the step begins with its own. */
  database?: string;
  /** That of an earlier SET DATEFORMAT. */
  dateformat?: TaskSettings['dateFormat'];
  section?: Section;
}

/** A `:r` line, be it commented out or not, with the file that it means. */
export type RunLine = FileSpan & { script: string };

export interface Trace {
  runner: string;
  steps: RunnerStep[];
  /** Every file that it runs, at any depth. */
  reached: Set<string>;
  /** The files that its lines name in comments or after an exit, each with that reason, as the end of a sentence. */
  commentedOut: Map<string, string>;
  runLines: RunLine[];
  diagnostics: Diagnostic[];
}

export interface Surroundings {
  files: PipelineFiles;
  find: FindScript;
  /** A script may be a task; an `off` file is one that its settings keep from being one. */
  roleOf(file: string): 'runner' | 'script' | 'off' | 'unlisted';
}

const DEEPEST = 50;
const LONGEST_VALUE = 10_000;
/** They only say what becomes of output and errors. */
const HARMLESS_COMMAND = /^:(on error|out|error|perftrace|xml|list|listvar|serverlist|help)$/;

/** A header is blanked, since one between lines of --- is no SQL. */
function readScript({ text, header }: Source): RunnerScript {
  return readRunner(' '.repeat(header.end) + text.slice(header.end));
}

const scriptOf = weaklyMemoized(readScript);

const sessionUseIn = (lines: RunnerLine[]) =>
  sessionUseOfAll(lines.flatMap((line) => (line.kind === 'session' ? line.use : [])));

/** What a file that isn't a runner does to the session that it runs in. */
export const sessionEffectsOf = query((files: PipelineFiles, file: string) => {
  const source = readSource(files, file);
  if (!source) return undefined;
  const { lines } = readScript(source);
  const session = sessionUseIn(lines);
  const variables = lines.flatMap((line) => (line.kind === 'setvar' ? [{ name: line.name, value: line.value }] : []));
  return {
    // What it loads may declare its variables and make its tables.
    session: LOADING_TAG.test(source.text) ? { ...session, needs: [] } : session,
    variables,
    onlySetsVariables: variables.length > 0 && !lines.some(({ kind }) => kind === 'work'),
    opensWithUse: opensWithUse(lines),
    lastDatabase: lines.findLast((line) => line.kind === 'use')?.database,
  };
}, ifSame);

export function traceOf(runner: string, { files, find, roleOf }: Surroundings): Trace {
  const trace: Trace = {
    runner,
    steps: [],
    reached: new Set(),
    commentedOut: new Map(),
    runLines: [],
    diagnostics: [],
  };
  const report = (...args: Parameters<typeof diagnostic>): void => void trace.diagnostics.push(diagnostic(...args));
  const variables = new Map<string, string>();
  const valueFor = (use: string): string => variables.get(use.slice(2, -1).toLowerCase()) ?? use;
  const expanded = (text: string): string => text.replace(VARIABLES, valueFor).slice(0, LONGEST_VALUE);
  const set = ({ name, value }: { name: string; value: string }) => variables.set(name.toLowerCase(), expanded(value));
  let database: string | undefined;
  const use = (name: string): void => {
    database = expanded(name).includes('$(') ? undefined : expanded(name);
  };
  let runsLeft = MOST_FILES;
  const comments: { path: string; at: FileSpan; why: string }[] = [];
  /** The runner whose exit has been passed. */
  let exited: string | undefined;
  const session = new SharedSession();
  let isRefused = false;
  const addStep = (step: RunnerStep, sessionUse: ReturnType<typeof sessionUseIn> | undefined): void => {
    trace.steps.push({ ...step, dateformat: session.dateformat });
    const loss = !isRefused && sessionUse && session.lossOf(sessionUse, step.section ? 'This SQL' : step.file);
    if (loss) report('sqlcmd-syntax', step.at, loss);
    isRefused ||= !!loss;
  };

  function runScript(file: string, at: FileSpan): void {
    const effects = sessionEffectsOf(files, file);
    const role = roleOf(file);
    if (role === 'unlisted' && !effects?.onlySetsVariables)
      report('not-in-runner', at, notRun(file, whyUnlisted(file)));
    if (role === 'script' && !effects?.onlySetsVariables)
      addStep({ at, file, database: effects?.opensWithUse ? undefined : database }, effects?.session);
    effects?.variables.forEach(set);
    if (effects) session.pass(effects.session, file, expanded, role === 'off');
    if (effects?.lastDatabase !== undefined) use(effects.lastDatabase);
  }

  function run({ path, span }: Extract<RunnerLine, { kind: 'run' }>, callers: string[]): void {
    const at = { file: callers.at(-1) ?? runner, span };
    const found = find(expanded(path), [parentOf(at.file), parentOf(runner), '']);
    if (found === 'excluded') return;
    const [file] = found;
    if (file && found.length === 1) trace.runLines.push({ ...at, script: file });
    if (found.length > 1) {
      report('ambiguous-task', at, `This could mean ${listed(found, 'or')}. Write its path from the runner's folder.`);
    } else if (!file) {
      report('not-in-runner', at, notRun(expanded(path)));
    } else if (callers.includes(file)) {
      report('cycle', at, `${file} would run itself without end. Remove this line.`);
    } else if (callers.length > DEEPEST || runsLeft-- <= 0) {
      const limits = `${MOST_FILES.toLocaleString('en')} scripts, or more than ${DEEPEST} runners deep`;
      report('too-many-tasks', at, `${runner} runs more than ${limits}. Split it.`);
      runsLeft = -1;
    } else {
      trace.reached.add(file);
      if (roleOf(file) === 'runner') runRunner(file, [...callers, file]);
      else runScript(file, at);
    }
  }

  function runRunner(file: string, callers: string[]): void {
    const source = readSource(files, file) as Source;
    const { lines, tie: anyTie } = scriptOf(source);
    const end = lines.find(({ kind }) => kind === 'exit')?.span.start ?? source.text.length;
    const tie = anyTie && anyTie.span.start < end ? anyTie : undefined;
    isRefused ||= !!tie;
    if (tie) report('sqlcmd-syntax', { file, span: tie.span }, `${UNSPLITTABLE}, since ${tie.why}. ${TIE_ADVICE}`);
    const stem = taskNameOf(file);
    const firstStep = trace.steps.length;
    let name = `${stem}_start`;
    let open = sectionWriter(source.text, source.header.end, database, valueFor);
    const close = (upTo: number): void => {
      const made = tie ? undefined : open.close(upTo);
      const sessionUse = sessionUseIn(open.lines);
      if (made) addStep({ ...made, at: { file, span: made.at }, file, section: { ...made.section, name } }, sessionUse);
      session.pass(sessionUse, file, expanded);
    };
    for (const line of lines) {
      if (runsLeft < 0) return;
      if (line.kind === 'exit') exited ??= file;
      if (line.kind === 'run' && (exited || line.isCommentedOut)) {
        const why = line.isCommentedOut ? `${file} has it commented out` : `${exited} exits before it`;
        comments.push({ path: expanded(line.path), at: { file, span: line.span }, why });
        continue;
      }
      if (exited && line.kind === 'setvar') set(line);
      if (exited) continue;
      if (line.kind === 'run') {
        close(line.span.start);
        const before = trace.reached.size + trace.steps.length;
        run(line, callers);
        const last = trace.steps.at(-1);
        if (last && before < trace.reached.size + trace.steps.length && last.file !== file)
          name = `${stem}_after_${taskNameOf(last.file)}`;
        open = sectionWriter(source.text, line.span.end, database, valueFor);
        continue;
      }
      open.add(line);
      if (line.kind === 'setvar') set(line);
      else if (line.kind === 'use') use(line.database);
      else if (line.kind === 'command' && !HARMLESS_COMMAND.test(line.name))
        report('not-in-runner', { file, span: line.span }, notCarriedOut(line.name));
    }
    close(end);
    // A script that only takes its variables from another file is one task, under its own name.
    const only = trace.steps.length === firstStep + 1 ? trace.steps.at(-1) : undefined;
    if (only?.section && only.file === file) only.section.name = stem;
  }

  runRunner(runner, [runner]);
  // A comment may name a script that is long gone, so a namesake counts only where the runner's other scripts are.
  const usual = [...new Set([...trace.reached].map(parentOf))];
  for (const { path, at, why } of comments) {
    const found = find(path, [parentOf(at.file), parentOf(runner), '', ...usual], true);
    for (const script of found === 'excluded' ? [] : found) {
      trace.commentedOut.set(script, why);
      trace.runLines.push({ ...at, script });
    }
  }
  return trace;
}

const UNSPLITTABLE = "The scripts of this runner can't be tasks of their own";
const TIE_ADVICE = "Use {% include 'path' %} in place of :r, so that all is one task; or set 'enabled: false' here.";

function notRun(path: string, advice = 'Correct the path, or move the file among the tasks.'): string {
  return `${path} is no task of this pipeline, so it doesn't run. ${advice}`;
}

function whyUnlisted(file: string): string {
  const hidden = file.split('/').find((name) => /^[_.]/.test(name));
  if (hidden)
    return `The name ${hidden} starts with '${hidden[0]}': rename it, or have a task load the file with {% include %}.`;
  return /\.sql$/i.test(file) ? 'Move the file among the tasks.' : 'Give it a name that ends in .sql.';
}

function notCarriedOut(command: string): string {
  const advice = command === ':connect' ? "Choose each script's server with 'conn_id'." : 'The tasks run without it.';
  return `${command} is for the sqlcmd tool, and no task carries it out. ${advice}`;
}
