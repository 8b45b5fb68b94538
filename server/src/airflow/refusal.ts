import { causeOf } from '../base';

export interface Refusal {
  refusal: string;
  /** Whether `force` would get past it. */
  forceable: boolean;
}

/** Ends a generation. It leaves this folder as a `Refusal`. */
export class Refused extends Error {
  constructor(
    heading: string,
    causes: string[] = [],
    readonly forceable = false,
  ) {
    super([heading, ...causes.map((cause) => `  ${cause}`)].join('\n'));
  }
}

export function unlessRefused<Result>(action: () => Result): Result | Refusal {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refused) return { refusal: error.message, forceable: error.forceable };
    throw error;
  }
}

export function writingTo<Result>(folder: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const cause = 'path' in error ? `${error.path}: ${causeOf(error)}` : error.message;
    throw new Refused(`Can't write to ${folder}:`, [cause]);
  }
}
