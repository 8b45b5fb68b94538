// One bad item of a list is one error, and the others still count, each at its own place.

import { expect, test } from 'vitest';
import { graphOf } from '../../server/src/graph';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { pipelineOf, problems } from '../support/fixture';

const TASKS = { 'a.sql': '', 'b.sql': '', 'c.sql': '' };

test('in flow', () => {
  const files = { ...TASKS, 'sqldag.yml': 'flow:\n- [x]\n-\n- a >> b\n- ""\n- b >> nope\n- b >> c' };
  expect(problems(files)).toEqual([
    'sqldag.yml: invalid-value: [x]',
    'sqldag.yml: invalid-value: ',
    'sqldag.yml: unknown-task: nope',
  ]);
  expect(Object.fromEntries(upstreamIds(pipelineOf(files)))).toEqual({ a: [], b: ['a'], c: ['b'] });
});

test('in reads', () => {
  const text = '/* sqldag\nreads: [{}, a b, stg.T]\n*/';
  const files = { 'a.sql': text, 'b.sql': 'INSERT stg.T VALUES (1)' };
  expect(problems(files)).toEqual(['{}', 'a b'].map((item) => `a.sql: invalid-value: ${item}`));
  const [
    {
      at: { span },
    },
  ] = graphOf(pipelineOf(files)).links.flatMap(({ reasons }) => reasons);
  expect(text.slice(span.start, span.end)).toBe('stg.T');
});

test('in depends_on and in the targets of a branch', () => {
  const header = '/* sqldag\ndepends_on: [[x], nope, a]\nbranch: { if_true: [{}, nada, c] }\n*/ SELECT 1';
  const files = { ...TASKS, 'b.sql': header };
  expect(problems(files)).toEqual([
    'b.sql: invalid-value: [x]',
    'b.sql: unknown-task: nope',
    'b.sql: invalid-value: {}',
    'b.sql: unknown-task: nada',
  ]);
  expect(Object.fromEntries(upstreamIds(pipelineOf(files)))).toEqual({ a: [], b: ['a'], c: ['b'] });
});
