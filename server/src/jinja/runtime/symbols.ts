import { argumentValues, children, type Node, type Statement, variablesIn, walk } from '../tree';

/**
 * Jinja decides where a name lives when it compiles. One that a frame assigns before it reads it, outside any `if`,
 * is that frame's from its first line: a loop or macro above the assignment finds it undefined, not in the context.
 */
export interface Symbols {
  mentioned: Set<string>;
  assignedFirst: Set<string>;
}

const symbolsCache = new WeakMap<Statement[], Symbols>();
const readsCache = new WeakMap<Statement[], Set<string>>();

export function symbolsOf(statements: Statement[]): Symbols {
  let symbols = symbolsCache.get(statements);
  if (!symbols) {
    symbols = { mentioned: new Set(), assignedFirst: new Set() };
    collect(statements, symbols, false);
    symbolsCache.set(statements, symbols);
  }
  return symbols;
}

/** Whether a body reads a name before it assigns it. `loop`, `caller`, `varargs` and `kwargs` exist only then. */
export function reads(statements: Statement[], name: string): boolean {
  const cached = readsCache.get(statements);
  if (cached) return cached.has(name);
  const read = new Set<string>();
  const assigned = new Set<string>();
  walk(statements, (node) => {
    if (node.kind === 'name' && !assigned.has(node.name)) read.add(node.name);
    if ('target' in node) for (const variable of variablesIn(node.target)) assigned.add(variable.name);
    if ('parameters' in node) for (const parameter of node.parameters) assigned.add(parameter.name);
    if (node.kind === 'block' && node.scoped) read.add('loop');
    return node.kind !== 'block';
  });
  readsCache.set(statements, read);
  return read.has(name);
}

/** The names that a statement defines in the frame that it stands in. */
export function assignedBy(statement: Statement): string[] {
  switch (statement.kind) {
    case 'set':
    case 'setBlock':
      return variablesIn(statement.target).map(({ name }) => name);
    case 'macro':
      return [statement.name.name];
    case 'import':
      return [statement.alias.name];
    case 'from':
      return statement.names.map(({ name, alias }) => (alias ?? name).name);
    case 'if':
      return statement.branches.flatMap(({ body }) => body.statements.flatMap(assignedBy));
    case 'broken':
      return statement.names;
    default:
      return [];
  }
}

function collect(statements: Statement[], symbols: Symbols, isConditional: boolean): void {
  const mention = (nodes: Node[]) =>
    walk(nodes, (node) => {
      if (node.kind === 'name') symbols.mentioned.add(node.name);
    });
  for (const statement of statements) {
    if (statement.kind === 'if') {
      for (const { test, body } of statement.branches) {
        mention(test ? [test] : []);
        collect(body.statements, symbols, true);
      }
      continue;
    }
    mention(evaluatedInPlace(statement));
    for (const name of assignedBy(statement)) {
      if (!isConditional && !symbols.mentioned.has(name)) symbols.assignedFirst.add(name);
      symbols.mentioned.add(name);
    }
  }
}

/** The parts of a statement that belong to the frame around it. */
function evaluatedInPlace(statement: Statement): Node[] {
  if (statement.kind === 'for') return [statement.iterable];
  if (statement.kind === 'callBlock') return [statement.call];
  if (statement.kind === 'filterBlock') return statement.filters.flatMap(argumentValues);
  if (statement.kind === 'with') return statement.bindings.map(({ value }) => value);
  return 'body' in statement ? [] : children(statement);
}
