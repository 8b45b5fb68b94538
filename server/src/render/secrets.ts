import { type Data, parseData, type Rendering, textRepr, unicodeEscape } from '../jinja';

export const MASK = '***';

export type Masker = (text: string) => string;

/** The Airflow operators have the same patterns, and test/cases/secrets.json holds both to one result. */
const SECRET_NAME =
  /access_?(token|key)|api_?key|auth_?header|authorization|bearer|credential|pass(phrase|wd|word)|(db|sql|user|admin|login|ftp|smtp|mail|proxy)_?pass(?![a-z])|pwd|(private|service)_?key|secret|token|keyfile_dict|service_account|webhook_?url/i;
/** In a connection string or a URL, whatever its name. */
const PASSWORD_INSIDE =
  /(?:;\s*(?:password|pwd)\s*=\s*|(?:password|pwd)=)(?:\{((?:[^}]|\}\})+)\}|"([^"]+)"|'([^']+)'|([^;\r\n]+))|:\/\/[^\s/:@]*:([^\s/@]+)@/gi;
/** In lower case, with `_` between words: `token_id`, `password_changed_at` and `use_token` only tell of a secret. */
const ABOUT_A_SECRET =
  /secretar|tokeni[sz]|^(is|has|use|max|min)_|_(id|name|type|kind|status|count|length|days|date|time|at|on|expiry|table|schema|column)$/;
/** A shorter value would be found all over unrelated text, so it is masked only where it stands alone or in quotes. */
const SHORTEST_SEARCHED = 4;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** A quick test, which may say yes of a value that holds none. */
export function mayHoldSecret(name: string, json: string): boolean {
  return isSecretName(`${name} ${json}`.replace(/\W+/g, '_')) || passwordsIn(json).length > 0;
}

export function isSecretCell(column: string, text: string): boolean {
  return fieldSecrets(new Map([[column, text]])).length > 0;
}

/** What the template's own text holds is no secret from whoever can read it. */
export function maskedSql({ sql, pieces }: Rendering, mask: Masker): string {
  const written = pieces.map(({ output, verbatim }) => {
    const text = sql.slice(output.start, output.end);
    return verbatim ? text : mask(text);
  });
  return written.join('');
}

/** The secrets in a param's value or an XCom, which is given as JSON: all of it, or what has a secret-like key. */
export function secretsInJson(name: string, json: string): string[] {
  return mayHoldSecret(name, json) ? fieldSecrets(new Map([[name, jsonOrNull(json)]])) : [];
}

export function maskerOf(secrets: string[]): Masker {
  const longestFirst = [...new Set(secrets.flatMap(formsOf))].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst.reduce((masked, secret) => {
      if (secret.length >= SHORTEST_SEARCHED || masked === secret) return masked.replaceAll(secret, MASK);
      return masked.replaceAll(`'${secret}'`, `'${MASK}'`).replaceAll(`[${secret}]`, `[${MASK}]`);
    }, text);
}

/** As it is, in JSON, through `tojson` and in a printed dict; each of those as `sql` and `ident` write it; and all as dynamic SQL has them. */
function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, unicodeEscape);
  return [secret, json, ascii, ascii.replace(/[<>&']/g, unicodeEscape), textRepr(secret).slice(1, -1)].flatMap((form) =>
    [form, inQuotes(form), form.replaceAll(']', ']]')].flatMap((one) => [one, inQuotes(one)]),
  );
}

function inQuotes(text: string): string {
  return text.replaceAll("'", "''").replace(/\\(\r?\n)/g, '\\$&$1');
}

/** Params and columns are named more freely than variables, and a small number among them is a setting or a count. */
export function fieldSecrets(value: Data): string[] {
  const isSecret = (name: string): boolean => {
    const words = name.replace(/(?<=[a-z])(?=[A-Z])|\W+/g, '_').toLowerCase();
    return (isSecretName(name) || isSecretName(words)) && !ABOUT_A_SECRET.test(words);
  };
  return secretsIn(value, isSecret).filter((secret) => !/^\d{1,3}$/.test(secret));
}

export function secretsIn(value: Data, isSecretKey: (key: string) => boolean, isSecret = false): string[] {
  if (value instanceof Map)
    return [...value].flatMap(([key, item]) => secretsIn(item, isSecretKey, isSecret || isSecretKey(key)));
  if (Array.isArray(value)) return value.flatMap((item) => secretsIn(item, isSecretKey, isSecret));
  if (typeof value !== 'string' && typeof value !== 'bigint') return [];
  return [...(isSecret && value !== '' ? [String(value)] : []), ...passwordsIn(String(value))];
}

function passwordsIn(text: string): string[] {
  return [...`;${text}`.matchAll(PASSWORD_INSIDE)].map((found) => found.slice(1).join(''));
}

export function jsonOrNull(text: string): Data {
  try {
    return parseData(text);
  } catch {
    return null;
  }
}
