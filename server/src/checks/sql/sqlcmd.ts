// sqlcmd's commands and variables, which the server doesn't know.

import { type Diagnostic, reporter, weaklyMemoized } from '../../base';
import { MANIFEST } from '../../config';
import type { Template } from '../../jinja';
import { disabling } from '../../project';
import { sqlcmdUses } from '../../tsql';
import type { Check, SqlSubject } from '../check';
import { isWritten } from './written';

const { codes, diagnostic } = reporter({
  'sqlcmd-in-string': { severity: 'warning' },
});

export const sqlcmd: Check = { codes, sql: sqlcmdSyntax };

/** SQL Server Agent's job steps use the same notation. */
const AGENT_TOKEN =
  /^(A-\w+|DATE|TIME|INST|JOBID|JOBNAME|MACH|MSSA|OSCMD|SQLDIR|SQLLOGDIR|SRVR|STEP(CT|ID|NAME)|STRT(DT|TM))$/;

/** It looks back for the line's start only once it has a mark, which is faster. */
const SQLCMD_SIGN = /\$\(|(?::\w|!!)(?<=^[ \t]*..)/m;

const hasSqlcmdSign = weaklyMemoized(({ text }: Template) => SQLCMD_SIGN.test(text));

/** The first use of each command and of each variable. */
function sqlcmdSyntax(subject: SqlSubject): Diagnostic[] {
  if (!isWritten(subject, hasSqlcmdSign)) return [];
  const { pipeline, task, rendering, sourceOf } = subject;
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
    return [diagnostic(code, sourceOf(use.span), message, fixes)];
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
