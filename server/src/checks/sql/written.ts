import type { Template } from '../../jinja';
import { ownScriptOf } from '../../render';
import type { SqlSubject } from '../check';

/** Whether one of a task's templates has a sign. Until the SQL is about to be sent, what only a value has doesn't count. */
export function isWritten({ pipeline, task, isSent }: SqlSubject, hasSign: (template: Template) => boolean): boolean {
  return (
    isSent ||
    pipeline
      .loadedWith(ownScriptOf(task))
      .map(pipeline.template)
      .some((template) => template && hasSign(template))
  );
}
