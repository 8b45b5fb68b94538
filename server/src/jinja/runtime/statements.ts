import { ascendTo, currentDepth, spend } from '../budget';
import { ALREADY_REPORTED, fail, unfaithful } from '../problem';
import type { Expression, Statement, StatementOf } from '../tree';
import { isTrue } from '../values/protocols';
import { asText, aType, type Value } from '../values/value';
import { assign } from './assign';
import { UNKNOWN } from './choices';
import { applyFilter, choosing, evaluate, evaluateCall, evaluateToKeep, holds, printable } from './expressions';
import { extend, importModule, importNames, include, renderBlock } from './files';
import { startLoop } from './loops';
import { Macro } from './macros';
import { captured, type Output } from './output';
import { FAILED, type Scope } from './scope';
import { assignedBy } from './symbols';

/** A statement that fails is reported and left out. */
export function execute(statements: Statement[], scope: Scope, output: Output): void {
  const { session, file } = scope;
  const { node: outer, file: outerFile } = session;
  const level = currentDepth();
  const { standIns } = session;
  let { isInUse } = standIns;
  for (const statement of statements) {
    standIns.isInUse = false;
    session.node = statement;
    session.file = file;
    try {
      spend();
      const { failures } = session;
      if (statement.kind !== 'text') run(statement, scope, output);
      else if (!scope.isMuted) output.write(statement.text, file, statement.span, statement.verbatim);
      const hasGap = session.failures > failures && (statement.kind === 'set' || statement.kind === 'setBlock');
      if (hasGap && !session.choices) leaveOut(statement, scope, output);
    } catch (thrown) {
      session.recover(thrown);
      ascendTo(level);
      session.node = statement;
      session.file = file;
      leaveOut(statement, scope, output);
    }
    // What is captured becomes a value of the statement around it.
    isInUse ||= scope.isCaptured && standIns.isInUse;
  }
  standIns.isInUse = isInUse;
  session.node = outer;
  session.file = outerFile;
}

function leaveOut(statement: Statement, scope: Scope, output: Output): void {
  spend(50);
  if (statement.kind === 'output' && scope.session.choices) output.write(UNKNOWN, scope.file, statement.span);
  for (const name of assignedBy(statement)) {
    spend();
    if (statement.kind !== 'broken' || scope.visible(name) === undefined) scope.assign(name, FAILED);
  }
}

function run(statement: Exclude<Statement, { kind: 'text' }>, scope: Scope, output: Output): void {
  const { file, session } = scope;
  const { kind, span } = statement;
  if (scope.autoescape && /^(?:setBlock|macro|callBlock|filterBlock|block)$/.test(kind)) {
    unfaithful('A macro or a block of text under autoescape');
  }
  switch (kind) {
    case 'output': {
      if (scope.isMuted) break;
      // Most tags name a value of the run, and to fail on it by throwing is slow.
      if (session.choices && startsWithFailed(statement.expression, scope)) {
        output.write(UNKNOWN, file, span);
        break;
      }
      const { failures } = session;
      const text = printable(statement.expression, scope);
      output.write(session.observer?.finalize?.(text) ?? text, file, span);
      if (session.failures === failures && !session.choices)
        session.printed.push(session.standIns.isInUse ? { file, span, text, isStandIn: true } : { file, span, text });
      break;
    }
    case 'if':
      choosing(scope, () => {
        const taken = statement.branches.find(({ test }) => !test || holds(test, scope));
        if (taken && !taken.test) scope.session.choices?.assumptions.noteElse();
        if (taken) scope.run(taken.body, output);
      });
      break;
    case 'for':
      choosing(scope, () => startLoop(statement, scope, output));
      break;
    case 'set':
      assign(statement.target, evaluateToKeep(statement.value, scope), scope);
      break;
    case 'setBlock':
      assign(statement.target, filtered(statement, scope, false), scope);
      break;
    case 'filterBlock':
      // What the team's filter makes of it is unknown, but the tables in it should count.
      if (session.choices && statement.filters.some(({ name }) => session.host.settings?.filters.has(name.name))) {
        session.choices.assumptions.noteDoubt();
        scope.inner(statement.body.statements).run(statement.body, output);
      } else output.write(textOfBlock(filtered(statement, scope, scope.printsToFile)), file, span);
      break;
    case 'callBlock':
      output.write(textOfBlock(evaluateCall(statement.call, scope, new Macro(statement, scope))), file, span);
      break;
    case 'do':
      evaluate(statement.expression, scope);
      break;
    case 'with':
    case 'autoescape':
      scopeOfBlock(statement, scope).run(statement.body, output);
      break;
    case 'macro':
      scope.assign(statement.name.name, new Macro(statement, scope));
      break;
    case 'block':
      renderBlock(statement, scope, output);
      break;
    case 'extends':
      extend(statement, scope);
      break;
    case 'include':
      include(statement, scope, output);
      break;
    case 'import':
      scope.assign(statement.alias.name, importModule(statement, scope), false);
      break;
    case 'from':
      importNames(statement, scope);
      break;
    case 'broken':
      throw ALREADY_REPORTED;
  }
}

function startsWithFailed(node: Expression, scope: Scope): boolean {
  if (node.kind === 'attribute') return startsWithFailed(node.object, scope);
  if (node.kind === 'call') return startsWithFailed(node.callee, scope);
  if (node.kind === 'filter') return startsWithFailed(node.input, scope);
  return node.kind === 'name' && scope.slot(node.name) === FAILED;
}

function scopeOfBlock(statement: StatementOf<'with' | 'autoescape'>, outer: Scope): Scope {
  const scope = outer.inner(statement.body.statements);
  if (statement.kind === 'autoescape') scope.autoescape = isTrue(evaluate(statement.enabled, outer));
  else for (const { target, value } of statement.bindings) assign(target, evaluateToKeep(value, outer), scope);
  return scope;
}

function filtered({ body, filters }: StatementOf<'setBlock' | 'filterBlock'>, outer: Scope, printsToFile: boolean) {
  const scope = outer.inner(body.statements);
  scope.printsToFile = printsToFile;
  scope.isCaptured = true;
  const text = captured((output) => scope.run(body, output));
  return filters.reduce<Value>((value, filter) => applyFilter('filter', filter, value, scope), text);
}

/** Jinja joins a block's result to the output as it is. */
function textOfBlock(value: Value): string {
  return asText(value) ?? fail('type', `A block must give text, but this one gives ${aType(value)}.`);
}
