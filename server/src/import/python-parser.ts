// As much of Python as the templates need: imports, assignments, and calls with literal arguments.

export type PythonExpression = { source: string } & (
  | { kind: 'literal'; value: string | number | boolean | null }
  | { kind: 'list'; items: PythonExpression[] }
  | { kind: 'dict'; entries: Map<string, PythonExpression> }
  | { kind: 'call'; name: string; args: PythonExpression[]; keywords: Map<string, PythonExpression> }
  /** Anything else. */
  | { kind: 'code' }
);

export type PythonCall = Extract<PythonExpression, { kind: 'call' }>;

export interface PythonModule {
  /** What each imported name stands for, such as `airflow.operators.bash.BashOperator`. */
  imports: Map<string, string>;
  /** The other statements: what is assigned, entered by `with`, or else the whole of it. */
  statements: { target?: string; value: PythonExpression }[];
}

/** A token, or a pair of brackets with what they hold. */
interface TokenTree {
  text: string;
  start: number;
  end: number;
  inside?: TokenTree[];
}

const TOKEN =
  /#[^\n]*|\\\r?\n|[a-z]{0,2}(?:("""|''')(?:\\.|[^\\])*?\1|(["'])(?:\\.|[^\\\n])*?\2)|[\p{L}\p{N}_.]+|[=!<>]=|\S|\n/gisu;
const CONSTANTS = new Map(Object.entries({ True: true, False: false, None: null }));
const ESCAPE = /\\(\r?\n|[\\'"abfnrtv]|[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/g;
const ESCAPED: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const DEEPEST_BRACKET = 100;

/** Never throws: what it can't follow is `code`. */
export function parsePython(source: string): PythonModule {
  const module: PythonModule = { imports: new Map(), statements: [] };
  for (const line of split(partsOf(source), '\n')) {
    const [first, second] = line.map(({ text }) => text);
    const equals = line.findLastIndex(({ text }) => text === '=');
    if (equals > 0) {
      module.statements.push({ target: first, value: expressionOf(line.slice(equals + 1), source) });
    } else if (first === 'from' || first === 'import') {
      const names = first === 'from' ? (line[3]?.inside ?? line.slice(3)) : line.slice(1);
      for (const [name, , alias = name] of split(names, ',')) {
        if (name && alias) module.imports.set(alias.text, first === 'from' ? `${second}.${name.text}` : name.text);
      }
    } else {
      module.statements.push({ value: expressionOf(first === 'with' ? line.slice(1, 3) : line, source) });
    }
  }
  return module;
}

/** A call's arguments by name. One past the `positional` names is such as `argument 3`. */
export function argumentsOf({ args, keywords }: PythonCall, positional: string[]): Map<string, PythonExpression> {
  const named = args.map((value, index) => [positional[index] ?? `argument ${index + 1}`, value] as const);
  return new Map([...named, ...keywords]);
}

export function hasEscape(text: string): boolean {
  return text.search(ESCAPE) >= 0;
}

function partsOf(source: string): TokenTree[] {
  const top: TokenTree[] = [];
  const open: TokenTree[] = [];
  for (const { 0: text, index: start } of source.matchAll(TOKEN)) {
    const innermost = open.at(-1);
    if (/^(#|\\\r?\n)/.test(text) || (text === '\n' && innermost)) continue;
    if (innermost && /^[)\]}]$/.test(text)) {
      innermost.end = start + 1;
      open.pop();
      continue;
    }
    const part: TokenTree = { text, start, end: start + text.length };
    (innermost?.inside ?? top).push(part);
    if (/^[([{]$/.test(text) && open.length < DEEPEST_BRACKET) open.push(Object.assign(part, { inside: [] }));
  }
  // A bracket that is never closed holds nothing that can be relied on.
  for (const part of open) Object.assign(part, { inside: undefined, end: source.length });
  return top;
}

/** The runs of parts between separators, but for empty ones. */
function split(parts: TokenTree[], separator: string): TokenTree[][] {
  const runs: TokenTree[][] = [[]];
  for (const part of parts) {
    if (part.text === separator) runs.push([]);
    else runs.at(-1)?.push(part);
  }
  return runs.filter((run) => run.length);
}

function expressionOf(parts: TokenTree[], text: string): PythonExpression {
  const [first, second] = parts;
  const source = text.slice(first?.start ?? 0, parts.at(-1)?.end ?? 0);
  const read = (some: TokenTree[]) => expressionOf(some, text);
  const strings = parts.map((part) => stringOf(part.text));
  if (first && !strings.includes(undefined)) return { source, kind: 'literal', value: strings.join('') };
  if (/^-?\d{1,15}(\.\d+)?$/.test(source)) return { source, kind: 'literal', value: Number(source) };
  if (CONSTANTS.has(source)) return { source, kind: 'literal', value: CONSTANTS.get(source) ?? null };

  if (first && second?.text === '(' && second.inside && parts.length === 2) {
    const call: PythonCall = { source, kind: 'call', name: first.text, args: [], keywords: new Map() };
    for (const item of split(second.inside, ',')) {
      if (item[0] && item[1]?.text === '=') call.keywords.set(item[0].text, read(item.slice(2)));
      else call.args.push(read(item));
    }
    return call;
  }
  if (!first?.inside || second) return { source, kind: 'code' };
  const items = split(first.inside, ',');
  if (first.text === '(' && items[0]?.length === first.inside.length) return read(first.inside);
  if (first.text !== '{') return { source, kind: 'list', items: items.map(read) };
  const entries = new Map<string, PythonExpression>();
  for (const [key, colon, ...value] of items) {
    const name = stringOf(key?.text ?? '');
    if (name === undefined || colon?.text !== ':') return { source, kind: 'code' };
    entries.set(name, read(value));
  }
  return { source, kind: 'dict', entries };
}

/** The value of a string literal; undefined for any other token, and for an f-string. */
function stringOf(token: string): string | undefined {
  const [, prefix, , body] = /^([ru]?)("""|'''|"|')(.*)\2$/is.exec(token) ?? [];
  if (prefix?.toLowerCase() === 'r') return body;
  return body?.replace(ESCAPE, (_, code: string) => {
    if (/^[xuU]/.test(code)) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
    if (/^\d/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
    return code.endsWith('\n') ? '' : (ESCAPED[code] ?? code);
  });
}
