import fs from 'node:fs';
import { effectsOf, parse } from '../../server/src/tsql';

export const LINEAGE_CASES = fs
  .readFileSync(new URL('../cases/lineage/cases.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => {
    const { id, sql, reads, writes, creates, calls } = JSON.parse(line);
    return {
      id,
      sql,
      lineage: { reads: reads.sort(), writes: writes.sort(), creates: creates.sort(), calls: calls.sort() },
    };
  });

export const textAt = (sql: string, { start, end }: { start: number; end: number }) => sql.slice(start, end);

export const effectsIn = (sql: string) => effectsOf(parse(sql));
