// Where a task would be better as one transaction: a failure leaves a table empty, or lets a watermark move on.
import { type Diagnostic, type FileSpan, ifSame, query, reporter } from '../../base';
import { MANIFEST } from '../../config';
import { sourceSpanOf } from '../../jinja';
import { entryEdits, type Pipeline, settingFix, type Task } from '../../project';
import { branchesOf } from '../../render';
import { codeOnly, type Name, type ParsedScript, parsed, type Statement, statementsHeldBy, UNKNOWN } from '../../tsql';
import type { Check } from '../check';
import { isCommand, refusedInTransaction } from '../sql/not-in-transaction';

const { codes, diagnostic } = reporter({
  'partial-failure': { severity: 'info' },
});

/** A word in a name of a table that nobody reads between two runs. */
const SCRATCH = /(^|[^a-z])(stg|stage|staging|raw|bronze|landing|tmp|temp|work|wrk|scratch)([^a-z]|$)/;
const LOG = /(^|[^a-z])(log|logs|audit|errors?)([^a-z]|$)/;
const WATERMARK = /water_?mark|high_?water/;
/** Elsewhere, such a column only says when its row was written. */
const CONTROL = /(^|[^a-z])(control|ctl|state|checkpoints?)([^a-z]|$)/;
const LAST_LOAD = /^last_?(load|run|sync|extract|process|success)/;

interface Step {
  does: 'empty' | 'load' | 'mark';
  table: Name;
  batch: number;
  /** An error before it keeps it from running. */
  isGuarded: boolean;
}

type Risk = FileSpan & { text: string; task: string };

/** A pipeline with more of them is written that way, and is told once. */
const MOST_NOTES = 10;

export const partialFailure: Check = {
  codes,
  sql({ pipeline, task, isSent }) {
    // Only now is its tree at hand.
    if (!isSent) riskOf(pipeline, task);
    return [];
  },
  pipeline(pipeline) {
    const risks = [...pipeline.tasks.values()].flatMap((task) => riskOf(pipeline, task) ?? []);
    const [first] = risks;
    return first && risks.length > MOST_NOTES
      ? [forAll(pipeline, first, risks.length - 1)]
      : risks.map((risk) => forOne(pipeline, risk));
  },
};

function forOne(pipeline: Pipeline, risk: Risk): Diagnostic {
  const message = `${risk.text} With 'transaction: true', the task commits whole or not at all.`;
  const fixes = settingFix(pipeline, risk.task, 'Make the task one transaction', { transaction: 'true' });
  return diagnostic('partial-failure', risk, message, fixes);
}

function forAll(pipeline: Pipeline, risk: Risk, others: number): Diagnostic {
  const message = `${risk.text} ${others} more tasks are like it. With 'transaction: true' in 'defaults', each commits whole or not at all.`;
  const edits = entryEdits(pipeline, MANIFEST, 'defaults', 'transaction: true');
  return diagnostic(
    'partial-failure',
    risk,
    message,
    edits.length ? [{ title: 'Make each task one transaction', edits }] : [],
  );
}

const riskOf = query((pipeline: Pipeline, task: Task): Risk | undefined => {
  // With `transaction: false`, the user has decided.
  if (task.settings.transaction !== undefined || task.allow.includes('partial-failure')) return undefined;
  for (const rendering of branchesOf(pipeline, task).renderings) {
    const found = rendering.isContradictory ? undefined : riskIn(parsed(rendering));
    const at = found && sourceSpanOf(rendering.pieces, found.table);
    if (at) return { file: at.file, span: at.span, text: found.text, task: task.id };
  }
}, ifSame);

function riskIn({ sql, batches }: ParsedScript): { table: Name; text: string } | undefined {
  const steps: Step[] = [];
  const others: Statement[] = [];
  function visit(statement: Statement, batch: number, isGuarded: boolean): void {
    const step = stepOf(statement);
    if (step) steps.push({ does: step.does, table: step.table, batch, isGuarded });
    else if (statement.kind === 'command' || statement.kind === 'drop') others.push(statement);
    else if (statement.kind === 'try') for (const held of statement.body) visit(held, batch, true);
    else if (statement.kind !== 'create routine')
      for (const held of statementsHeldBy(statement)) visit(held, batch, isGuarded);
  }
  batches.forEach(({ statements }, batch) => {
    for (const statement of statements) visit(statement, batch, false);
  });

  const risk = steps.length > 1 ? (movedOn(steps, sql) ?? leftEmpty(steps)) : undefined;
  const isUnfit = (one: Statement) => isCommand(one, 'BEGIN TRANSACTION') || refusedInTransaction(sql, one);
  return risk && !others.some(isUnfit) ? risk : undefined;
}

function leftEmpty(steps: Step[]): { table: Name; text: string } | undefined {
  const emptied = new Map<string, Name>();
  for (const { does, table } of steps) {
    if (does === 'empty') emptied.set(keyOf(table), table);
    const first = does === 'load' && emptied.size ? emptied.get(keyOf(table)) : undefined;
    if (first && !SCRATCH.test(wordsOf(first)))
      return { table: first, text: `If its load fails, ${labelOf(first)} stays empty.` };
  }
}

/** After most errors the batch goes on, and a later batch is not sent. */
function movedOn(steps: Step[], sql: string): { table: Name; text: string } | undefined {
  const marks = steps.filter(({ does }) => does === 'mark');
  if (!marks.length) return undefined;
  const loads = steps.filter(({ does, table }) => does === 'load' && !LOG.test(wordsOf(table)));
  const stops = /\bxact_abort\s+on\b|@@error\b/i.test(codeOnly(sql));
  for (const { table, batch, isGuarded } of marks) {
    const goesOn = (load: Step): boolean => load.batch === batch && !stops && !isGuarded && !load.isGuarded;
    const isLast = !marks.some((later) => later.table.start > table.start);
    const load = loads.find((one) => (one.table.start > table.start ? isLast : goesOn(one)));
    if (load) return { table, text: `If the load of ${labelOf(load.table)} fails, ${labelOf(table)} still moves on.` };
  }
}

function stepOf(statement: Statement): Pick<Step, 'does' | 'table'> | undefined {
  const step = anyStepOf(statement);
  return step && !/^[#@]/.test(step.table.parts.at(-1)?.text ?? '#') ? step : undefined;
}

function anyStepOf(statement: Statement): Pick<Step, 'does' | 'table'> | undefined {
  if (statement.kind === 'command') {
    const [{ role, name } = {}] = statement.objects;
    return name && (role === 'truncate' || role === 'insert')
      ? { does: role === 'truncate' ? 'empty' : 'load', table: name }
      : undefined;
  }
  if (!('target' in statement && 'outputs' in statement) || statement.target.kind !== 'table') return undefined;
  const table = statement.target.name;
  switch (statement.kind) {
    case 'delete':
      return statement.where || statement.top || statement.from.length ? undefined : { does: 'empty', table };
    case 'update': {
      const columns = statement.assignments.flatMap(({ targets }) =>
        targets.map((one) => (one.kind === 'column' && one.parts.at(-1)?.key) || ''),
      );
      const isMark = (column: string) =>
        WATERMARK.test(column) || (LAST_LOAD.test(column) && CONTROL.test(wordsOf(table)));
      return WATERMARK.test(keyOf(table)) || columns.some(isMark) ? { does: 'mark', table } : undefined;
    }
    case 'merge':
      return { does: WATERMARK.test(keyOf(table)) ? 'mark' : 'load', table };
    case 'insert':
      // Rows that are written out can hardly fail on one day and not on another.
      return statement.rows?.kind === 'values' || WATERMARK.test(keyOf(table)) ? undefined : { does: 'load', table };
  }
}

function keyOf({ parts }: Name): string {
  return `${parts.at(-3)?.key ?? ''}.${parts.at(-2)?.key || 'dbo'}.${parts.at(-1)?.key}`;
}

/** In lower case, with a blank where a capital began a word. */
function wordsOf(table: Name): string {
  return labelOf(table)
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase();
}

function labelOf({ parts }: Name): string {
  return parts.map(({ text }) => text.replaceAll(UNKNOWN, '…')).join('.');
}
