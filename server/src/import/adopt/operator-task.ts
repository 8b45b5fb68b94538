// A task that keeps its own operator.
import { listed } from '../../base';
import { filesLoaded, type WrittenTask } from '../written';
import type { Context } from './context';
import type { Subject } from './findings';
import { type Keys, keysOf } from './keys';
import { argumentsOf, dataOf, entriesIn, pathOf } from './values';

export function operatorTask(task: WrittenTask, { findings }: Context): { keys: Keys; args: Keys } {
  const subject = findings.task(task.id);
  const operator = pathOf(task.class, { name: 'its operator', subject });
  const { mapped, decorator } = task;
  if (mapped && decorator) {
    subject.leave(
      `it is a mapped ${decorator}, and the manifest has it once, without what it expands over. ` +
        "Make it a PythonOperator with 'expand: { op_kwargs: ... }'.",
    );
  }
  if (task.replaced?.length)
    subject.leave(
      `the DAG replaces its ${listed(task.replaced)}, and the manifest doesn't. Make a subclass of it, in a module.`,
    );
  if (
    task.takes?.includes('conn_id') &&
    !('conn_id' in task.args) &&
    !JSON.stringify(mapped ?? '').includes('"conn_id"')
  )
    subject.leave(
      "it relies on its operator's own conn_id, which a generated DAG's default would replace. Give it one under 'args'.",
    );
  const over = mapped && !decorator ? mappingOf(mapped, subject) : undefined;
  return {
    keys: keysOf([['operator', operator], ...(over ?? [])]),
    args: argumentsOf(task.args, decorator ? undecorating(subject, decorator) : subject),
  };
}

/** Whether Airflow would hand it an argument that stands in `default_args`, and that to some effect. */
export function mayTakeDefault({ args, takes }: WrittenTask, name: string): boolean {
  return !(name in args) && (takes?.includes(name) ?? true);
}

export function noteFiles(task: WrittenTask, { dag, findings }: Context): void {
  const beside = filesLoaded(dag, task).flatMap(({ name, path }) => (name === path ? path : []));
  if (beside.length)
    findings.task(task.id).note(`it loads ${listed(beside)} from the DAG's folder, so generate into that folder.`);
}

/** A decorated function can't be imported from any module, since its name stands for the decorator's object. */
function undecorating(subject: Subject, decorator: string): Subject {
  const more = ` Leave ${decorator} off it.`;
  return { ...subject, leave: (text) => subject.leave(text.startsWith('python_callable') ? text + more : text) };
}

function mappingOf({ by, over }: NonNullable<WrittenTask['mapped']>, subject: Subject): Keys {
  const entries = by === 'expand' ? entriesIn(over) : undefined;
  return keysOf({
    [by]: entries ? argumentsOf(Object.fromEntries(entries), subject) : dataOf(over, { name: by, subject }),
  });
}
