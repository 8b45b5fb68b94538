import { metered } from './budget';
import { airflowLookup } from './context/lookup';
import { Problem } from './problem';
import { renderFile } from './runtime/files';
import { Output } from './runtime/output';
import { Shared } from './runtime/scope';
import { placed, Session } from './runtime/session';
import type { Observer, Rendering, TemplateContext, TemplateHost } from './types';

/** What Airflow renders for a file. Whatever is wrong with a template is in `problems`; nothing is thrown for it. */
export function render(file: string, context: TemplateContext, host: TemplateHost, observer?: Observer): Rendering {
  const session = new Session(context, host, observer);
  const output = new Output();
  try {
    if (!session.load(file)) throw new Problem('not_found', `There is no file '${file}'.`);
    metered(() => renderFile(session, file, new Shared(airflowLookup(context), true), output));
  } catch (thrown) {
    session.note(placed(thrown, file, { start: 0, end: 0 }));
  }
  return { sql: output.text, pieces: output.pieces, printed: session.printed, problems: session.problems };
}
