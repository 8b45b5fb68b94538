// sqlcmd's runners. Their :r lines are written order, and their own SQL between those lines makes tasks.

import {
  append,
  baseName,
  type Diagnostic,
  diagnostic,
  groupBy,
  listed,
  memoized,
  parentOf,
  startOf,
} from '../../base';
import { MANIFEST, mergedKeys } from '../../config';
import type { PipelineFiles } from '../files/inputs';
import type { Listing } from '../files/listing';
import { outlineAmongAll } from '../files/traits';
import { type Candidate, fileOf, hasOwnKeys, isKept } from '../tasks/candidates';
import type { Sequence } from '../tasks/sequences';
import { scriptFinder } from './paths';
import { type RunLine, type RunnerStep, sessionEffectsOf, type Trace, traceOf } from './trace';

export interface Runners {
  /** What may be a task once they are followed: no runner, but its own SQL, and a script as often as it is run. */
  candidates: Candidate[];
  sequences: Sequence[];
  /** Why a file is no task, as the end of a sentence. */
  whyLeftOut: Map<string, string>;
  /** The steps that begin in a session that a USE or SET DATEFORMAT has changed. */
  sessions: Map<Candidate, RunnerStep>;
  /** The files that runners run. */
  reached: Set<string>;
  runLines: RunLine[];
  /** The warnings for those of the tasks that lie beside a runner's scripts, and that it doesn't run. */
  overlooked(tasks: Candidate[]): Diagnostic[];
  diagnostics: Diagnostic[];
}

/** Of a runner among the `disabled` files, only what it leaves out counts. */
export function followRunners(
  enabled: Candidate[],
  disabled: string[],
  listing: Listing,
  files: PipelineFiles,
): Runners {
  const result: Runners = {
    candidates: enabled,
    sequences: [],
    whyLeftOut: new Map(),
    sessions: new Map(),
    reached: new Set(),
    runLines: [],
    overlooked: () => [],
    diagnostics: [],
  };
  const holdsRunner = (file?: string): boolean => file !== undefined && outlineAmongAll(files, file)?.isRunner === true;
  const runners = new Set(enabled.map(fileOf).filter((file): file is string => holdsRunner(file)));
  const switchedOff = disabled.filter((file) => !runners.has(file) && holdsRunner(file));
  if (!runners.size && !switchedOff.length) return result;

  const byFile = groupBy(enabled, fileOf);
  const listedFiles = new Set(listing.sqlFiles);
  const roleOf = (file: string) => {
    if (runners.has(file)) return 'runner';
    return byFile.has(file) ? 'script' : listedFiles.has(file) ? 'off' : 'unlisted';
  };
  const surroundings = {
    files,
    find: scriptFinder(listing, (file) => outlineAmongAll(files, file) !== undefined),
    roleOf,
  } as const;
  const traceFor = memoized((runner: string) => traceOf(runner, surroundings));
  for (const runner of runners) {
    const refusal = traceFor(runner).diagnostics.find(({ code }) => code === 'too-many-tasks');
    if (refusal) return { ...result, candidates: [], diagnostics: [refusal] };
  }
  const doubted = new Map(
    switchedOff
      .flatMap((runner) => [...traceFor(runner).commentedOut])
      .filter(([file]) => byFile.get(file)?.some(isKept) === false),
  );
  const outermost = outermostOf([...runners].filter((runner) => !doubted.has(runner)).map(traceFor));
  const followed = withoutShorterForms(outermost, result.diagnostics);
  const { whyLeftOut, reached } = result;
  for (const trace of [...runners].map(traceFor)) for (const file of trace.reached) reached.add(file);
  // An outer runner knows the variables of those that it runs, so its reading of a line comes last.
  const lines = [
    ...switchedOff.flatMap((runner) => traceFor(runner).runLines).filter(({ script }) => doubted.has(script)),
    ...[...[...runners].map(traceFor), ...outermost].flatMap(({ runLines }) => runLines),
  ];
  result.runLines = [...new Map(lines.map((line) => [`${line.file}:${line.span.start}`, line])).values()];
  for (const trace of outermost) for (const found of trace.diagnostics) result.diagnostics.push(found);

  const run = new Set(outermost.flatMap((trace) => [...trace.reached]));
  const commentedOut = new Map(outermost.flatMap((trace) => [...trace.commentedOut]));
  for (const [file, why] of doubted) {
    if (run.has(file) || commentedOut.has(file)) continue;
    commentedOut.set(file, why);
    const message = `This file doesn't run, since ${why}, though that runner is switched off. Say what is meant with 'enabled: false' or 'enabled: true'.`;
    result.diagnostics.push(diagnostic('doubtful-task', startOf(file), message));
  }
  for (const [file, why] of commentedOut) {
    const inner = runners.has(file) ? traceFor(file) : undefined;
    for (const other of inner ? [...inner.reached, ...inner.commentedOut.keys()] : []) commentedOut.set(other, why);
    if (!run.has(file) && !byFile.get(file)?.some(isKept)) whyLeftOut.set(file, why);
  }
  for (const file of run) {
    if (!runners.has(file) && sessionEffectsOf(files, file)?.onlySetsVariables)
      whyLeftOut.set(file, "it only sets sqlcmd's variables");
  }
  for (const file of runners) whyLeftOut.set(file, 'it runs other files with :r');

  const added = new Map<Candidate, Candidate[]>();
  const tasksOf = stepTasks(byFile, added);
  const firstSteps = new Map<Candidate, RunnerStep>();
  for (const trace of followed) {
    const steps = tasksOf(trace).map((tasks, index) => {
      const step = trace.steps[index] as RunnerStep;
      for (const task of tasks) {
        const first = firstSteps.get(task) ?? step;
        firstSteps.set(task, first);
        if ((first.dateformat ?? 'mdy') !== (step.dateformat ?? 'mdy') && !mergedKeys(task.layers).dateformat) {
          const message = `${first.at.file} runs ${step.file} under another DATEFORMAT, and it is one task. Give it a 'dateformat'.`;
          result.diagnostics.push(diagnostic('sqlcmd-syntax', step.at, message));
        }
        if (step.database !== undefined || step.dateformat) result.sessions.set(task, step);
      }
      return { tasks, at: step.at };
    });
    const reason = (before: string, after: string) => `${baseName(trace.runner)} runs ${before} before ${after}`;
    result.sequences.push({ kind: 'written', runner: trace.runner, steps, reason });
  }
  const stays = (candidate: Candidate): boolean => !whyLeftOut.has(fileOf(candidate) ?? '');
  result.candidates = enabled.flatMap((one) => [...(stays(one) ? [one] : []), ...(added.get(one) ?? [])]);
  const isUnlisted = (task: Candidate): boolean =>
    !task.section && !run.has(fileOf(task) ?? '') && !hasOwnKeys(files, task);
  result.overlooked = (tasks) => overlooked(followed, tasks.filter(isUnlisted));
  return result;
}

/** Those that no other runs, or has commented out. Of runners that only run each other, the first. */
function outermostOf(traces: Trace[]): Trace[] {
  const named = (among: Trace[]): Set<string> =>
    new Set(
      among.flatMap(({ runner, reached, commentedOut }) =>
        [...reached, ...commentedOut.keys()].filter((file) => file !== runner),
      ),
    );
  const inner = named(traces);
  const found = traces.filter(({ runner }) => !inner.has(runner));
  const covered = named(found);
  const byRunner = new Map(traces.map((trace) => [trace.runner, trace]));
  const cover = (files: Iterable<string>): void => {
    const pending = new Set(files);
    for (const file of pending) {
      covered.add(file);
      const trace = byRunner.get(file);
      for (const other of trace ? named([trace]) : []) pending.add(other);
    }
  };
  cover([...covered]);
  for (const trace of traces) {
    if (!inner.has(trace.runner) || covered.has(trace.runner)) continue;
    found.push(trace);
    cover([trace.runner]);
  }
  return found;
}

/** A runner that does nothing but what a longer one does, in the same order, is another way to start part of it. */
function withoutShorterForms(traces: Trace[], diagnostics: Diagnostic[]): Trace[] {
  const scripts = memoized(({ steps }: Trace) => steps.flatMap(({ file, section }) => (section ? [] : file)));
  const work = memoized(({ steps }: Trace) => steps.flatMap(({ file, section }) => section?.work.split('\n') ?? file));
  const followed: Trace[] = [];
  for (const trace of traces.toSorted((a, b) => new Set(work(b)).size - new Set(work(a)).size)) {
    const alike = scripts(trace).length > 1 ? followed.filter((one) => isPartOf(scripts(trace), scripts(one))) : [];
    if (alike.some((other) => isPartOf(work(trace), work(other)))) continue;
    followed.push(trace);
    const at = trace.steps.find(({ section }) => section)?.at;
    if (!alike[0] || !at) continue;
    const message = `${alike[0].runner} runs the same scripts, with other SQL between them, and the SQL of both runners is scheduled. If one is meant, set 'enabled: false' in the other.`;
    diagnostics.push(diagnostic('not-in-runner', at, message));
  }
  return traces.filter((trace) => followed.includes(trace));
}

/** Whether all of `part` comes in `whole` in the same order. What `part` does twice counts the last time. */
function isPartOf(part: string[], whole: string[]): boolean {
  let next = 0;
  const last = new Map(part.map((item, index) => [item, index]));
  return part.every((item, index) => {
    if (last.get(item) !== index) return true;
    next = whole.indexOf(item, next) + 1;
    return next > 0;
  });
}

/** Gives the tasks of each step. Runners share the task for a script's first run, for its second, and so on. */
function stepTasks(
  byFile: Map<string | undefined, [Candidate, ...Candidate[]]>,
  added: Map<Candidate, Candidate[]>,
): (trace: Trace) => Candidate[][] {
  const made = new Map<string, Candidate[]>();
  const names = new Set([...byFile.values()].flat().map(({ folder, name }) => `${folder.path}/${name}`));
  const add = (base: Candidate, wanted: string, changes: Partial<Candidate> = {}): Candidate => {
    const isFree = (name: string): boolean =>
      !names.has(`${base.folder.path}/${name}`) || (name === base.name && !!changes.section && !added.has(base));
    let name = wanted;
    for (let count = 2; !isFree(name); count++) name = `${wanted}_${count}`;
    names.add(`${base.folder.path}/${name}`);
    const candidate = { ...base, name, ...changes };
    append(added, base, candidate);
    return candidate;
  };
  const make = ({ file, at, section }: RunnerStep, count: number): Candidate[] => {
    const own = byFile.get(file) as [Candidate, ...Candidate[]];
    if (!section) return count === 1 ? own : own.map((one) => add(one, `${one.name}_${count}`));
    return [add(own[0], section.name, { origin: { entry: section.name, sql: section.sql }, declaration: at, section })];
  };
  return ({ steps }) => {
    const counts = new Map<string, number>();
    return steps.map((step) => {
      const place = `${step.file}\n${step.section?.span.start}\n${step.section?.work}`;
      const count = (counts.get(place) ?? 0) + 1;
      counts.set(place, count);
      const tasks = made.get(`${count}\n${place}`) ?? make(step, count);
      made.set(`${count}\n${place}`, tasks);
      return tasks;
    });
  };
}

/** One warning for each folder in which a runner runs several scripts, but not all. */
function overlooked(traces: Trace[], unlisted: Candidate[]): Diagnostic[] {
  const others = groupBy(
    unlisted.map(({ declaration }) => declaration.file).filter((file) => file !== MANIFEST),
    parentOf,
  );
  return traces.flatMap(({ runner, steps }) => {
    const scripts = new Set(steps.flatMap(({ file, section }) => (section ? [] : file)));
    return [...groupBy(scripts, parentOf)].flatMap(([folder, { length }]) => {
      const files = length > 1 ? others.get(folder) : undefined;
      if (!files) return [];
      others.delete(folder);
      const [them, are] = files.length > 1 ? ['them', 'they are tasks'] : ['it', 'it is a task'];
      const message =
        `This runner doesn't run ${listed(files.map(baseName))}${folder && ` of ${folder}`}, but ${are} all the same. ` +
        `Add ${them} here, or say what is meant with 'enabled: false' or 'enabled: true'.`;
      return [diagnostic('not-in-runner', startOf(runner), message)];
    });
  });
}
