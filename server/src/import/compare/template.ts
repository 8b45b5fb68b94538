// A template in a form that shows what it does and not how it is written. Two with the same form render the same in every run.
import { type Body, type Expression, type Node, parseTemplate, type Statement, ungrouped, walk } from '../../jinja';
import { eachRegion } from '../../tsql';
import { isTagged, type Reference, type Value } from '../written';
import { referenceName } from './values';

/** Where one side's templates come from. */
export interface Sources {
  file(name: string): string | undefined;
  /** Macros that stand for something read while the DAG is parsed. */
  references: Map<string, Reference>;
}

export interface Form {
  /** Equal only for templates that do the same. */
  key: string;
  /** The same for all but the text and the plain values that every run prints. */
  branches: string;
  /** The template with its includes filled in, for a diff. */
  shown: string;
  /** The files that it loads, and those of them that aren't there. */
  loaded: string[];
  missing: string[];
  hasComputedName: boolean;
}

/** Text, or a tag. */
interface Part {
  shown: string;
  key?: string;
  isBranch: boolean;
  /** It opens or closes a block. */
  isBorder?: boolean;
}

const TAG = '\u{fffc}';
const [OPEN, CLOSE] = ['\u{e000}', '\u{e001}'];
/** With a dot, Jinja finds a mapping's method before its item. */
const METHOD = /^(get|items|keys|values|copy|pop|popitem|clear|update|setdefault|fromkeys|dump|validate)$/;

/** The text of a template in which something was put while the DAG was parsed. */
export function templateText(value: Value): string | undefined {
  if (!isTagged(value)) return typeof value === 'string' ? value : undefined;
  const parts = value.type === 'text' ? value.parts : value.type === 'reference' ? [value] : undefined;
  return parts?.map((part) => (typeof part === 'string' ? part : marked(part))).join('');
}

export const hasReference = (text: string): boolean => text.includes(OPEN);

/** `isSql`: how it is indented doesn't count. `isPlain`: Airflow doesn't render it. */
export function formOf(text: string, sources: Sources, { isSql = false, isPlain = false } = {}): Form {
  const form: Form = { key: '', branches: '', shown: '', loaded: [], missing: [], hasComputedName: false };
  const parts = new Flattener(sources, form).parts(text, isPlain, false, []);
  const joined = (all: Part[], of: 'key' | 'shown'): string => {
    const tags = all.filter((part) => part.key !== undefined).map((part) => part[of]);
    const sql = all.map((part) => (part.key === undefined ? part.shown.replaceAll(TAG, `${TAG}\0`) : TAG)).join('');
    let next = 0;
    const tidy = isSql ? (quotesAreClosed(parts) ? withoutLayout(sql) : sql.trim()) : sql;
    return tidy.replace(/\u{fffc}(?!\0)/gu, () => (of === 'key' ? `${TAG}${tags[next++]}${TAG}` : `${tags[next++]}`));
  };
  const shown = joined(parts, 'shown').replaceAll(OPEN, '{').replaceAll(CLOSE, '}');
  const inBranches = parts.filter((part) => part.isBranch);
  return { ...form, key: joined(parts, 'key'), branches: joined(inBranches, 'key'), shown };
}

/** Without indentation, spaces at the ends of lines and blank lines, but for those inside strings and names. */
export function withoutLayout(sql: string): string {
  const tidy = (code: string) => code.replace(/\s+/g, (space) => (space.includes('\n') ? '\n' : space));
  let [result, done] = ['', 0];
  for (const { kind, start, end } of eachRegion(sql)) {
    if (kind.endsWith('Comment')) continue;
    result += tidy(sql.slice(done, start)) + sql.slice(start, end);
    done = end;
  }
  return (result + tidy(sql.slice(done))).trim();
}

function marked(reference: Reference): string {
  // In text, everything is text.
  return OPEN + referenceName(reference.cast === 'str' ? { ...reference, cast: undefined } : reference) + CLOSE;
}

/** If a string begins in one block and ends in another, the text of all arms in a row doesn't tell where strings are. */
function quotesAreClosed(parts: Part[]): boolean {
  const stretches = parts.map((part) => (part.isBorder ? TAG : part.key === undefined ? part.shown : '')).join('');
  return stretches.split(TAG).every((sql) => [...eachRegion(sql)].every(({ closed }) => closed));
}

class Flattener {
  constructor(
    private readonly sources: Sources,
    private readonly form: Form,
  ) {}

  /** `loading` has the files that led here. */
  parts(source: string, isPlain: boolean, isBranch: boolean, loading: string[]): Part[] {
    if (isPlain) return [{ shown: source, isBranch }];
    const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
    const { body, problems } = parseTemplate(text, { aliases: false });
    if (problems.length) return [{ shown: text, key: text, isBranch }];
    return body.flatMap((statement) => this.statement(statement, text, isBranch, loading));
  }

  private statement(node: Statement, text: string, isBranch: boolean, loading: string[]): Part[] {
    if (node.kind === 'text') return [{ shown: node.text, isBranch }];
    if (node.kind === 'output') {
      const printed = ungrouped(node.expression);
      const reference = this.referenceIn(printed);
      if (reference || printed.kind === 'string')
        return [{ shown: reference ? marked(reference) : (printed as { value: string }).value, isBranch }];
    }
    const loaded = 'template' in node ? this.loaded(node, isBranch, loading) : undefined;
    if (loaded && node.kind === 'include' && node.withContext) return loaded;

    const bodies: Body[] = [];
    const key = JSON.stringify(loaded ? { ...node, template: null } : node, (name, value) => {
      if (name === 'span' || name === 'namesTask') return undefined;
      if (typeof value === 'bigint') return `${value}n`;
      if (value?.statements) return bodies.push(value);
      return value?.kind ? normal(value) : value;
    });
    const slice = ({ start, end }: Body['tag']) => text.slice(start, end);
    if (!bodies.length) {
      const tag = { shown: slice(node.span), key, isBranch: isBranch || node.kind !== 'output' || chooses(node) };
      return loaded ? [tag, border('\n', ''), ...loaded, border('{# end of file #}', 'end')] : [tag];
    }
    const inner = bodies.flatMap((body, at) => [
      border(slice(body.tag), at ? 'next' : key),
      ...body.statements.flatMap((statement) => this.statement(statement, text, true, loading)),
    ]);
    return [...inner, border(text.slice(text.lastIndexOf('{%', node.span.end - 2), node.span.end), 'end')];
  }

  private loaded(node: Statement & { template: Expression }, isBranch: boolean, loading: string[]): Part[] | undefined {
    const name = ungrouped(node.template);
    if (name.kind !== 'string') {
      this.form.hasComputedName = true;
      return undefined;
    }
    if (loading.includes(name.value)) return undefined;
    this.form.loaded.push(name.value);
    const text = this.sources.file(name.value);
    if (text !== undefined) return this.parts(text, false, isBranch, [...loading, name.value]);
    if (!(node.kind === 'include' && node.ignoreMissing)) this.form.missing.push(name.value);
    return undefined;
  }

  /** Such as `var.json.dw.host`, `var.value.get('n', 1) | int` and `conn.dw.host`. */
  private referenceIn(expression: Expression): Reference | undefined {
    const node = ungrouped(expression);
    if (node.kind === 'name') return this.sources.references.get(node.name);
    if (node.kind === 'filter') {
      const cast = node.name.name;
      const inner = (cast === 'int' || cast === 'float') && !node.args.length && this.referenceIn(node.input);
      return inner && !inner.cast ? { ...inner, cast } : undefined;
    }
    const { root, steps, args } = accessIn(node);
    const [first, ...rest] = steps;
    const isVariable = root === 'var' && (first === 'value' || first === 'json');
    if (!isVariable && root !== 'conn') return undefined;
    const [step, ...path] = isVariable ? rest : steps;
    const [name, fallback] = step === 'get' ? (args ?? []) : args ? [] : [step];
    if (typeof name !== 'string') return undefined;
    const json = isVariable && first === 'json' ? true : undefined;
    return { type: 'reference', source: isVariable ? 'variable' : 'connection', name, json, path, default: fallback };
  }
}

const border = (shown: string, key: string): Part => ({ shown, key, isBranch: true, isBorder: true });

function normal(node: Node): Node {
  if (node.kind === 'group') return normal(node.inner);
  if (node.kind === 'name' && node.name === 'task_instance') return { ...node, name: 'ti' };
  if (node.kind !== 'item' || node.key.kind !== 'string' || METHOD.test(node.key.value)) return node;
  return { kind: 'attribute', span: node.span, object: node.object, name: { name: node.key.value, span: node.span } };
}

function chooses(statement: Statement): boolean {
  let found = false;
  walk([statement], ({ kind }) => {
    found ||= kind === 'conditional' || kind === 'logical' || kind === 'compare' || kind === 'dict';
  });
  return found;
}

type Literal = string | number;

/** A name and the fixed steps from it. `args` are those of a call of `get` among them. */
function accessIn(node: Expression): { root?: string; steps: Literal[]; args?: Literal[] } {
  const literal = (it: Expression): Literal | undefined => {
    if (it.kind === 'string') return it.value;
    if (it.kind !== 'constant') return undefined;
    // A whole float would be taken for an integer, which prints otherwise.
    const isFraction = typeof it.value === 'number' && !Number.isInteger(it.value);
    return typeof it.value === 'bigint' || isFraction ? Number(it.value) : undefined;
  };
  if (node.kind === 'name') return { root: node.name, steps: [] };
  if (node.kind === 'call') {
    const callee = accessIn(node.callee);
    const args = node.args.flatMap(({ kind, value }) => (kind === 'positional' ? (literal(value) ?? []) : []));
    const isGet = callee.steps.at(-1) === 'get' && !callee.args && args.length === node.args.length && args.length < 3;
    return isGet ? { ...callee, args } : { steps: [] };
  }
  const step = node.kind === 'attribute' ? node.name.name : node.kind === 'item' ? literal(node.key) : undefined;
  if (step === undefined || !('object' in node)) return { steps: [] };
  const outer = accessIn(node.object);
  return { ...outer, steps: [...outer.steps, step] };
}
