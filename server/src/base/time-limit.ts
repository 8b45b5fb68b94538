// node:vm does no I/O, and nothing else can stop a regular expression.
import { createContext, Script } from 'node:vm';
import { once } from './memo';

export const PATTERN_MILLISECONDS = 2000;

const sandbox = once(() => ({ script: new Script('match()'), context: createContext({}) }));

/** For matching a user's pattern, which can backtrack for years. Undefined if it takes too long. */
export function withinTimeLimit<Result>(match: () => Result): Result | undefined {
  const { script, context } = sandbox();
  context.match = match;
  try {
    return script.runInContext(context, { timeout: PATTERN_MILLISECONDS });
  } catch (error) {
    if ((error as { code?: string }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  }
}
