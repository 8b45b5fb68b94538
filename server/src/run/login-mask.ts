import { MASK } from '../pipeline/secrets';
import { type Connection, usesEntra } from './connection';

export type Login = Pick<Connection, 'password' | 'authentication'>;

/** As in Airflow: masking anything shorter would spoil ordinary words. */
const SHORTEST_MASKED = 5;
const ACCESS_TOKEN = /eyJ[\w-]+\.[\w-]+\.[\w-]*/g;

/** Hides a connection's password, client secret or token in words that are not ours. */
export function loginMasker(connection: Login): (text: string) => string {
  const { password } = connection;
  // As it is written in SQL, JSON and a URL, and as it is.
  const forms = [password.replaceAll("'", "''"), JSON.stringify(password).slice(1, -1), encodeURIComponent(password)];
  const secrets = password.length < SHORTEST_MASKED ? [] : [...new Set([...forms, password])];
  return (text) => {
    let masked = text;
    for (const secret of secrets) if (masked.includes(secret)) masked = masked.replaceAll(secret, MASK);
    return usesEntra(connection) ? masked.replace(ACCESS_TOKEN, MASK) : masked;
  };
}
