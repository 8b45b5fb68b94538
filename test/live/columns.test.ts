import { describe, expect, test } from 'vitest';
import { boundRenderings, schemaOf } from '../../server/src/columns';
import { pipelineOf } from '../support/fixture';
import { generatedQuery, SCHEMA } from './generated-queries';
import { NO_SERVER, scratchDatabase } from './support';

const QUERIES = Number(process.env.SQLDAG_QUERIES ?? 300);

function inferred(sql: string) {
  const pipeline = pipelineOf({ 'schema.sql': SCHEMA, 'query.sql': sql });
  const [{ script, binding }] = boundRenderings(pipeline, pipeline.tasks.get('query'), schemaOf(pipeline));
  const [{ columns } = { columns: [] }] = binding.results.values();
  const problems = [...script.errors, ...binding.findings].map(({ message }) => message);
  return {
    problems,
    columns: columns.map(({ name, type }) => ({ name, type: type?.name.replace('decimal', 'numeric') })),
  };
}

describe.skipIf(NO_SERVER)('generated queries on a live server', () => {
  const database = scratchDatabase();

  test('have the columns that we infer, and are refused where we find a mistake', { timeout: 3_600_000 }, async () => {
    await database.query(SCHEMA);
    const session = await database.connect();
    const counts = { same: 0, columns: 0, typed: 0, refusedByBoth: 0, unsupported: 0 };
    const differences = [];
    for (let seed = 0; seed < QUERIES; seed++) {
      const sql = generatedQuery(String(seed));
      const events = [];
      await session.execute(sql, (event) => void events.push(event));
      const refusal = events.find(({ event }) => event === 'error')?.text;
      const served =
        events
          .find(({ event }) => event === 'columns')
          ?.columns.map(({ name, type }) => ({ name, type: type.replace('decimal', 'numeric') })) ?? [];
      const { problems, columns } = inferred(sql);
      const typed = columns.map(({ name, type }, at) => ({ name, type: type ?? served[at]?.type }));
      const isAboutNames =
        /does not exist|ambiguous|FROM-clause|GROUP BY|number of columns|Invalid column|be bound|equal number/i;
      if (refusal && problems.length) counts.refusedByBoth++;
      else if (refusal && (!isAboutNames.test(refusal) || /^(operator|function)/.test(refusal))) counts.unsupported++;
      else if (refusal || problems.length || JSON.stringify(typed) !== JSON.stringify(served))
        differences.push({ sql, server: refusal ?? served, ours: problems[0] ?? typed });
      else {
        counts.same++;
        counts.columns += columns.length;
        counts.typed += columns.filter(({ type }) => type).length;
      }
    }
    session.close();
    process.stderr.write(`${JSON.stringify(counts)}\n`);
    expect(differences).toEqual([]);
    expect(counts.same).toBeGreaterThan(QUERIES / 2);
  });
});
