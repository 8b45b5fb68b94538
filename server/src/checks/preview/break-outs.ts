// A value that ends the string, name or comment that it is written into. A run refuses it too.

import { breakOuts } from '../../render';
import type { Check } from '../check';

export const valuesThatBreakOut: Check = {
  preview: ({ pipeline, task, context, rendering }) =>
    rendering.problems.length ? [] : breakOuts(pipeline, task, context, rendering),
};
