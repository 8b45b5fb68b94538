import { append, type Span } from '../base';
import {
  type Body,
  children,
  type Identifier,
  type Node,
  type NodeOf,
  type Statement,
  type StatementOf,
  type Template,
  variablesIn,
} from './tree';

/** One place that defines a name. An `implicit` one, such as `loop` or `caller`, has the span of its tag. */
export interface Binding extends Identifier {
  kind: 'set' | 'for' | 'with' | 'macro' | 'parameter' | 'import' | 'from' | 'implicit';
  statement: Statement;
}

export interface Use extends Definitions {
  node: NodeOf<'name'>;
}

export interface Scopes {
  bindings: Binding[];
  uses: Use[];
  /** One binding for each name that can be read there, the innermost first. */
  visibleAt(offset: number): Binding[];
}

interface Definitions {
  /** Those that can have given the name its value. */
  bindings: Binding[];
  /** On some path none has, and the name is looked up in the context. */
  free: boolean;
}

/** The top level, or the body of any block but an `if`. */
interface Frame {
  span: Span;
  parent?: Frame;
  /** A macro or `block` runs later than where it stands, so it also sees what is assigned below it. */
  runsLater: boolean;
  /** It runs later, or stands in a frame that does. */
  isDeferred: boolean;
  /** By name, each with the offset from which it holds. */
  defined: Map<string, { binding: Binding; from: number }[]>;
}

/** What is assigned so far in a frame, or in one branch of an `if`. */
interface ControlFlow {
  frame: Frame;
  parent?: ControlFlow;
  definitions: Map<string, Definitions>;
}

/** For one use. More tell a reader nothing, and would make the work grow with the square of the file. */
const MOST_BINDINGS = 100;

const UNASSIGNED: Definitions = { bindings: [], free: true };

/** Which definitions each name may stand for, by Jinja's scoping and over every branch. */
export function analyzeScopes(template: Template): Scopes {
  const { bindings, uses, frames } = new Resolver(template);
  return {
    bindings: bindings.sort((a, b) => a.span.start - b.span.start),
    uses: uses.sort((a, b) => a.node.span.start - b.node.span.start),
    visibleAt(offset) {
      const visible = new Map<string, Binding>();
      let isLater = false;
      const innermost = frames.findLast(({ span }) => span.start <= offset && offset <= span.end);
      for (let frame = innermost; frame; frame = frame.parent) {
        for (const [name, all] of frame.defined) {
          const found = all.findLast(({ from }) => from <= offset) ?? (isLater ? all[0] : undefined);
          if (found && !visible.has(name)) visible.set(name, found.binding);
        }
        isLater ||= frame.runsLater;
      }
      return [...visible.values()];
    },
  };
}

class Resolver {
  readonly bindings: Binding[] = [];
  readonly uses: Use[] = [];
  readonly frames: Frame[] = [];
  private readonly late: { use: Use; frames: Frame[] }[] = [];

  constructor({ text, body, blocks, loads }: Template) {
    const top = this.open({ start: 0, end: text.length });
    const [block, base] = [blocks[0], loads.find(({ kind }) => kind === 'extends')];
    const inheriting = block && base && base.span.start < block.span.start ? base : (block ?? base);
    if (inheriting) this.imply(top, ['self'], inheriting);
    this.visitAll(body, top);
    for (const { use, frames } of this.late) addLaterBindings(use, frames);
  }

  private visitAll(statements: Statement[], flow: ControlFlow): void {
    for (const statement of statements) this.visit(statement, flow);
  }

  private visit(statement: Statement, flow: ControlFlow): void {
    switch (statement.kind) {
      case 'text':
        break;
      case 'if':
        this.visitIf(statement, flow);
        break;
      case 'for':
        this.visitFor(statement, flow);
        break;
      case 'macro':
        this.define(flow, [statement.name], 'macro', statement, statement.body.span.start);
        this.visitCallable(statement, flow);
        break;
      case 'callBlock':
        this.read(statement.call, flow);
        this.visitCallable(statement, flow);
        break;
      case 'with': {
        const inner = this.open(statement.body.span, flow);
        for (const { target, value } of statement.bindings) {
          this.read(value, flow);
          this.define(inner, variablesIn(target), 'with', statement);
        }
        this.visitAll(statement.body.statements, inner);
        break;
      }
      case 'block': {
        const inner = this.open(statement.body.span, statement.scoped ? flow : topLevelOf(flow), true);
        this.imply(inner, ['super'], statement);
        this.visitAll(statement.body.statements, inner);
        break;
      }
      case 'setBlock':
      case 'filterBlock':
      case 'autoescape':
        this.read({ ...statement, body: { ...statement.body, statements: [] } }, flow);
        this.visitBody(statement.body, flow);
        this.defineAssigned(statement, flow);
        break;
      case 'broken':
        this.visitBroken(statement, flow);
        break;
      default:
        this.read(statement, flow);
        this.defineAssigned(statement, flow);
    }
  }

  private defineAssigned(statement: Statement, flow: ControlFlow): void {
    const define = (kind: Binding['kind'], names: Identifier[]) =>
      this.define(flow, names, kind, statement, statement.span.end);
    if (statement.kind === 'set' || statement.kind === 'setBlock') define('set', variablesIn(statement.target));
    if (statement.kind === 'import' && statement.alias.name) define('import', [statement.alias]);
    if (statement.kind === 'from') {
      const names = statement.names.map(({ name, alias }) => alias ?? name);
      define('from', names);
    }
  }

  private visitBody(body: Body, flow: ControlFlow): void {
    this.visitAll(body.statements, this.open(body.span, flow));
  }

  private visitIf({ branches }: StatementOf<'if'>, flow: ControlFlow): void {
    const assigned = new Map<string, Definitions[]>();
    for (const { test, body } of branches) {
      const branch: ControlFlow = { frame: flow.frame, parent: flow, definitions: new Map() };
      if (test) this.read(test, flow);
      this.visitAll(body.statements, branch);
      for (const [name, found] of branch.definitions) append(assigned, name, found);
    }
    const pathCount = branches.length + (branches.at(-1)?.test ? 1 : 0);
    for (const [name, definitions] of assigned) {
      if (definitions.length < pathCount) definitions.unshift(definitionsOf(name, flow));
      flow.definitions.set(name, merged(definitions));
    }
  }

  private visitFor(loop: StatementOf<'for'>, flow: ControlFlow): void {
    const { target, iterable, test, body, otherwise } = loop;
    this.read(iterable, flow);
    const inner = this.open({ start: test?.span.start ?? body.span.start, end: body.span.end }, flow);
    this.define(inner, variablesIn(target), 'for', loop);
    if (test) this.read(test, inner);
    this.imply(inner, ['loop'], loop, body.span.start);
    this.visitAll(body.statements, inner);
    if (otherwise) this.visitBody(otherwise, flow);
  }

  private visitCallable(statement: StatementOf<'macro' | 'callBlock'>, flow: ControlFlow): void {
    const { parameters, body } = statement;
    const inner = this.open(body.span, flow, statement.kind === 'macro');
    this.imply(inner, ['varargs', 'kwargs', 'caller'], statement);
    this.define(inner, parameters, 'parameter', statement);
    for (const { default: value } of parameters) if (value) this.read(value, inner);
    this.visitAll(body.statements, inner);
  }

  /** Any new name in the tag may be one that it was to define, and a use of it is no second mistake. */
  private visitBroken(statement: StatementOf<'broken'>, flow: ControlFlow): void {
    const [keyword = '', ...names] = statement.names;
    const defines = /^(?:set|for|with|macro|call|import|from)$/.test(keyword);
    for (const name of defines ? names : []) if (definitionsOf(name, flow).free) flow.definitions.set(name, merged([]));
    for (const body of statement.bodies) {
      const inner = this.open(body.span, flow);
      this.imply(inner, keyword === 'for' ? ['loop'] : ['varargs', 'kwargs', 'caller'], statement);
      this.visitAll(body.statements, inner);
    }
  }

  private open(span: Span, parent?: ControlFlow, runsLater = false): ControlFlow {
    const isDeferred = runsLater || (parent?.frame.isDeferred ?? false);
    const frame: Frame = { span, parent: parent?.frame, runsLater, isDeferred, defined: new Map() };
    this.frames.push(frame);
    return { frame, parent, definitions: new Map() };
  }

  private define(flow: ControlFlow, names: Identifier[], kind: Binding['kind'], statement: Statement, from = 0): void {
    for (const { name, span } of names) {
      const binding = { name, span, kind, statement };
      this.bindings.push(binding);
      append(flow.frame.defined, name, { binding, from });
      flow.definitions.set(name, { bindings: [binding], free: false });
    }
  }

  private imply(flow: ControlFlow, names: string[], statement: Statement, from = 0): void {
    const span = 'body' in statement ? statement.body.tag : statement.span;
    const identifiers = names.map((name) => ({ name, span }));
    this.define(flow, identifiers, 'implicit', statement, from);
  }

  private read(root: Node, flow: ControlFlow): void {
    if (root.kind === 'name') this.use(root, flow);
    else for (const child of children(root)) this.read(child, flow);
  }

  private use(node: NodeOf<'name'>, flow: ControlFlow): void {
    const { bindings, free } = definitionsOf(node.name, flow);
    const use = { node, bindings, free };
    this.uses.push(use);
    const frames = flow.frame.isDeferred ? framesSeenLater(node.name, flow) : undefined;
    if (frames?.length) this.late.push({ use, frames });
  }
}

function definitionsOf(name: string, flow: ControlFlow | undefined): Definitions {
  return flow ? (flow.definitions.get(name) ?? definitionsOf(name, flow.parent)) : UNASSIGNED;
}

/** The frames around a macro or block, out to the one that has assigned the name so far. */
function framesSeenLater(name: string, start: ControlFlow): Frame[] {
  const frames = new Set<Frame>();
  let isLater = false;
  for (let flow: ControlFlow | undefined = start; flow; flow = flow.parent) {
    if (isLater) frames.add(flow.frame);
    if (flow.definitions.get(name)?.free === false) break;
    isLater ||= flow.frame.runsLater && flow.parent?.frame !== flow.frame;
  }
  return [...frames];
}

function addLaterBindings(use: Use, frames: Frame[]): void {
  const { name, span } = use.node;
  const later = frames
    .flatMap(({ defined }) => defined.get(name)?.slice(-MOST_BINDINGS) ?? [])
    .filter(({ from }) => from > span.start);
  if (later.length === 0) return;
  // A name that is only ever assigned below is the frame's own from its first line.
  use.free &&= use.bindings.length > 0;
  use.bindings = [...use.bindings, ...later.map(({ binding }) => binding)];
}

function topLevelOf(flow: ControlFlow): ControlFlow {
  return flow.frame.parent && flow.parent ? topLevelOf(flow.parent) : flow;
}

function merged(definitions: Definitions[]): Definitions {
  return {
    bindings: [...new Set(definitions.flatMap(({ bindings }) => bindings))].slice(-MOST_BINDINGS),
    free: definitions.some(({ free }) => free),
  };
}
