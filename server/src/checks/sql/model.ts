// A SELECT that can't be stored as its task's table or view, or not with the meaning that it has by itself.
import { type Diagnostic, type FileSpan, replacement, reporter, type Span } from '../../base';
import { LONGEST_NAME, type Model, type Pipeline, queryHint, type Task } from '../../project';
import {
  codeOnly,
  eachRegion,
  effectsOf,
  type ParsedScript,
  parsed,
  quotedAsNeeded,
  soleSelect,
  splitBatches,
} from '../../tsql';
import type { Check, SqlSubject } from '../check';

const { codes, diagnostic } = reporter({
  'model-reads-itself': { severity: 'error' },
  'invalid-model': { severity: 'error', fixed: true },
});

export const modelSelects: Check = { codes, sql: lintModel };

function lintModel({ pipeline, task, rendering, sourceOf }: SqlSubject): Diagnostic[] {
  const { model } = task;
  if (!model) return [];
  const script = parsed(rendering);
  const fault = faultOf(script);
  if (fault) return [diagnostic('invalid-model', sourceOf(fault.span), fault.problem)];
  if (task.name.length > LONGEST_NAME) {
    const message = `A table's name has at most ${LONGEST_NAME} characters. Rename the task.`;
    return [diagnostic('invalid-model', task.declaration, message)];
  }
  const ownNames = namesOfItself(model, script).map((span) => readsItself(pipeline, model, sourceOf(span)));
  return [...hintOfView(pipeline, task), ...ownNames];
}

export function faultOf(script: ParsedScript): { span: Span; problem: string } | undefined {
  const { sql } = script;
  const { span, problem } = soleSelect(script);
  if (problem) return { span, problem: `${problem} To run the file as it is, set 'materialize: none'.` };
  const start = codeOnly(sql.slice(0, span.start)).search(/\S/);
  if (start >= 0)
    return { span: { start, end: span.start }, problem: 'Only comments may come before a materialized SELECT.' };
  if (splitBatches(sql).some(({ repeat }) => repeat > 1))
    return { span, problem: 'A materialized SELECT runs once. Remove the count after GO.' };
  for (const region of eachRegion(sql))
    if (!region.closed)
      return { span: region, problem: 'This is never closed, so it would swallow the SQL that stores the SELECT.' };
  return undefined;
}

/** The hint is blanked in the template of any model, and only a table has a statement to put it on. */
function hintOfView(pipeline: Pipeline, { model, file }: Task): Diagnostic[] {
  if (model?.kind !== 'view' || file === undefined) return [];
  const hint = queryHint(pipeline.text(file) ?? '', pipeline.template(file)?.headerEnd ?? 0);
  const message = "A view can't have OPTION. Put it in the queries that read the view, or set 'materialize: table'.";
  return hint ? [diagnostic('invalid-model', { file, span: hint.span }, message)] : [];
}

/** Inside a view, a name with no schema is looked for in the view's schema first, and only then in dbo. */
function namesOfItself({ schema, name }: Model, script: ParsedScript): Span[] {
  const own = name.toLowerCase();
  if (schema.toLowerCase() === 'dbo' || !script.sql.toLowerCase().includes(own)) return [];
  return effectsOf(script)
    .effects.filter(({ kind, parts }) => kind === 'read' && parts.length === 1 && parts[0]?.toLowerCase() === own)
    .map(({ span }) => span);
}

function readsItself(pipeline: Pipeline, { schema, name }: Model, at: FileSpan): Diagnostic {
  const written = pipeline.template(at.file)?.text.slice(at.span.start, at.span.end) ?? '';
  const isSpelt = written.replace(/^[["]|[\]"]$/g, '').toLowerCase() === name.toLowerCase();
  const table = isSpelt ? written : quotedAsNeeded(name);
  const message =
    `With no schema, ${table} means ${quotedAsNeeded(schema)}.${table} once that exists, so the model would read its own last output. ` +
    `Write the schema, as in dbo.${table}.`;
  const fixes = isSpelt ? [replacement(`Use dbo.${table}`, at, `dbo.${table}`)] : [];
  return diagnostic('model-reads-itself', at, message, fixes);
}
