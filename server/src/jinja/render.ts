import type { FileSpan } from '../base';
import { metered, stepsSpent } from './budget';
import { airflowLookup } from './context/lookup';
import { isContextName } from './context/names';
import { lookUpGlobal } from './library/globals';
import { withOwnFilters } from './library/library';
import { LIMITS } from './limits';
import { Problem } from './problem';
import { Choices } from './runtime/choices';
import { renderFile } from './runtime/files';
import { Output } from './runtime/output';
import { withOwnNames } from './runtime/own-names';
import { FAILED, type Lookup, SharedContext } from './runtime/scope';
import { RenderSession } from './runtime/session';
import { execute } from './runtime/statements';
import type { Observer, Rendering, TemplateContext, TemplateHost } from './types';
import type { Value } from './values/value';

const KNOWN_BEFORE_A_RUN = ['params', 'dag', 'task'];

/** What Airflow renders for a file. Whatever is wrong with a template is in `problems`; nothing is thrown for it. */
export function render(file: string, context: TemplateContext, host: TemplateHost, observer?: Observer): Rendering {
  return run(file, new RenderSession(context, host, observer), airflowLookup(context));
}

export interface Branches {
  renderings: Rendering[];
  /** Where a limit kept an arm, or the rest of the file, out of them. */
  unseen: FileSpan | undefined;
}

/**
 * Scripts that between them show every arm of each choice that depends on params or on the run. The first follows the
 * params as they are. What only a run knows, or what fails, prints as U+FFFC. That includes `var`, unless `variables` are given.
 */
export function renderBranches(
  file: string,
  context: TemplateContext,
  host: TemplateHost,
  variables?: TemplateContext['variables'],
): Branches {
  const known = variables ? [...KNOWN_BEFORE_A_RUN, 'var'] : KNOWN_BEFORE_A_RUN;
  const choices = new Choices();
  const renderings: Rendering[] = [];
  let unseen: FileSpan | undefined;
  const left = {
    renderings: LIMITS.branchRenderings as number,
    cuts: 2,
    steps: LIMITS.steps as number,
    characters: LIMITS.outputLength as number,
  };
  do {
    const lookUp = airflowLookup(variables ? { ...context, variables } : context);
    const beforeARun: Lookup = (name) => {
      if (name === 'params' || (variables && name === 'var')) choices.varyingReads++;
      return known.includes(name) || !isContextName(name) ? lookUp(name) : FAILED;
    };
    const rendering = run(file, new RenderSession(context, host, undefined, choices), beforeARun);
    // A forced condition can make a recursion endless, and each such render costs the whole budget.
    const cut = rendering.problems.find(({ kind }) => kind === 'limit');
    if (cut) unseen ??= choices.aim ?? { file: cut.file, span: cut.span };
    if (!cut || renderings.length === 0) renderings.push(rendering);
    left.renderings--;
    if (cut) left.cuts--;
    else {
      left.steps -= rendering.steps;
      left.characters -= rendering.sql.length;
    }
  } while (choices.planNext() && left.renderings > 0 && left.cuts > 0 && left.steps > 0 && left.characters > 0);
  return { renderings, unseen: unseen ?? choices.aim ?? choices.outOfReach };
}

/** Renders a template that is no task's: it has these names in place of Airflow's. */
export function renderWith(file: string, names: Map<string, Value>, template: TemplateHost['template']): Rendering {
  const session = new RenderSession({ airflow: { major: 3, minor: 1 } }, { template, resolveTask: () => undefined });
  return run(file, session, (name) => names.get(name) ?? lookUpGlobal(name));
}

function run(file: string, session: RenderSession, given: Lookup): Rendering {
  const lookUp = withOwnNames(session, given);
  const output = new Output();
  let steps = 0;
  session.file = file;
  try {
    if (!session.load(file)) throw new Problem('not_found', `There is no file '${file}'.`);
    metered(() => {
      withOwnFilters(session.ownFilter, () =>
        renderFile({ session, execute }, file, new SharedContext(lookUp, true), output),
      );
      steps = stepsSpent();
    });
  } catch (thrown) {
    session.note(session.placed(thrown));
  }
  const { printed, problems, choices } = session;
  return {
    sql: output.text,
    pieces: output.pieces,
    printed,
    problems,
    standIns: [...session.standIns.names],
    steps,
    isContradictory: choices?.assumptions.isContradictory ?? false,
  };
}
