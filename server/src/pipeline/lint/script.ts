// Rendered SQL that the server can't run as its task means it to.
import { type Rendering, render, sourceSpanOf, type TemplateContext } from '../../jinja';
import { type Span, soleSelect, sqlcmdUses } from '../../tsql';
import { codeOnly } from '../../tsql/regions';
import { diagnostic } from '../diagnostic';
import { LONGEST_NAME } from '../materialize';
import { type Diagnostic, MANIFEST, type Pipeline, type Task } from '../model';
import { disabling } from '../setting-edit';

export function lintScript(
  pipeline: Pipeline,
  task: Task,
  context: TemplateContext,
  rendering: Rendering,
): Diagnostic[] {
  return [...sqlcmdSyntax(pipeline, task, rendering), ...(task.model ? modelProblems(pipeline, task, context) : [])];
}

/** The first use of each command and of each variable. */
function sqlcmdSyntax(pipeline: Pipeline, task: Task, { sql, pieces }: Rendering): Diagnostic[] {
  const uses = sqlcmdUses(sql);
  const isForSqlcmd = uses.some((use) => use.kind === 'command' || !use.inString);
  const seen = new Set<string>();
  return (isForSqlcmd ? uses : []).flatMap((use) => {
    if (seen.has(use.name)) return [];
    seen.add(use.name);
    const written = use.kind === 'variable' ? `$(${use.name})` : use.name;
    const message = `${written} is for the sqlcmd tool, and the server doesn't know it. ${sqlcmdAdvice(use)}`;
    return [
      diagnostic(
        'sqlcmd-syntax',
        sourceSpanOf(pieces, use.span) ?? task.declaration,
        message,
        use.name === ':r' ? disabling(pipeline, task.id) : [],
      ),
    ];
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

function modelProblems(pipeline: Pipeline, task: Task, context: TemplateContext): Diagnostic[] {
  const { sql, pieces, problems } = render(task.templatePath, context, pipeline);
  if (problems.length) return [];
  const refuse = (span: Span, message: string): Diagnostic[] => [
    diagnostic('invalid-model', sourceSpanOf(pieces, span) ?? task.declaration, message),
  ];
  const { span, problem } = soleSelect(sql);
  if (problem) return refuse(span, `${problem} To run the file as it is, set 'materialize: none'.`);
  const start = codeOnly(sql.slice(0, span.start)).search(/\S/);
  if (start >= 0) return refuse({ start, end: span.start }, 'Only comments may come before a materialized SELECT.');
  const message = `A table's name has at most ${LONGEST_NAME} characters. Rename the task.`;
  return task.name.length > LONGEST_NAME ? [diagnostic('invalid-model', task.declaration, message)] : [];
}
