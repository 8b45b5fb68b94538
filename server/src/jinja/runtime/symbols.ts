import { weaklyMemoized } from '../../base';
import { spend } from '../budget';
import { argumentValues, children, type Node, type Statement, variablesIn, walk } from '../tree';

/**
 * Jinja decides where a name lives when it compiles. One that a frame assigns before it reads it, outside any `if`,
 * is that frame's from its first line: a loop or macro above the assignment finds it undefined, not in the context.
 */
interface Symbols {
  mentioned: Set<string>;
  assignedFirst: Set<string>;
}

const NO_NAMES: ReadonlySet<string> = new Set();
const SUPPLIED = ['loop', 'caller', 'varargs', 'kwargs'] as const;

type Supplied = (typeof SUPPLIED)[number];

/** Most frames assign nothing, and need no closer look. */
export function assignedFirstIn(statements: Statement[]): ReadonlySet<string> {
  const mayAssign = statements.some(
    ({ kind }) => kind !== 'text' && kind !== 'output' && kind !== 'if' && kind !== 'for',
  );
  return mayAssign ? symbolsOf(statements).assignedFirst : NO_NAMES;
}

export const symbolsOf = weaklyMemoized((statements: Statement[]): Symbols => {
  const symbols: Symbols = { mentioned: new Set(), assignedFirst: new Set() };
  collect(statements, symbols, false);
  return symbols;
});

/** Whether a body reads a name before it assigns it. `loop`, `caller`, `varargs` and `kwargs` exist only then. */
export function reads(statements: Statement[], name: Supplied): boolean {
  return suppliedTo(statements).includes(name);
}

const suppliedTo = weaklyMemoized((statements: Statement[]): Supplied[] => {
  const read = new Set<string>();
  const assigned = new Set<string>();
  walk(statements, (node) => {
    switch (node.kind) {
      case 'name':
        if (!assigned.has(node.name)) read.add(node.name);
        break;
      case 'for':
      case 'set':
      case 'setBlock':
        for (const { name } of variablesIn(node.target)) assigned.add(name);
        break;
      case 'macro':
      case 'callBlock':
        for (const { name } of node.parameters) assigned.add(name);
        break;
      case 'block':
        if (node.scoped) read.add('loop');
    }
    return node.kind !== 'block';
  });
  return SUPPLIED.filter((name) => read.has(name));
});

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
      return statement.branches.flatMap(({ body }) => {
        spend(body.statements.length);
        return body.statements.flatMap(assignedBy);
      });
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
