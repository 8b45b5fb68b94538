// The statements of a script that define or alter objects, as text that can be bound again by itself. They have no
// offsets, so an edit elsewhere in the script leaves them as they are.

import type { Span } from '../../base';
import { detached } from '../syntax/lexemes';
import { eachRegion } from '../syntax/regions';
import type { ParsedScript, Statement } from '../tree';
import { firstSelectOf, textsOf } from '../tree';
import { boundDefaultIn } from './bound-defaults';
import { ALTER_TABLE, alterationsIn, runsText } from './dynamic';
import { moveIn, type Rename, renamedObjects, renameIn } from './renames';
import { insteadOfInsert } from './routines';
import { isDefinable } from './statements';

export interface Definition {
  /** The object. Undefined if it may be any table. */
  parts: string[] | undefined;
  /** That of the last USE. */
  database: string | undefined;
  /** `loosen`: SQL that can't be read may change it. `refresh`: any view with a `*` may gain columns. */
  verb: 'create' | 'alter' | 'drop' | 'loosen' | 'refresh';
  sql: string;
  conditional: boolean;
  /** The routine whose body holds it, so that it may run at any time. */
  routine: string[] | undefined;
  /** What `sql` is stored as, if it is a model's SELECT. */
  model?: { parts: string[]; kind: 'table' | 'view'; way?: 'merge' | 'history' };
}

export function definitionsIn({ sql, batches }: ParsedScript): Definition[] {
  const found: Definition[] = [];
  let database: string | undefined;
  let batch: Span;
  let hasLoosened = false;
  let hasCalled = false;

  function visit(statement: Statement | undefined, conditional: boolean, routine?: string[]): void {
    if (!statement) return;
    const add = (verb: Definition['verb'], parts: string[] | undefined, end = statement.end): void => {
      const text = verb === 'create' || verb === 'alter' ? detached(sql.slice(statement.start, end)) : '';
      // A temporary table matters to other scripts only if a call can alter its caller's.
      if (parts?.at(-1)?.startsWith('#') && !(routine && (verb === 'alter' || verb === 'loosen'))) return;
      found.push({ parts, database, verb, sql: text, conditional, routine });
    };
    const addRename = (rename: Rename | undefined): void => {
      if (rename?.kind === 'unknown') add('loosen', undefined);
      for (const parts of rename ? renamedObjects(rename) : []) add('alter', parts);
    };
    switch (statement.kind) {
      case 'block':
        for (const one of statement.body) visit(one, conditional, routine);
        break;
      case 'try':
        for (const one of statement.body) visit(one, conditional, routine);
        for (const one of statement.handler?.body ?? []) visit(one, true, routine);
        break;
      case 'if':
        for (const { body } of statement.arms) visit(body, true, routine);
        visit(statement.otherwise, true, routine);
        break;
      case 'while':
        visit(statement.body, true, routine);
        break;
      case 'query': {
        const first = firstSelectOf(statement);
        if (first?.into) add('create', textsOf(first.into));
        break;
      }
      case 'create routine': {
        const { object, trigger, returns, headEnd, name } = statement;
        if (object !== 'trigger') add('create', textsOf(name), returns ? statement.end : headEnd);
        else if (trigger && insteadOfInsert(sql, statement)) add('alter', textsOf(trigger.table), headEnd);
        for (const one of statement.body) visit(one, true, textsOf(name));
        break;
      }
      case 'create table':
      case 'create view':
      case 'create type':
      case 'create synonym':
        add('create', textsOf(statement.name));
        break;
      case 'alter table': {
        const { columns, constraints, altered, dropped, broken, hasUnknown } = statement;
        if (columns.length + constraints.length + dropped.length > 0 || altered || broken || hasUnknown)
          add('alter', textsOf(statement.name));
        break;
      }
      case 'drop':
        for (const name of isDefinable(statement.object) ? statement.names : []) add('drop', textsOf(name));
        break;
      case 'execute': {
        addRename(renameIn(sql, statement));
        const boundDefault = boundDefaultIn(sql, statement);
        if (boundDefault) add('alter', boundDefault.table);
        if (hasLoosened || statement.remote || (hasCalled && !runsText(statement))) break;
        const text = sql.slice(batch.start, batch.end);
        if (!hasCalled && /sp_refresh(view|sqlmodule)/i.test(text)) add('refresh', undefined);
        hasCalled = true;
        const strings = runsText(statement) || ALTER_TABLE.test(text) ? stringsIn(text) : [];
        // A procedure may run the SQL that it is handed.
        hasLoosened = runsText(statement) || strings.some((one) => ALTER_TABLE.test(one));
        for (const { parts } of hasLoosened ? alterationsIn(strings) : []) add('loosen', parts);
        break;
      }
      case 'command':
        if (statement.verb === 'USE') database = statement.objects[0]?.name.parts[0]?.text ?? database;
        addRename(moveIn(statement));
    }
  }

  for (const one of batches) {
    [batch, hasLoosened, hasCalled] = [one, false, false];
    for (const statement of one.statements) visit(statement, false);
  }
  return found;
}

function stringsIn(sql: string): string[] {
  const strings: string[] = [];
  for (const { kind, start, end } of eachRegion(sql)) if (kind === 'string') strings.push(sql.slice(start, end));
  return strings;
}
