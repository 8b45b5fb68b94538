// The tags in a database's name.
import { UNKNOWN } from '../tsql';

const TAGS = /\{[{%#].*[}%#]\}/s;

export function isDatabaseTemplate(database: string | undefined): boolean {
  return database !== undefined && /\{[{%#]/.test(database);
}

/** The name, with unknown text for what its tags print. */
export function databasePattern(database: string): string {
  return database.includes('{') ? database.replace(TAGS, UNKNOWN) : database;
}
