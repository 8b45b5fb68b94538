// Rendered SQL that the server can't run as its task means it to.

import { type Diagnostic, diagnostic } from '../../base';
import { MANIFEST } from '../../config';
import { type Rendering, sourceSpanOf, type Template, traced } from '../../jinja';
import { disabling, type Pipeline, type Task } from '../../project';
import { mayHoldNearMiss, sqlcmdUses } from '../../tsql';
import { lintModel } from './model';
import { lintNearMisses } from './near-misses';

/** SQL Server Agent's job steps use the same notation. */
const AGENT_TOKEN =
  /^(A-\w+|DATE|TIME|INST|JOBID|JOBNAME|MACH|MSSA|OSCMD|SQLDIR|SQLLOGDIR|SRVR|STEP(CT|ID|NAME)|STRT(DT|TM))$/;

/** It looks back for the line's start only once it has a mark, which is faster. */
const SQLCMD_SIGN = /\$\(|(?::\w|!!)(?<=^[ \t]*..)/m;

function mayBeAmiss({ text, headerEnd }: Template): boolean {
  return SQLCMD_SIGN.test(text) || mayHoldNearMiss(text.slice(headerEnd));
}

/** Whether any rendering of a task's template can have such a problem that isn't in a value. */
export function mayBeUnfit(pipeline: Pipeline, task: Task, path: string): boolean {
  const templates = pipeline.loadedWith(path).map(pipeline.template);
  const hasCause = task.model || templates.some((template) => template && mayBeAmiss(template));
  return Boolean(hasCause) && !templates.some((template) => template?.problems.length);
}

/** For a model, the rendering is that of its own template, without what stores it. */
export function lintScript(pipeline: Pipeline, task: Task, rendering: Rendering): Diagnostic[] {
  return [
    ...sqlcmdSyntax(pipeline, task, rendering),
    ...lintNearMisses(pipeline, task, rendering),
    ...lintModel(pipeline, task, rendering),
  ];
}

/** The first use of each command and of each variable. */
function sqlcmdSyntax(pipeline: Pipeline, task: Task, rendering: Rendering): Diagnostic[] {
  const uses = sqlcmdUses(rendering.sql).filter(({ name }) => !AGENT_TOKEN.test(name));
  // In a string alone it is valid T-SQL, and may be meant as it is.
  const code = uses.some((use) => use.kind === 'command' || !use.inString) ? 'sqlcmd-syntax' : 'sqlcmd-in-string';
  const seen = new Set<string>();
  return uses.flatMap((use) => {
    if (seen.has(use.name)) return [];
    seen.add(use.name);
    const written = use.kind === 'variable' ? `$(${use.name})` : use.name;
    const message = `${written} is for the sqlcmd tool, and the server doesn't know it. ${sqlcmdAdvice(use)}`;
    const fixes = use.name === ':r' ? disabling(pipeline, task.id) : [];
    return [diagnostic(code, sourceSpanOf(traced(rendering), use.span) ?? task.declaration, message, fixes)];
  });
}

function sqlcmdAdvice(use: ReturnType<typeof sqlcmdUses>[number]): string {
  const asParam = (name: string): string =>
    `Declare ${name} under 'params' in ${MANIFEST}, and write {{ params.${name} }}.`;
  if (use.kind === 'variable') return asParam(use.name);
  if (use.name === ':setvar') return asParam(/^\w+/.exec(use.argument)?.[0] ?? 'NAME');
  if (use.name === ':r')
    return "Use {% include 'path' %}; or, if the files that it runs are tasks, set 'enabled: false'.";
  if (use.name === ':connect') return "Choose the server with 'conn_id'.";
  return use.name === ':on error' ? 'Remove it: a task always stops at an error.' : "Remove it; values go in 'params'.";
}
