// Folders that were laid out for another tool. Each is read as that tool reads it, or refused in one message.
import { type Diagnostic, diagnostic, groupBy, listed, startOf } from '../../base';
import { MANIFEST } from '../../config';
import type { Discovery } from '../discovery';
import type { PipelineFiles } from '../files/inputs';
import { readSource } from '../files/source';
import { outlineAmongAll } from '../files/traits';
import type { Runners } from '../runners/follow';
import { type Candidate, fileOf, isKept } from '../tasks/candidates';
import type { Sequence } from '../tasks/sequences';
import { dbUp, flyway, sqitch } from './migrations';
import { bruin, dbt } from './models';
import { ssdt } from './ssdt';
import type { Conventions, ToolFolder } from './tool';
import { downSections, undoScripts } from './undo';

export interface Tools {
  /** Why a file is no task, as the end of a sentence. */
  whyLeftOut: Map<string, string>;
  /** The files that one message stands for. */
  refused: Set<string>;
  sequences: Sequence[];
  diagnostics: Diagnostic[];
}

/** `enabled` are the candidates before the runners were followed. What a runner says of a file wins over a convention. */
export function* readTools(
  enabled: Candidate[],
  runners: Runners,
  { listing, manifest }: Discovery,
  pipelineFiles: PipelineFiles,
): Generator<void, Tools> {
  const tools: Tools = { whyLeftOut: new Map(), refused: new Set(), sequences: [], diagnostics: [] };
  if (pipelineFiles.options.onlyFile) return tools;
  const scripts = [...new Set(enabled.flatMap((candidate) => fileOf(candidate) ?? []))];
  const project: ToolFolder = {
    scripts,
    sqlFiles: listing.sqlFiles,
    projectFiles: listing.projectFiles,
    traits: (file) => outlineAmongAll(pipelineFiles, file),
    text: (file) => readSource(pipelineFiles, file)?.text ?? '',
  };
  let conventions: Conventions[] = [];
  for (const tool of [dbt, bruin, flyway, dbUp, ssdt, sqitch, downSections, undoScripts]) {
    yield;
    conventions = conventions.concat(tool(project));
  }
  const kept = new Set(enabled.filter(isKept).map(fileOf));
  const { whyLeftOut, refused, diagnostics } = tools;

  for (const { refusal } of conventions) {
    if (manifest.keys.allow?.includes('other-tool') && !refusal?.code) continue;
    if (!refusal || refusal.files.every((file) => refused.has(file))) continue;
    const { files, at, message, tool, code } = refusal;
    for (const file of files) {
      refused.add(file);
      whyLeftOut.set(file, `it is written for ${tool}`);
    }
    const count = files.length === 1 ? '1 file is no task' : `${files.length} files are no tasks`;
    const orAllow = code ? '' : "; to take them as they are, 'allow: [other-tool]'";
    const advice = `To leave such files out, use 'exclude' in ${MANIFEST}${orAllow}.`;
    diagnostics.push(diagnostic(code ?? 'other-tool', at, `${message} Until then ${count}. ${advice}`));
  }
  for (const { files, why, doubt } of conventions.flatMap(({ leftOut }) => leftOut ?? [])) {
    const isOpen = (file: string): boolean => !whyLeftOut.has(file) && !kept.has(file) && !runners.reached.has(file);
    const open = files.filter(isOpen);
    for (const file of open) whyLeftOut.set(file, why);
    if (!doubt || !open[0]) continue;
    const message = `${doubt}, so they are no tasks: ${listed(open)}. Say what is meant with 'enabled: false' or 'enabled: true'.`;
    diagnostics.push(diagnostic('doubtful-task', startOf(open[0]), message));
  }
  const orders = conventions.flatMap(({ orders }) => orders ?? []);
  if (orders.length) tools.sequences = sequencesOf(orders, runners);
  return tools;
}

/** A runner stands for all that it runs, and a script that it runs has its place there alone. */
function sequencesOf(orders: NonNullable<Conventions['orders']>, runners: Runners): Sequence[] {
  const byFile = groupBy(runners.candidates, fileOf);
  const byRunner = new Map(runners.sequences.map(({ runner, steps }) => [runner, steps]));
  return orders.map(({ kind, by, steps }) => ({
    kind,
    reason: (before, after) => `${by} runs ${before} before ${after}`,
    steps: steps.flatMap(({ files, at }) => {
      const own = files.filter((file) => !runners.reached.has(file));
      const tasks = own.flatMap((file) => (byRunner.has(file) ? [] : (byFile.get(file) ?? [])));
      const run = own.flatMap((file) => byRunner.get(file) ?? []);
      const ends = [...new Set([run[0], run.at(-1)])].flatMap((step) => step ?? []);
      return [{ tasks, at }, ...ends.map((step, index) => ({ tasks: step.tasks, at, isJoined: index > 0 }))];
    }),
  }));
}
