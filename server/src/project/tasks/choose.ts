// Which of the candidates are tasks.
import { type Diagnostic, diagnostic, startOf } from '../../base';
import { MANIFEST, mergedKeys } from '../../config';
import type { Discovery } from '../discovery';
import type { PipelineFiles } from '../files/inputs';
import { followRunners } from '../runners/follow';
import { withSession } from '../runners/settings';
import type { RunLine } from '../runners/trace';
import type { Templates } from '../templates/templates';
import { readTools } from '../tools/conventions';
import { type Candidate, type Candidates, fileOf, hasOwnKeys } from './candidates';
import { idIn } from './folders';
import { includersOf, isWholeScript } from './included';
import type { Sequence } from './sequences';
import { templatePathOf } from './template-specs';

export interface Selection {
  chosen: Candidate[];
  /** For whoever names a candidate that isn't chosen. */
  whyMissing(name: string): string | undefined;
  sequences: Sequence[];
  runLines: RunLine[];
  diagnostics: Diagnostic[];
}

export function* chooseTasks(
  { candidates, applyOtherEntries }: Candidates,
  templates: Templates,
  discovery: Discovery,
  files: PipelineFiles,
): Generator<void, Selection> {
  const reasons = new Map<string, string>();
  const without = (among: Candidate[], whyNot: (candidate: Candidate) => string | undefined): Candidate[] =>
    among.filter((candidate) => {
      const why = whyNot(candidate);
      for (const alias of why ? [candidate.name, idIn(candidate.folder, candidate.name)] : [])
        reasons.set(alias, `'${alias}' is not a task, since ${why}.`);
      return !why;
    });

  const enabled = without(candidates, whyDisabled);
  const whyMissing = (name: string) => reasons.get(name);
  if (!discovery.settings.discover)
    return { chosen: enabled, whyMissing, sequences: [], runLines: [], diagnostics: [] };
  yield;
  const loading = yield* loadingOf(candidates, enabled, templates, files);
  yield;
  const standalone = without(enabled, loading.whyNot);
  yield;
  const disabled = candidates.filter(whyDisabled).flatMap((candidate) => fileOf(candidate) ?? []);
  const runners = followRunners(standalone, disabled, discovery.listing, files);
  yield;
  without(standalone, (candidate) => runners.whyLeftOut.get(fileOf(candidate) ?? ''));
  applyOtherEntries(runners.candidates);
  for (const [candidate, step] of runners.sessions) candidate.layers = withSession(candidate, step, discovery);
  const tools = yield* readTools(standalone, runners, discovery, files);
  const chosen = without(
    runners.candidates,
    (candidate) => whyDisabled(candidate) ?? tools.whyLeftOut.get(fileOf(candidate) ?? ''),
  );
  const ofRunners = [...runners.diagnostics, ...runners.overlooked(chosen)].filter(
    ({ file }) => !tools.refused.has(file),
  );
  return {
    chosen,
    whyMissing,
    sequences: [...runners.sequences, ...tools.sequences],
    runLines: runners.runLines,
    diagnostics: [...loading.diagnostics, ...ofRunners, ...tools.diagnostics],
  };
}

function whyDisabled({ layers }: Candidate): string | undefined {
  return mergedKeys(layers).enabled === false ? "it has 'enabled: false'" : undefined;
}

/** A file that a task loads is part of that task. Switching a file off doesn't take away a script that it includes. */
function* loadingOf(candidates: Candidate[], enabled: Candidate[], templates: Templates, files: PipelineFiles) {
  const byTasks = yield* includersOf(enabled.map(templatePathOf), templates);
  const byAny =
    enabled.length < candidates.length ? yield* includersOf(candidates.map(templatePathOf), templates) : byTasks;
  const byDisabled = new Set([...byAny.keys()].filter((file) => !byTasks.has(file)));
  const diagnostics: Diagnostic[] = [];
  const whyNot = (candidate: Candidate): string | undefined => {
    const { file } = candidate.declaration;
    const includer = file === MANIFEST ? undefined : (byTasks.get(file) ?? byAny.get(file));
    if (!includer || !byDisabled.has(file) || !isWholeScript(templates.sqlOf(file)))
      return includer && `${includer} loads it`;
    const message = `This file is a task of its own, since ${includer}, which includes it, is switched off. Say what is meant with 'enabled: true' or 'enabled: false'.`;
    if (!hasOwnKeys(files, candidate)) diagnostics.push(diagnostic('doubtful-task', startOf(file), message));
    return undefined;
  };
  return { whyNot, diagnostics };
}
