// Reads ADO.NET connection strings. No option is skipped unseen, and no kind of sign-in is taken for another.
import { type ConnectionDraft, draftFromOptions, isKnownOption } from './options';

/** `key=value`, where a value may be quoted, with that quote doubled inside. */
const PAIR = /[\s;]*([^=;]+?)\s*=\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|((?!["'\s])[^;]*?|))\s*(?:;[\s;]*|$)/gy;
const QUOTE_IT = 'If the password holds a semicolon, put it in double quotes.';

/** No error repeats a value, or anything that could be the rest of a password. */
export function readConnectionString(pasted: string): ConnectionDraft | { error: string } {
  // It is often copied with the quotes of the JSON, XML or code around it.
  const text = pasted.trim().replace(/^"(.*)",?$/s, '$1');
  if (/^(jdbc:|[\w+]+:\/\/)/i.test(text))
    return { error: 'This is a URL. Paste the ADO.NET form: Server=…;Database=…' };
  const matches = [...text.matchAll(PAIR)];
  if (matches.reduce((length, [match]) => length + match.length, 0) < text.length) {
    return { error: `This is not a list of key=value pairs, such as Server=db;Database=DW. ${QUOTE_IT}` };
  }
  const pairs = matches.map(([, key = '', double, single, bare = '']): [string, string] => {
    const value = double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? bare;
    // The Azure portal leaves {your_password} and the like to be filled in.
    return [key, /^\{your_\w+\}$/.test(value) ? '' : value];
  });
  const keys = pairs.map(([key]) => key);
  if (keys.some((key) => /^(driver|dsn|provider)$/i.test(key))) {
    return { error: 'This is an ODBC or OLE DB string. Paste the ADO.NET form, without Driver, DSN or Provider.' };
  }
  const spills = matches.some(([, key = '', , , bare], at) => {
    const next = keys[at + 1];
    return /^(password|pwd)$/i.test(key) && bare && next !== undefined && !isKnownOption(next);
  });
  return spills ? { error: `What follows the password is not a known option. ${QUOTE_IT}` } : draftFromOptions(pairs);
}
