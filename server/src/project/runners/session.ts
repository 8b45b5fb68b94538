// sqlcmd runs all of a runner in one session, and each task has its own. This follows what would be lost that way.

import { DATE_FORMATS, type TaskSettings } from '../../config';
import type { SessionState, sessionUseOfAll } from '../../tsql';

type Use = ReturnType<typeof sessionUseOfAll>;

export class SharedSession {
  /** What the tasks that follow take over. */
  dateformat: TaskSettings['dateFormat'];
  private readonly named = new Map<string, SessionState & { file: string }>();
  private readonly ambient: typeof this.named = new Map();

  /** Notes what a file, or a part of a runner, leaves behind. Of one that is switched off, only DATEFORMAT counts. */
  pass({ leaves }: Use, file: string, expanded: (text: string) => string, isOff = false): void {
    for (const state of leaves) {
      const { key, isNamed } = state;
      const what = state.what && expanded(state.what);
      const written = /^SET DATEFORMAT (?:N?')?(\w+)'?$/i.exec(what ?? '')?.[1]?.toLowerCase();
      const format = DATE_FORMATS.find((one) => one === written);
      this.dateformat = format ?? this.dateformat;
      if (isOff) continue;
      this.named.delete(key);
      this.ambient.delete(key);
      if (what && !format) (isNamed ? this.named : this.ambient).set(key, { ...state, what, file });
    }
  }

  /** The message for a task that would miss something of the session. */
  lossOf({ needs, works, setsFirst }: Use, task: string): string | undefined {
    const [lost] = [
      ...needs.flatMap((key) => this.named.get(key) ?? this.ambient.get(key) ?? []),
      ...[...(works ? this.ambient.values() : [])].filter(({ key }) => !setsFirst.includes(key)),
    ];
    if (!lost) return undefined;
    const advice = lost.isNamed
      ? "Repeat it there, keep the data in a table, or make the scripts one task with {% include 'path' %} in place of :r."
      : `Put it at the top of each script that needs it, and remove it from ${lost.file} or end it there; or make the scripts one task with {% include 'path' %} in place of :r.`;
    const relation = lost.isNamed ? 'uses' : 'runs under';
    return `${task} ${relation} ${lost.what} from ${lost.file}, but each task has a session of its own. ${advice}`;
  }
}
