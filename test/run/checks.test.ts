// The Airflow operators are held to the same cases.
import { expect, test } from 'vitest';
import { collector } from '../../server/src/run/results';
import { branchCase, checkFailure } from '../../server/src/run/task/checks';
import cases from '../cases/checks.json';

function resultsOf(sets) {
  const results = { sets: 0, rows: 0 };
  const collect = collector(results, false);
  for (const { columns, rows } of sets) {
    collect({ event: 'columns', columns });
    for (const values of rows) collect({ event: 'row', values });
  }
  return results;
}

test.each(cases.checks)('$check.type: $name', ({ check, results, failure }) => {
  expect(checkFailure(check, resultsOf(results)) ?? null).toBe(failure);
});

test.each(cases.branches)('branch: $name', ({ results, case: picked, failure }) => {
  expect(branchCase(resultsOf(results))).toEqual(failure ? { error: failure } : { case: picked });
});
