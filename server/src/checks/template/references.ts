// Names of tasks in a template that give no table there.
import { type Diagnostic, listed, reporter } from '../../base';
import { databaseInGraph, settingFix, type TaskReference, taskReferences } from '../../project';
import type { Check, TemplateSubject } from '../check';
import { at, isInBrokenTag, meansTask } from './subject';

const { codes, diagnostic } = reporter({
  'not-materialized': { severity: 'error' },
  'model-elsewhere': { severity: 'warning' },
});

export const references: Check = { codes, template: lintReferences };

function lintReferences(subject: TemplateSubject): Diagnostic[] {
  return taskReferences(subject.pipeline, subject.file).flatMap((reference) => {
    const [root = ''] = reference.name.split('.');
    return meansTask(subject, root, reference) && !isInBrokenTag(subject, reference.node)
      ? lintReference(subject, reference)
      : [];
  });
}

function lintReference(subject: TemplateSubject, { name, node, tasks }: TaskReference): Diagnostic[] {
  const place = at(subject, node.span);
  const [target, another] = tasks;
  if (!target) return [];
  if (another) {
    const ids = listed(
      tasks.slice(0, 4).map(({ id }) => id),
      'or',
      tasks.length,
    );
    return [diagnostic('ambiguous-task', place, `'${name}' could mean ${ids}. Use the full id.`)];
  }
  if (!target.model) {
    const message = `The task '${name}' is not materialized, so it names no table. Give it 'materialize: table' or 'view'.`;
    const fixes = settingFix(subject.pipeline, target.id, `Materialize '${name}' as a table`, { materialize: 'table' });
    return [diagnostic('not-materialized', place, message, fixes)];
  }
  const [here, there] = [subject.task.settings, target.settings];
  if (here.connId !== there.connId) {
    return [
      diagnostic(
        'model-elsewhere',
        place,
        `'${name}' is built on ${there.connId}, but this task runs on ${here.connId}.`,
      ),
    ];
  }
  if (target.databaseTemplate && databaseInGraph(target) !== databaseInGraph(subject.task)) {
    const message = `'${name}' is built in ${there.database}, which its name leaves out. Give this task that 'database' too, or write the table's whole name.`;
    return [{ ...diagnostic('model-elsewhere', place, message), severity: 'error' }];
  }
  const message = `'${name}' is built in the connection's database, but this task runs in ${here.database}. Give '${name}' a 'database' too.`;
  return here.database && !there.database ? [diagnostic('model-elsewhere', place, message)] : [];
}
