import { MASK, secretMasker } from '../pipeline';
import type { RunEvent } from './events';
import type { Sink } from './session';
import type { TaskJob } from './task';

/** As in Airflow: masking anything shorter would spoil ordinary words. */
const SHORTEST_MASKED = 5;
const TEXT_TYPE = /char|text|xml|sql_variant/;

/** Hides secret variables in all text, and the login's password in what the server says. */
export function maskedSink({ pipeline, context, connection }: TaskJob, sink: Sink<RunEvent>): Sink<RunEvent> {
  const mask = secretMasker(pipeline, context);
  const { password } = connection;
  const maskWords = (text: string) => mask(password.length < SHORTEST_MASKED ? text : text.replaceAll(password, MASK));
  // A number or date that happens to hold a secret's digits is left exact.
  let holdsText: boolean[] = [];

  return (event) => {
    switch (event.event) {
      case 'message':
        return sink({ ...event, text: maskWords(event.text) });
      case 'error':
        return sink({ ...event, text: event.number === null ? mask(event.text) : maskWords(event.text) });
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
