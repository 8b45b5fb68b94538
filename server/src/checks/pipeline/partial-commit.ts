// Where a task that is one transaction can still commit a part of its work, in code that a run can't guard.
import { append, type Diagnostic, ifSame, query, reporter, weaklyMemoized } from '../../base';
import type { DataObject } from '../../catalog';
import { sourceSpanOf } from '../../jinja';
import { type Lineage, lineageOf } from '../../lineage';
import type { Pipeline, Task } from '../../project';
import { branchesOf } from '../../render';
import { type EarlyCommit, earlyCommitIn, type Name, parse, parsed, type Routines } from '../../tsql';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'partial-commit': { severity: 'warning' },
});

const MAY_COMMIT = /commit|implicit_transactions|ansi_defaults/i;

export const partialCommit: Check = {
  codes,
  pipeline: (pipeline) =>
    [...pipeline.tasks.values()].flatMap((task) =>
      task.settings.transaction && !task.model ? (partialCommitOf(pipeline, task) ?? []) : [],
    ),
};

const partialCommitOf = query((pipeline: Pipeline, task: Task): Diagnostic | undefined => {
  const definitions = definitionsRunBy(pipeline, task);
  const mayCommit = definitions.some(({ sql }) => MAY_COMMIT.test(sql));
  for (const rendering of branchesOf(pipeline, task).renderings) {
    if (rendering.isContradictory || !(mayCommit || MAY_COMMIT.test(rendering.sql))) continue;
    const found = earlyCommitIn(parsed(rendering), routinesOf(definitions));
    const at = found && sourceSpanOf(rendering.pieces, found.at);
    if (at) return diagnostic('partial-commit', { file: at.file, span: at.span, task: task.id }, messageOf(found));
  }
}, ifSame);

function messageOf({ how, within }: EarlyCommit): string {
  const place = within ? (within.name ?? 'dynamic SQL') : 'the task';
  return {
    unwinds: `The COMMITs in ${place} can end the task's one transaction halfway. Commit only as often as it begins one.`,
    reopened: `After a ROLLBACK, a COMMIT in ${place} can keep what was written since, though the task fails. Leave with THROW or RETURN after the ROLLBACK.`,
    autocommit: `After a ROLLBACK, what ${place} writes can stay, though the task fails. Remove the SET that turns IMPLICIT_TRANSACTIONS or ANSI_DEFAULTS off.`,
  }[how];
}

interface Definition {
  label: string;
  sql: string;
}

/** Of the procedures and triggers that the task reaches, at any depth. One that has several is left out. */
const definitionsRunBy = query((pipeline: Pipeline, task: Task): Definition[] => {
  return (callsByTask(lineageOf(pipeline)).get(task.id) ?? []).flatMap(({ label, name, schema, mentions }) => {
    const authors = mentions.flatMap(({ role, task }) => (role === 'create' && pipeline.tasks.get(task)) || []);
    const texts = authors
      .flatMap((author) => routineTexts(pipeline, author))
      .filter(({ keys }) => keys.at(-1) === name && (keys.at(-2) || schema) === schema);
    const [sql, other] = new Set(texts.map((text) => text.sql));
    return sql && !other ? [{ label, sql }] : [];
  });
}, ifSame);

const callsByTask = weaklyMemoized(({ objects }: Lineage) => {
  const calls = new Map<string, DataObject[]>();
  for (const object of objects.filter(({ kind }) => kind === 'procedure' || kind === 'trigger'))
    for (const task of new Set(object.uses.flatMap(({ role, task }) => (role === 'call' ? task : []))))
      append(calls, task, object);
  return calls;
});

const routineTexts = query(
  (pipeline: Pipeline, task: Task) =>
    branchesOf(pipeline, task).renderings.flatMap((rendering) =>
      parsed(rendering).batches.flatMap(({ statements: [first] }) =>
        first?.kind === 'create routine'
          ? [{ keys: first.name.parts.map(({ key }) => key), sql: rendering.sql.slice(first.start, first.end) }]
          : [],
      ),
    ),
  ifSame,
);

function routinesOf(definitions: Definition[]): Routines {
  const routines = definitions.flatMap(({ label, sql }) => {
    const head = parse(sql).batches[0]?.statements[0];
    return head?.kind === 'create routine' ? [{ head, code: { name: label, sql, body: head.body } }] : [];
  });
  return {
    called(name) {
      const [found, other] = routines.filter(({ head }) => !head.trigger && mayBeOne(head.name, name));
      return other ? undefined : found?.code;
    },
    fired: (table, verb) =>
      routines.flatMap(({ head: { trigger }, code }) =>
        trigger && mayBeOne(trigger.table, table) && trigger.events.some((it) => verb === 'merge' || it === verb)
          ? code
          : [],
      ),
  };
}

/** The lineage has already chosen the routines, so a schema that is left out tells none apart. */
function mayBeOne({ parts: one }: Name, { parts: other }: Name): boolean {
  const schemas = [one.at(-2)?.key, other.at(-2)?.key];
  return one.at(-1)?.key === other.at(-1)?.key && (!schemas[0] || !schemas[1] || schemas[0] === schemas[1]);
}
