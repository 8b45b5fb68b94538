// `py`, with which the generator's templates write Python. Whatever isn't marked as code becomes a literal.
import {
  asSequence,
  asText,
  aType,
  Deferred,
  Dict,
  deeper,
  defined,
  Facade,
  fail,
  Members,
  PyObject,
  str,
  type Value,
} from '../../jinja';
import {
  call,
  type Entries,
  flat,
  list,
  literal,
  longString,
  optionalDict,
  type PythonCode,
  prefixed,
  statement,
} from './python';

export class CodeValue extends PyObject {
  readonly typeName = 'code';

  constructor(readonly code: PythonCode) {
    super();
  }

  override repr(): string {
    return flat(this.code);
  }
}

/** A setting that Airflow reads as it parses the DAG, or text that one is a part of. */
export class ReferenceValue extends Deferred {
  readonly typeName = 'reference';

  constructor(
    readonly code: PythonCode,
    private readonly isText = false,
  ) {
    super();
  }

  override join(operands: Value[]): Value {
    const terms = operands.map((operand) => {
      if (!(operand instanceof ReferenceValue)) return literal(str(operand));
      return operand.isText ? operand.code : call('str', [operand.code]);
    });
    return new ReferenceValue(terms.map(flat).join(' + '), true);
  }

  override refuse(): never {
    return fail(
      'type',
      `Only Airflow knows the value of ${flat(this.code)}. Join it with '~', and write it with py.value or py.call.`,
    );
  }
}

const FUNCTIONS = new Members<null>({
  'value(value)': ['The value as a Python literal.', (_, value) => new CodeValue(codeOf(value))],
  'text(text: str)': ['A string that keeps its line breaks.', (_, text: string) => new CodeValue(longString(text))],
  'code(source: str)': ['Python source, which is written as it is.', (_, source: string) => new CodeValue(source)],
  'call(callee: str, /, *args, **kwargs)': [
    'A call with these arguments.',
    (_, callee: string, args: Value[], kwargs: Dict) =>
      new CodeValue(call(callee, args.map(codeOf), entriesOf(kwargs))),
  ],
  "statement(value, before: str = '', after: str = '', depth: int = 0)": [
    'The value on as many lines as it needs when it is indented that many times.',
    (_, value, before: string, after: string, depth: number) =>
      statement(prefixed(before, codeOf(value)), depth, after),
  ],
});

export const PY = new Facade('py', FUNCTIONS, null);

/** A list or a dict stays one, so that a template can add to it. */
export function codeDict(entries: Entries): Dict {
  const opened = (code: PythonCode): Value => {
    if (typeof code === 'string') return new CodeValue(code);
    if (code.entries) return codeDict(code.entries);
    return code.open === '[' ? code.items.map(opened) : new CodeValue(code);
  };
  return new Dict(entries.flatMap(([name, code]) => (code === undefined ? [] : [[name, opened(code)] as const])));
}

function codeOf(given: Value): PythonCode {
  const value = defined(given);
  if (value instanceof CodeValue || value instanceof ReferenceValue) return value.code;
  if (value instanceof Dict) return deeper(() => optionalDict(entriesOf(value)) ?? '{}');
  if (value === null || typeof value !== 'object') return literal(value);
  const items = asSequence(value);
  if (items) return deeper(() => list(items.map(codeOf)));
  return literal(asText(value) ?? fail('type', `Python has no literal for ${aType(value)}.`));
}

function entriesOf(dict: Dict): Entries {
  return [...dict.entries()].map(([key, value]) => [
    asText(key) ?? fail('type', `A key must be text, not ${aType(key)}.`),
    codeOf(value),
  ]);
}
