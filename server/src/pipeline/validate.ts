import * as z from 'zod';
import type { Data } from '../jinja';
import { diagnostic, misspelling } from './diagnostic';
import type { Diagnostic } from './model';
import type { KeyPath, YamlText } from './yaml-text';

export interface Validated<Keys> {
  yaml: YamlText;
  keys: Keys;
  /** Each with the key that it is about; the path is empty for the text as a whole. */
  problems: { path: KeyPath; diagnostic: Diagnostic }[];
}

const EXPECTED: Record<string, string> = {
  string: 'text',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a whole number',
  array: 'a list',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
};

/** Checks YAML against a schema whose keys are all optional. A bad key is reported and left out; the rest still holds. */
export function validate<Schema extends z.ZodObject>(yaml: YamlText, schema: Schema): Validated<z.output<Schema>> {
  const problems: Validated<unknown>['problems'] = [];
  const report = (path: KeyPath, found: Diagnostic): void => {
    // What is left of broken YAML would only give noise.
    if (!yaml.syntaxErrors.length) problems.push({ path, diagnostic: withHiddenCause(yaml, found) });
  };
  problems.push(...yaml.syntaxErrors.map((found) => ({ path: [], diagnostic: withHiddenCause(yaml, found) })));
  const holder = { root: plain(yaml.data) ?? {} };
  const replace = (path: KeyPath, value?: unknown): void => setAt(holder, ['root', ...path], value);
  const dropped: KeyPath[] = [];

  for (;;) {
    const result = schema.safeParse(holder.root ?? {}, { jitless: true });
    if (result.success) return { yaml, keys: result.data, problems };
    const droppedBefore = dropped.length;
    for (const issue of result.error.issues) {
      const { path } = issue;
      if (issue.code === 'unrecognized_keys') {
        for (const key of issue.keys) {
          report([...path, key], unknownKey(yaml, [...path, key], keysAt(schema, path)));
          replace([...path, key]);
        }
        continue;
      }
      // Dropping a bad `host` leaves a connection that lacks one, which is no news.
      const isKnown = dropped.slice(0, droppedBefore).some((other) => other.join('\n') === path.join('\n'));
      const value = yaml.dataAt(path);
      const expected = issue.code === 'invalid_type' && !isKnown ? issue.expected : undefined;
      const typed = value === null ? undefined : yaml.bareTextAt(path);
      if (typed !== undefined && (expected === 'string' || expected === 'array')) {
        replace(path, typed);
      } else if (value === null && expected) {
        // A key with nothing after it, as when its entries are commented out, is as if absent.
        replace(path, expected === 'object' ? {} : undefined);
        if (typeof path.at(-1) === 'number' || expected !== 'object') dropped.push(path);
        if (path.at(-1) === 'host') report(path, invalidValue(yaml, issue));
      } else {
        if (!isKnown) report(path, invalidValue(yaml, issue));
        replace(isKnown || value === undefined || typeof path.at(-1) === 'number' ? path.slice(0, -1) : path);
        dropped.push(path);
      }
    }
  }
}

/** The schema of the value at a path, with wrappers such as `optional` taken off. */
export function schemaAt(schema: z.core.$ZodType, path: KeyPath): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNonOptional) return schemaAt(schema.unwrap(), path);
  if (schema instanceof z.ZodPipe) return schemaAt(schema.out, path);
  const [step, ...rest] = path;
  if (step === undefined) return schema;
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType, rest);
  if (schema instanceof z.ZodArray) return schemaAt(schema.element, rest);
  if (!(schema instanceof z.ZodObject) || !Object.hasOwn(schema.shape, step)) return undefined;
  return schemaAt(schema.shape[String(step)], rest);
}

/** Text that is pasted from a web page or a chat often has these, and they look like spaces. */
function withHiddenCause({ text }: YamlText, found: Diagnostic): Diagnostic {
  const line = text.slice(text.lastIndexOf('\n', found.span.start) + 1).split('\n', 1)[0];
  const cause = ' This line has a no-break space, which YAML takes for a letter. Type a plain space there.';
  return line?.includes('\u00a0') ? { ...found, message: found.message + cause } : found;
}

function keysAt(schema: z.ZodObject, path: KeyPath): string[] {
  const found = schemaAt(schema, path);
  return found instanceof z.ZodObject ? Object.keys(found.shape) : [];
}

function unknownKey(yaml: YamlText, path: KeyPath, known: string[]): Diagnostic {
  const name = String(path.at(-1));
  const at = yaml.keyAt(path);
  const advice = `The keys here are ${known.join(', ')}.`;
  return misspelling('unknown-key', { name, ...at }, known, `Unknown key '${name}'.`, advice);
}

function invalidValue(yaml: YamlText, issue: z.core.$ZodIssue): Diagnostic {
  const key = issue.path.findLast((step) => typeof step === 'string');
  const subject = `${typeof issue.path.at(-1) === 'number' ? 'Each item of ' : ''}${key ? `'${key}'` : 'This'}`;
  const at = yaml.valueAt(issue.path);
  if (issue.code === 'invalid_value') {
    const name = yaml.text.slice(at.span.start, at.span.end);
    const choices = issue.values.map(String);
    const message = `'${name}' is not a choice for '${key}'.`;
    return misspelling('invalid-value', { name, ...at }, choices, message, `Use one of ${choices.join(', ')}.`);
  }
  if (issue.code !== 'invalid_type') return diagnostic('invalid-value', at, `${subject} ${issue.message}.`);
  if (yaml.dataAt(issue.path) === undefined && typeof issue.path.at(-1) === 'string') {
    return diagnostic('invalid-value', yaml.keyAt(issue.path), `${subject} is missing.`);
  }
  return diagnostic('invalid-value', at, `${subject} must be ${EXPECTED[issue.expected] ?? issue.expected}.`);
}

function plain(data: Data): unknown {
  if (data instanceof Map) return Object.fromEntries([...data].map(([key, item]) => [key, plain(item)]));
  if (Array.isArray(data)) return data.map(plain);
  return typeof data === 'bigint' ? Number(data) : data;
}

/** Undefined removes the key. */
function setAt(holder: unknown, [step = '', ...rest]: KeyPath, value: unknown): void {
  if (typeof holder !== 'object' || holder === null) return;
  if (rest.length) setAt(Reflect.get(holder, step), rest, value);
  else if (value === undefined) Reflect.deleteProperty(holder, step);
  else Reflect.set(holder, step, value);
}
