import { expect, test } from 'vitest';
import { boundRenderings, schemaOf } from '../../server/src/columns';
import { typeText } from '../../server/src/tsql';
import { pipelineOf } from '../support/fixture';

const TABLE = 'CREATE TABLE t (small smallint, amount decimal(12, 2), code nchar(3), name varchar(30), day date)';

test.each([
  ['name', 'varchar(30)'],
  ['CAST(small AS nvarchar)', 'nvarchar(30)'],
  ['UPPER(LTRIM(name))', 'varchar(30)'],
  ['RTRIM(code)', 'nvarchar(3)'],
  ['RTRIM(small)', undefined],
  ['SUM(small)', 'int'],
  ['SUM(amount)', 'decimal(38, 2)'],
  ['ISNULL(MAX(day), GETDATE())', 'date'],
  ['COUNT_BIG(*)', 'bigint'],
  ['amount * small', undefined],
])('the type of %s is %s', (expression, expected) => {
  const pipeline = pipelineOf({ 'a.sql': `${TABLE} SELECT ${expression} FROM t` });
  const [{ binding }] = boundRenderings(pipeline, pipeline.tasks.get('a'), schemaOf(pipeline));
  const [{ columns }] = binding.results.values();
  expect(columns[0].type && typeText(columns[0].type)).toBe(expected);
});
