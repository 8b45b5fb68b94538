import { metered } from './budget';
import { airflowLookup } from './context/lookup';
import { ALL_CONTEXT_NAMES } from './context/names';
import { lookUpGlobal } from './library/globals';
import { LIMITS } from './limits';
import { Problem } from './problem';
import { Choices } from './runtime/choices';
import { renderFile } from './runtime/files';
import { Output } from './runtime/output';
import { FAILED, type Lookup, Shared } from './runtime/scope';
import { placed, Session } from './runtime/session';
import type { Observer, Rendering, TemplateContext, TemplateHost } from './types';
import type { Value } from './values/value';

const KNOWN_BEFORE_A_RUN = ['params', 'dag', 'task'];

/** What Airflow renders for a file. Whatever is wrong with a template is in `problems`; nothing is thrown for it. */
export function render(file: string, context: TemplateContext, host: TemplateHost, observer?: Observer): Rendering {
  return run(file, new Session(context, host, observer), airflowLookup(context));
}

/**
 * Scripts that between them show every arm of each choice that depends on params or on the run. The first follows the
 * params as they are. What only a run knows, or what fails, prints as U+FFFC.
 */
export function renderBranches(file: string, context: TemplateContext, host: TemplateHost): Rendering[] {
  const choices = new Choices();
  const renderings: Rendering[] = [];
  const isCut = ({ problems }: Rendering) => problems.some(({ kind }) => kind === 'limit');
  do {
    const lookUp = airflowLookup(context);
    const beforeARun: Lookup = (name) => {
      if (name === 'params') choices.varyingReads++;
      return KNOWN_BEFORE_A_RUN.includes(name) || !ALL_CONTEXT_NAMES.includes(name) ? lookUp(name) : FAILED;
    };
    renderings.push(run(file, new Session(context, host, undefined, choices), beforeARun));
    // A forced condition can make a recursion endless, and each such render costs the whole budget.
  } while (renderings.length < LIMITS.branchRenderings && renderings.filter(isCut).length < 2 && choices.planNext());
  return renderings.filter((rendering, at) => at === 0 || !isCut(rendering));
}

/** Renders a template that is no task's: it has these names in place of Airflow's. */
export function renderWith(file: string, names: Map<string, Value>, template: TemplateHost['template']): Rendering {
  const session = new Session({ airflow: { major: 3, minor: 1 } }, { template, resolveTask: () => undefined });
  return run(file, session, (name) => names.get(name) ?? lookUpGlobal(name));
}

function run(file: string, session: Session, lookUp: Lookup): Rendering {
  const output = new Output();
  try {
    if (!session.load(file)) throw new Problem('not_found', `There is no file '${file}'.`);
    metered(() => renderFile(session, file, new Shared(lookUp, true), output));
  } catch (thrown) {
    session.note(placed(thrown, file, { start: 0, end: 0 }));
  }
  return { sql: output.text, pieces: output.pieces, printed: session.printed, problems: session.problems };
}
