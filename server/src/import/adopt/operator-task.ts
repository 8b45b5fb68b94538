// A task that keeps its own operator.
import { listed } from '../../base';
import type { WrittenTask } from '../written';
import type { Context } from './context';
import type { Subject } from './findings';
import { type Keys, keysOf } from './keys';
import { argumentsOf, dataOf, entriesIn, itemsIn, pathOf } from './values';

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
  // A decorator passes these even when they are empty.
  const given = Object.entries(task.args).filter(
    ([name, value]) => !(/^op_(kw)?args$/.test(name) && (itemsIn(value) ?? entriesIn(value))?.length === 0),
  );
  if (task.replaced?.length)
    subject.leave(
      `the DAG replaces its ${listed(task.replaced)}, and the manifest doesn't. Make a subclass of it, in a module.`,
    );
  const over = mapped && !decorator ? mappingOf(mapped, subject) : undefined;
  return {
    keys: keysOf([['operator', operator], ...(over ?? [])]),
    args: argumentsOf(Object.fromEntries(given), subject),
  };
}

/** Whether Airflow would hand it an argument that stands in `default_args`, and that to some effect. */
export function mayTakeDefault({ args, takes }: WrittenTask, name: string): boolean {
  return !(name in args) && (takes?.includes(name) ?? true);
}

/** The files that Airflow loads for it. */
function filesOf(task: WrittenTask, { dag }: Context): string[] {
  const texts = JSON.stringify([task.templateFields.map((field) => task.args[field]), task.sql?.scripts, task.mapped]);
  return dag.files.flatMap(({ name }) => (typeof name === 'string' && texts.includes(name) ? name : []));
}

export function noteFiles(task: WrittenTask, context: Context): boolean {
  const names = filesOf(task, context);
  const beside = names.filter((name) => context.dag.files.some((file) => file.name === name && file.path === name));
  if (beside.length)
    context.findings
      .task(task.id)
      .note(`it loads ${listed(beside)} from the DAG's folder, so generate into that folder.`);
  return names.length > 0;
}

function mappingOf({ by, over }: NonNullable<WrittenTask['mapped']>, subject: Subject): Keys {
  const entries = by === 'expand' ? entriesIn(over) : undefined;
  return keysOf({
    [by]: entries ? argumentsOf(Object.fromEntries(entries), subject) : dataOf(over, { name: by, subject }),
  });
}
