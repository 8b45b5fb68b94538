// A rename in SQL changes every use and no meaning, or is refused. `«a»` becomes the new name, and `«a→b»` becomes `b`.
import { expect } from 'vitest';
import { rename } from '../../server/src/ide';
import { edited, fixture, problems } from '../support/fixture';

export type Texts = Record<string, string>;

const DDL = `CREATE TABLE dw.Orders (Id int, «Amo$0unt» money, Day date);
CREATE TABLE dw.Refunds (Id int, Amount money);
CREATE TABLE dw.Stores (Id int, Total money);`;
const MARKED = /«([^»→]*)(?:→([^»]*))?»/g;

const mapped = (files: Texts, change: (text: string) => string) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [file, change(text)]));
export const withTables = (files: string | Texts) => ({
  'ddl.sql': DDL,
  ...(typeof files === 'string' ? { 'a.sql': files } : files),
});
export const snapshot = (objects: object) =>
  JSON.stringify({ version: 1, databases: [{ connection: 'mssql_default', complete: false, objects }] }, null, 1);

export function renamed(marked: Texts, name: string) {
  const { pipeline, cursor, files } = fixture(mapped(marked, (text) => text.replace(MARKED, '$1')));
  return { files, ...rename(pipeline, cursor, name) };
}

export function check(marked: Texts, name = 'Total', spelling = name) {
  const { files, edits, problem, review } = renamed(marked, name);
  expect(problem).toBeUndefined();
  const after = edited(files, edits);
  expect(after).toEqual(
    mapped(marked, (text) => text.replace(MARKED, (_, _old, fresh) => fresh ?? spelling).replace('$0', '')),
  );
  const codes = (all: string[]) => all.map((one) => one.split(': ').slice(0, 2));
  if (!marked['sqldag.catalog.json']) expect(codes(problems(after))).toEqual(codes(problems(files)));
  return review;
}
