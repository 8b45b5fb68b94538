// The tables that one statement reads and changes, and the functions and sequences that it needs, at any depth.

import type { Span } from '../../base';
import { METHOD } from '../syntax/keywords';
import { type Change, type Cte, eachChild, firstSelectOf, type Name, type Statement, type TreeNode } from '../tree';
import { namesAfterKeywords, type SpottedName } from './lost-names';
import { isSurelySame, partOf } from './names';
import type { EffectRecorder } from './recorder';
import { type Ctes, cteOf, isBuiltIn, type NamedSource, type Target, targetOf } from './targets';

/** T-SQL allows two, in an INSERT from the OUTPUT of another change. Any beyond these are taken as they are written. */
const MOST_TRACED = 8;
const NO_CTES: Ctes = new Map();

/** Of a statement that holds others, `node` is a part that doesn't, and `text` is all that may belong to that part. */
export function recordRows(
  recorder: EffectRecorder,
  statement: Statement,
  node: TreeNode | undefined,
  text: Span,
): void {
  const walk = new RowsWalk(recorder, statement);
  if (node) walk.visit(node);
  walk.finish(text);
}

function needFunction(recorder: EffectRecorder, name: Name): void {
  const last = name.parts.at(-1);
  if (!last || name.parts.length === 1 || !name.parts[0]?.key) return;
  if (partOf(name, 1) === '$partition')
    recorder.need({ start: last.start, end: last.end, parts: [last] }, 'partition function');
  else if (!METHOD.test(last.text)) recorder.need(name, 'function');
}

class RowsWalk {
  private ctes: Map<string, Cte> | undefined;
  /** The targets of changes among them. */
  private readonly sources: NamedSource[] = [];
  private readonly changes: Change[] = [];

  constructor(
    private readonly recorder: EffectRecorder,
    private readonly statement: Statement,
  ) {}

  readonly visit = (node: TreeNode): void => {
    const { recorder } = this;
    switch (node.kind) {
      case 'column':
      case 'number':
      case 'string':
        return;
      case 'call':
        needFunction(recorder, node.name);
        break;
      case 'table':
        this.sources.push(node);
        break;
      case 'function':
        this.sources.push(node);
        if (node.table) this.sources.push({ ...node, kind: 'table', name: node.table });
        for (const { name, object } of node.storage) recorder.need(name, object);
        break;
      case 'select':
        if (node.into) this.selectInto(node.into);
        break;
      case 'query':
        this.declare(node.ctes);
        break;
      case 'insert':
      case 'update':
      case 'delete':
      case 'merge':
        this.declare(node.ctes);
        this.changes.push(node);
        for (const { into } of node.outputs) if (into) recorder.write(into, 'insert');
        break;
      case 'next value':
        recorder.need(node.sequence, 'sequence');
    }
    eachChild(node, this.visit);
  };

  finish(text: Span): void {
    const { recorder, statement, sources, changes, ctes = NO_CTES } = this;
    const spotted = recorder.given ? namesAfterKeywords(recorder.sql, statement, text) : [];
    const doubt = recorder.given && { lost: this.recover(spotted, recorder.given), sources };
    if (!sources.length) return;
    const targets = changes.map((change, index) => targetOf(change, index < MOST_TRACED ? ctes : NO_CTES, doubt));
    const traced = targets.slice(0, MOST_TRACED).filter((target) => target !== undefined);
    const isChanged = ({ name }: NamedSource): boolean => traced.some((target) => isSurelySame(target.name, name));
    const onlyChanged = new Set<NamedSource>(changes.map(({ target }) => target));
    for (const target of traced) if (!this.isAlsoRead(target)) onlyChanged.add(target.source);
    const read = sources.filter((source) => !onlyChanged.has(source) && !cteOf(source, ctes));
    const takesRows = changes.length > 1 || !read.every(isChanged);
    changes.forEach((change, index) => {
      const name = targets[index]?.name;
      const write = name && recorder.write(name, change.kind);
      if (!write) return;
      if (change.kind === 'insert') {
        if (!takesRows && change.rows?.kind !== 'execute')
          write.literal = write.conditional || read.length ? 'guarded' : 'plain';
      } else if (change.kind !== 'merge' && change.outputs.length) recorder.readImplied(name);
    });
    const isAside = passesNoRows(statement);
    // After a syntax error the tree may hold a guess, as at `SELEC * FROM t`. That gives an edge, and nothing more.
    const sure = statement.broken && !statement.hasUnknown && new Set(spotted.map(({ name }) => name.start));
    for (const source of read) {
      const effect = isBuiltIn(source) ? undefined : recorder.read(source.name);
      if (effect && (isAside || isChanged(source))) effect.aside = true;
      if (effect && sure && !sure.has(source.name.start)) effect.implied = true;
    }
  }

  private declare(ctes: Cte[]): void {
    for (const cte of ctes) {
      this.ctes ??= new Map();
      this.ctes.set(cte.name.key, cte);
    }
  }

  private selectInto(name: Name): void {
    this.recorder.create(name, 'table', this.statement);
    this.recorder.write(name, 'into');
  }

  /** Adds the names that the text has and the tree lacks, and gives the sources among them. */
  private recover(spotted: SpottedName[], given: Set<number>): NamedSource[] {
    const { recorder, sources } = this;
    for (const { name } of sources) given.add(name.start);
    const known = sources.length;
    for (const { role, name, alias } of spotted) {
      if (given.has(name.start)) continue;
      if (role === 'source') sources.push({ ...name, kind: 'table', name, alias, columns: undefined, args: [] });
      else if (role === 'into') this.selectInto(name);
      else if (role === 'insert') recorder.write(name, 'insert');
      else if (role === 'parent') recorder.read(name, true);
      else if (role === 'sequence' || role === 'type') recorder.need(name, role);
      else needFunction(recorder, name);
    }
    return sources.slice(known);
  }

  /** Whether a CTE that it is changed through is named once more. */
  private isAlsoRead({ meant, through }: Target): boolean {
    if (!through.size) return false;
    const aliases = new Set(this.changes.map(({ target }) => target).filter((target) => target !== meant));
    const ctes = this.sources.map((source) => !aliases.has(source) && cteOf(source, this.ctes ?? NO_CTES));
    return ctes.filter((cte) => cte && through.has(cte)).length > through.size;
  }
}

/** What it reads goes only into a condition or a variable. */
function passesNoRows(statement: Statement): boolean {
  if (statement.kind !== 'query') return /^(?:if|while|set|declare|cursor)$/.test(statement.kind);
  const first = firstSelectOf(statement)?.items[0];
  return first?.kind === 'value' && first.assigns !== undefined;
}
