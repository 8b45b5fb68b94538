// The files of a warehouse differ in their SQL far more than in their Jinja. A twin is a task with the tags and params of
// an earlier one: its tags are not parsed, rendered or linted again, and only its SQL is looked at.
import { memoized, once } from '../collections';
import { paramsOf } from '../context';
import { merged } from '../data/scanned';
import { type Footprint, footprintWith } from '../footprint';
import { lintRendered } from '../lint';
import { mayHoldSqlcmd } from '../lint/script';
import { hasSeamAfterDashes } from '../lint/traps';
import type { Diagnostic, Pipeline, RunContext, Task } from '../model';
import { type Original, originalOf, SMALL_RENDER } from './original';
import { Replay } from './replay';
import { stencilOf } from './stencil';

/** What `paramsUsedIn`, `lintTask` and `footprintOf` would give, but for the fixes of its tags. */
export interface Twin {
  params: string[] | undefined;
  problems: Diagnostic[];
  footprint: Footprint;
}

/** Gives undefined for a task that is no twin of one that it was given before. */
export function twinFinder(pipeline: Pipeline, run: RunContext): (task: Task) => Twin | undefined {
  const originalsWith = memoized((_: Task['params']) => new Map<string, () => Original | undefined>());
  return (task) => {
    const skimmed = isWorthSkimming(pipeline, task) ? pipeline.skimmed(task.templatePath) : undefined;
    if (!skimmed || skimmed.problems.length || skimmed.nearMisses.length) return undefined;
    const stencil = stencilOf(skimmed, skimmed.body);
    if (!stencil) return undefined;
    const originals = originalsWith(paramsOf(pipeline, task));
    const known = originals.get(stencil.key);
    if (!known) originals.set(stencil.key, lazyOriginal(pipeline, task, run, stencil.key));
    const original = known?.();
    if (!original || original.mostRepeats * skimmed.text.length > SMALL_RENDER || mayHoldSqlcmd(skimmed.text))
      return undefined;
    const own = new Replay(original.rendering, task, stencil);
    const warnings = original.warnings(task.templatePath, stencil);
    // Without one of these, `lintRendered` finds nothing, and the pieces needn't be made.
    const isSuspect = original.printsCloser || hasSeamAfterDashes(own);
    const branches = original.branches.map((recording) => new Replay(recording, task, stencil));
    return {
      params: original.params,
      problems: isSuspect ? warnings.concat(lintRendered(pipeline, task, run, own.mapped())) : warnings,
      footprint: footprintWith(pipeline, merged(branches, task)),
    };
  };
}

function isWorthSkimming(pipeline: Pipeline, { templatePath: path, scriptPath }: Task): boolean {
  return scriptPath === path && !pipeline.loadedBy(path).length && (pipeline.text(path)?.length ?? 0) <= SMALL_RENDER;
}

/** Only a task that turns out to have a twin is recorded. */
function lazyOriginal(...args: Parameters<typeof originalOf>): () => Original | undefined {
  const worked = once(() => ({ original: originalOf(...args) }));
  return () => worked().original;
}
