import fs from 'node:fs';
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { pipelineOf } from '../support/fixture';
import { SQL_CODES } from './diagnostics';

const CASES = fs
  .readFileSync(new URL('../cases/columns/cases.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

function found(files) {
  const pipeline = pipelineOf(files);
  return checkPipeline(pipeline)
    .filter(({ code }) => SQL_CODES.test(code) && !/shorter|unicode|missing/.test(code))
    .map(({ code, file, span }) => ({ code, file, line: pipeline.position(file, span.start).line }));
}

test.each(CASES)('$id', ({ kind, files, expect: expected }) => {
  expect(found(files)).toEqual(kind === 'diagnostic' ? expected : []);
});
