// The mappings that stand for a Python value which YAML lacks, by the key that marks each.
import { DateTime } from 'luxon';
import * as z from 'zod';
import type { Data } from '../../jinja';
import { CASTS, isReference, type Reference } from '../references';
import { isTimezone } from '../schedule/dates';
import { importPath } from './values';

export interface FormKey {
  doc: string;
  /** Why the value won't do, as the end of a sentence. Absent: any does. */
  whyNot?(value: Data): string | undefined;
  choices?: string[];
}

export interface Form extends FormKey {
  /** The keys that may stand beside it. */
  options?: Record<string, FormKey>;
}

export const DURATION_PART = /(\d{1,7})(ms|us|[smhd]) ?/g;
export const DATE_TIME = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)?$/;
export const UTC_OFFSET = /^([-+])([01]\d|2[0-3]):([0-5]\d)$/;

const must = (what: string, test: (value: Data) => boolean) => (value: Data) =>
  test(value) ? undefined : `must be ${what}`;
const textOf = (what: string, test: (text: string) => boolean) =>
  must(what, (value) => (typeof value === 'string' || typeof value === 'bigint') && test(String(value)));
const oneOf = (choices: string[]) => ({
  choices,
  whyNot: textOf(`one of ${choices.join(', ')}`, (text) => choices.includes(text)),
});

const isMoment = (text: string): boolean =>
  DATE_TIME.test(text) &&
  !/^0000|[T ]24/.test(text) &&
  DateTime.fromISO(text.replace(' ', 'T'), { zone: 'utc' }).isValid;
const isHashable = (value: Data): boolean => {
  if (!(value instanceof Map)) return !Array.isArray(value);
  const items = value.get('$tuple');
  if (Array.isArray(items)) return items.every(isHashable);
  return [...value.keys()].some((key) => key.startsWith('$') && key !== '$set' && key !== '$dict');
};
const isPair = (value: Data): boolean => Array.isArray(value) && value.length === 2 && isHashable(value[0] ?? null);
const isPart = (value: Data): boolean => typeof value === 'string' || isReference(value);
const isStep = (value: Data): boolean => typeof value === 'string' || typeof value === 'bigint';
const listOf = (what: string, test: (item: Data) => boolean) =>
  must(what, (value) => Array.isArray(value) && value.every(test));

const list = must('a list', Array.isArray);
const imported = (value: Data) => importPath.safeParse(String(value ?? '')).error?.issues[0]?.message;
const nameOf = (what: string) => textOf(`the name of ${what}`, (text) => /^\P{C}+$/u.test(text));

const READING: Record<string, FormKey> = {
  default: { doc: 'The value if there is none. Without it, Airflow fails to load the DAG.' },
  json: { doc: 'true: the text is JSON.', whyNot: must('true or false', (value) => typeof value === 'boolean') },
  path: {
    doc: 'The keys and indexes that lead to a value inside the JSON.',
    whyNot: must('a list of keys and indexes', (value) => [value].flat().every(isStep)),
  },
  as: { doc: 'What the value is turned into.', ...oneOf(CASTS) },
};

export const FORMS: Record<string, Form> = {
  $duration: {
    doc: 'A timedelta, such as 90s, 1h30m or 500ms.',
    whyNot: textOf('a duration such as 90s, 15m or 2h', (text) => /^-?(\d{1,7}(ms|us|[smhd]) ?)+$/.test(text)),
  },
  $datetime: {
    doc: 'A date with a time.',
    whyNot: textOf('a date and a time such as 2025-01-31 06:00, with any zone under timezone', isMoment),
    options: {
      timezone: {
        doc: 'Its time zone or offset. Without one, it has none.',
        whyNot: textOf('such as UTC, Europe/Berlin or "+02:00"', (text) => UTC_OFFSET.test(text) || isTimezone(text)),
      },
    },
  },
  $date: {
    doc: 'A date.',
    whyNot: textOf('a date such as 2025-01-31', (text) => text.length === 10 && isMoment(text)),
  },
  $time: { doc: 'A time of day.', whyNot: textOf('a time such as "06:00"', (text) => isMoment(`2000-01-01 ${text}`)) },
  $set: { doc: 'A set of these items.', whyNot: listOf('a list with no list or mapping in it', isHashable) },
  $tuple: { doc: 'A tuple of these items.', whyNot: list },
  $dict: {
    doc: "A mapping whose keys aren't text or start with $, as a list of [key, value].",
    whyNot: listOf('a list of [key, value], where no key is a list or a mapping', isPair),
  },
  $import: { doc: 'The function, class or constant at this import path.', whyNot: imported },
  $object: {
    doc: 'A call of what is at this import path. The other keys are its keyword arguments.',
    whyNot: imported,
    options: { $args: { doc: 'Its positional arguments.', whyNot: list } },
  },
  $output: {
    doc: "Another task's XCom. This task then waits for that one.",
    whyNot: nameOf('a task'),
    options: { key: { doc: "The XCom's key. Default: return_value.", whyNot: nameOf('an XCom') } },
  },
  $variable: {
    doc: "An Airflow variable's text, read when the task runs.",
    whyNot: textOf('the name of an Airflow variable', (text) => /^[^<>{}\p{C}]+$/u.test(text)),
  },
  $var: {
    doc: 'An Airflow variable, read while Airflow parses the DAG.',
    whyNot: nameOf('an Airflow variable'),
    options: READING,
  },
  $env: {
    doc: 'An environment variable, read while Airflow parses the DAG.',
    whyNot: nameOf('an environment variable'),
    options: READING,
  },
  $conn: {
    doc: 'A field of this connection, read while Airflow parses the DAG.',
    whyNot: nameOf('a connection'),
    options: {
      field: {
        doc: "The connection's field.",
        ...oneOf('host login password port schema conn_type description extra extra_dejson uri'.split(' ')),
      },
      ...READING,
    },
  },
  $text: {
    doc: 'Text that is joined from these parts while Airflow parses the DAG.',
    whyNot: listOf('a list of texts and of $var, $env or $conn', isPart),
  },
};

export const NO_REFERENCE = 'must be a $var, $env, $conn or $text';

/** `valueProblems` checks what is in it. */
export const reference = z
  .unknown()
  .refine(isReference, { message: NO_REFERENCE, abort: true })
  .meta({ type: 'object' }) as z.ZodType<Reference>;

/** What is wrong with any other value is reported as if there were only `schema`. */
export const orReference = <Schema extends z.ZodType>(schema: Schema) => z.union([schema, reference]);
