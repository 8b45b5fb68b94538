import { expect, test } from 'vitest';
import { parseParamValue } from '../../server/src/config/params';
import { pipelineOf } from '../support/fixture';

test.each([
  ['{n: 1}', '{"n": "0 OR 1=1"}', "'p' has a member 'n' that must be of type number."],
  [
    '{a: {full: false}}',
    '{"a": {"full": "false"}}',
    "'p' has a member 'a' that has a member 'full' that must be of type boolean.",
  ],
  ['{ids: [1]}', '{"ids": ["x"]}', "'p' has a member 'ids' that has an item that must be of type number."],
  ['[{n: 1}, {n: 2}]', '[{"n": "x"}]', "'p' has an item that has a member 'n' that must be of type number."],
  ['3', '0 OR 1=1', "'p' must be of type number, written as JSON."],
  ['{n: 1, m: 2, any: null}', '{"n": 1.5, "any": "x", "more": "x"}', undefined],
  ['[{n: 1}, {n: a}]', '[{"n": true}]', undefined],
  ['{type: object, default: {n: 1}}', '{"n": "x"}', undefined],
])('with the default %s, %s gives %s', (declared, typed, problem) => {
  const { params } = pipelineOf({ 'a.sql': '', 'sqldag.yml': `params: {p: ${declared}}` });
  expect(parseParamValue(params.get('p'), typed).problem).toBe(problem);
});
