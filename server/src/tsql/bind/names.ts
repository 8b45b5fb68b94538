// Names that must differ, and columns that must have one. Two that differ in case may be two names to the collation.
import type { Identifier, Name, Select, Source } from '../tree';
import type { Binder, Rows } from './binder';
import { isComputed } from './shapes';

/** `problem` ends the sentence that starts with the name. */
export function checkDistinct(binder: Binder, names: Identifier[], problem: string): void {
  if (names.length < 2) return;
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name.text) && name.text !== '' && !isComputed(name.text))
      binder.report('duplicate-name', name, `'${name.text}' ${problem}`);
    seen.add(name.text);
  }
}

/** The sources of one FROM clause, or the two of a MERGE. */
export function checkAliases(binder: Binder, from: Source[], clause = 'FROM'): void {
  const names: Identifier[] = [];
  const visit = (source: Source): void => {
    if (source.kind === 'joins') {
      visit(source.first);
      for (const join of source.joins) visit(join.source);
    } else if ('alias' in source && source.alias) names.push(source.alias);
    else if (source.kind === 'table') {
      const { parts, start, end } = source.name;
      names.push({ start, end, text: parts.map(({ text }) => text).join('.'), key: '' });
    }
  };
  from.forEach(visit);
  if (binder.isWhole)
    checkDistinct(binder, names, `names two tables of this ${clause}. Give each an alias of its own.`);
}

/** The rows of a derived table, a CTE, a view or SELECT INTO, where no list names the columns. */
export function checkResultNames(binder: Binder, { columns, items, certain }: Rows, owner: string): void {
  if (!binder.isWhole) return;
  const seen = new Set<string>();
  let reported: unknown;
  columns.forEach(({ name, doubt }, at) => {
    const item = items[at] as Select['items'][number];
    if (name === '') {
      if (isNameless(item))
        binder.report('unnamed-column', item, `Each column of ${owner} needs a name. Add one with AS.`);
    } else if (!doubt && seen.has(name) && item !== reported) {
      reported = item;
      const advice = item.kind === 'star' ? 'List the columns in the place of *.' : 'Remove one, or rename it with AS.';
      binder.report('duplicate-name', item, `'${name}' names two columns of ${owner}. ${advice}`, certain);
    } else if (!doubt) seen.add(name);
  });
}

/** `+a` and such words as `$action` may bring a name with them. */
function isNameless(item: Select['items'][number]): boolean {
  if (item.kind !== 'value' || item.alias) return false;
  const { value } = item;
  return (
    value.kind !== 'keyword' &&
    !(value.kind === 'operation' && value.operands.length === 1 && value.operators[0] === '+')
  );
}

/** The server refuses the whole batch as it compiles it, whatever IF or DROP stands between the two. */
export function checkMadeOnce(binder: Binder, { parts }: Name): void {
  const name = parts.at(-1);
  if (!name?.text.startsWith('#') || isComputed(name.text)) return;
  const { madeTemporaries, mayLackDeclarations } = binder.locals;
  if (madeTemporaries.has(name.text) && !mayLackDeclarations) {
    const message = `This batch has already created ${name.text}, and may do so only once, even after a DROP or in an ELSE. Give this table another name, or create it once and INSERT.`;
    binder.report('duplicate-name', name, message);
  }
  madeTemporaries.add(name.text);
}
