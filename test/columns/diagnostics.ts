import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { type Files, pipelineOf } from '../support/fixture';

export const SQL_CODES =
  /^(sql-syntax|first-in-batch|unknown-(column|alias)|ambiguous-column|duplicate-name|unnamed-column|column-count|undeclared-variable|not-grouped|misplaced-aggregate|wrong-arguments|shorter-column|lost-unicode|missing-value|unchecked-sql)$/;

export const TABLES = `
CREATE TABLE dw.A (Id int NOT NULL PRIMARY KEY, Name nvarchar(50), Amount money, Day date);
CREATE TABLE dw.B (Id int, AId int, Code varchar(10), Place geography, Doc xml);
CREATE TABLE dw.C (K int IDENTITY, Name nvarchar(20) NOT NULL, Twice AS K * 2, Seen datetime NOT NULL DEFAULT GETDATE());
GO
CREATE PROC dw.P @a int, @b int = 0, @c int = NULL OUTPUT AS RETURN
GO
CREATE FUNCTION dw.Rows (@a int) RETURNS TABLE AS RETURN SELECT Id, Name FROM dw.A WHERE Id = @a
GO
CREATE FUNCTION dw.Twice (@a int) RETURNS int AS BEGIN RETURN @a * 2 END`;

/** Each as its code and the text that it underlines. An error has a `!`. */
export function sqlProblems(files: Files): string {
  const pipeline = pipelineOf(files);
  return checkPipeline(pipeline)
    .filter(({ code }) => SQL_CODES.test(code))
    .map(({ code, severity, file, span }) => {
      const text = pipeline.text(file)?.slice(span.start, span.end);
      return `${code}${severity === 'error' ? '!' : ''} ${text}`;
    })
    .join('; ');
}

/** A script stands beside TABLES. With nothing expected, it has no problem. */
export function table(title: string, rows: [given: string | Files, expected?: string][]) {
  describe(title, () => {
    for (const [given, expected = ''] of rows) {
      const files = typeof given === 'string' ? { 'tables.sql': TABLES, 'task.sql': given } : given;
      test(typeof given === 'string' ? given : Object.values(given).join(' | '), () => {
        expect(sqlProblems(files)).toBe(expected);
      });
    }
  });
}
