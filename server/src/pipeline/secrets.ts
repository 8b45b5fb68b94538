import { type Data, parseData } from '../jinja';
import { variablesOf } from './context';
import type { Pipeline, RunContext } from './model';

export const MASK = '***';

/** The words for which Airflow masks a variable. */
const SECRET_NAME =
  /access_?(token|key)|api_?key|authorization|pass(phrase|wd|word)|pwd|private_key|secret|token|keyfile_dict|service_account/i;
/** A shorter value would be found all over unrelated text, so it is masked only where it stands alone. */
const SHORTEST_SEARCHED = 4;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Hides the values of variables with secret-like names, and of such keys inside JSON variables. */
export function secretMasker(pipeline: Pipeline, context: RunContext): (text: string) => string {
  const secrets = [...variablesOf(pipeline, context)].flatMap(([name, value]) => [
    ...secretsIn(value, isSecretName(name)),
    ...secretsIn(jsonOrNull(value), isSecretName(name)),
  ]);
  // As it is, and as the `sql` and `ident` filters write it.
  const forms = secrets.flatMap((secret) => [secret, secret.replaceAll("'", "''"), secret.replaceAll(']', ']]')]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst.reduce((masked, secret) => {
      const standsAlone = [secret, `'${secret}'`, `N'${secret}'`, `[${secret}]`].includes(masked);
      return standsAlone || secret.length >= SHORTEST_SEARCHED ? masked.replaceAll(secret, MASK) : masked;
    }, text);
}

function secretsIn(value: Data, isSecret: boolean): string[] {
  if (value instanceof Map) return [...value].flatMap(([key, item]) => secretsIn(item, isSecret || isSecretName(key)));
  if (Array.isArray(value)) return value.flatMap((item) => secretsIn(item, isSecret));
  return isSecret && (typeof value === 'string' || typeof value === 'bigint') && value !== '' ? [String(value)] : [];
}

function jsonOrNull(text: string): Data {
  try {
    return parseData(text);
  } catch {
    return null;
  }
}
