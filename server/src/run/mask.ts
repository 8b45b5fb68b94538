import { MASK, secretMasker } from '../pipeline/secrets';
import { type Connection, usesEntra } from './connection';
import type { RunEvent } from './events';
import type { Sink } from './session';
import type { TaskJob } from './task';

/** As in Airflow: masking anything shorter would spoil ordinary words. */
const SHORTEST_MASKED = 5;
const TEXT_TYPE = /char|text|xml|sql_variant/;
const ACCESS_TOKEN = /eyJ[\w-]+\.[\w-]+\.[\w-]*/g;

type Login = Pick<Connection, 'password' | 'authentication'>;
type Masking = Pick<TaskJob, 'pipeline' | 'context'> & { connection: Login };

/** Hides secret variables in all text, and the login's password in what the server says. */
export function maskedSink({ pipeline, context, connection }: Masking, sink: Sink<RunEvent>): Sink<RunEvent> {
  const mask = secretMasker(pipeline, context);
  const maskLogin = loginMasker(connection);
  const maskWords = (text: string) => mask(maskLogin(text));
  // A number or date that happens to hold a secret's digits is left exact.
  let holdsText: boolean[] = [];

  return (event) => {
    switch (event.event) {
      case 'sql':
      case 'message':
        return sink({ ...event, text: maskWords(event.text) });
      case 'error':
        return sink({
          ...event,
          text: event.number === null && event.file === null ? mask(event.text) : maskWords(event.text),
        });
      case 'columns':
        holdsText = event.columns.map(({ type }) => TEXT_TYPE.test(type));
        return sink({ ...event, columns: event.columns.map(({ name, type }) => ({ name: mask(name), type })) });
      case 'row':
        return sink({
          ...event,
          values: event.values.map((value, at) => (value && holdsText[at] ? mask(value) : value)),
        });
      default:
        return sink(event);
    }
  };
}

/** Hides a connection's password, client secret or token in words that are not ours. */
export function loginMasker(connection: Login): (text: string) => string {
  const { password } = connection;
  // As it is written in SQL, JSON and a URL, and as it is.
  const forms = [password.replaceAll("'", "''"), JSON.stringify(password).slice(1, -1), encodeURIComponent(password)];
  const secrets = password.length < SHORTEST_MASKED ? [] : [...new Set([...forms, password])];
  return (text) => {
    const masked = secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
    return usesEntra(connection) ? masked.replace(ACCESS_TOKEN, MASK) : masked;
  };
}
