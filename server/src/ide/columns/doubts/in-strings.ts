// Dynamic SQL, and other strings that have the word and may mean the name.
import type { Span } from '../../../base';
import { dynamicSql, eachRegion, joined, offsetInScript, UNKNOWN } from '../../../tsql';
import type { Reading } from '../reading';
import { literalsIn, nameIn, READS_CATALOG, tableNames, tablesNamed, textOf } from '../strings';
import { hasDynamicSql } from '../tasks';
import { holds } from '../words';
import type { Doubt, Subject } from './doubt';

const ONLY_SHOWN = /^(PRINT|RAISERROR|THROW)$/;
/** In dynamic SQL, a line break stands for what only the server knows. */
const BEFORE_TABLE = /\b(from|join|into|update|table|merge|using|exec|execute|on)\s+[\w.[\]"]*$/i;

export function inStrings({ search, found, reading }: Subject): Doubt[] {
  const tables = tableNames(search, found);
  const namesTable = (text: string): boolean => tables.some((name) => name.isIn(text));
  const doubts: Doubt[] = [];
  const runs = tables.length ? dynamicSql(reading.rendering.sql) : [];
  const isStored = [...found.entities].some(({ home }) => home?.kind === 'stored');
  const isDefined = () => [...found.entities].some(({ home }) => home && search.schema.definersOf(home.id).length > 0);
  for (const fragments of runs) {
    const text = joined(fragments);
    const [word] = search.word.spansIn(text);
    const holes = fragments.flatMap(({ at, text }, index) => (at === undefined && text === '\n' ? index : []));
    const before = [...holes.map((index) => fragments[index - 1]?.text ?? ''), ...text.split(UNKNOWN).slice(0, -1)];
    const start = offsetInScript(fragments, word?.start ?? 0);
    const at = reading.placeOf({ start, end: start });
    if (word && (namesTable(text) || (isStored && before.some((one) => BEFORE_TABLE.test(one.slice(-300))))))
      doubts.push({
        at,
        why: 'has dynamic SQL that may name it. Change that to plain SQL, or take the name out for now',
      });
    else if (before.length && namesTable(text)) doubts.push({ at, note: 'Dynamic SQL on the table is left as it is' });
  }

  for (const literal of literalsIn(search, found, reading)) {
    const [statement] = literal.path;
    if (nameIn(search, found, reading, literal) || (statement?.kind === 'command' && ONLY_SHOWN.test(statement.verb)))
      continue;
    const at = reading.placeOf(literal);
    const batch = reading.script.batches.find((one) => holds(one, literal)) ?? literal;
    const isBesideTable = statement && tablesNamed(found, reading, statement).ours > 0;
    // A table of settings may drive the dynamic SQL of any task, even that which makes this table.
    const isSetting = statement?.kind === 'insert' && literal.text.trim().toLowerCase() === search.key;
    const mayRun = isSetting && isStored && hasDynamicSql(search.pipeline);
    const runsHere = runs.some((fragments) =>
      fragments.every(({ at }) => at === undefined || (batch.start <= at && at < batch.end)),
    );
    if (statement?.kind === 'execute' && isBesideTable)
      doubts.push({ at, why: 'passes it in a string beside the name of its table, of which dynamic SQL may be made' });
    else if (mayRun && (!isDefined() || stringsIn(reading, statement).some(namesTable)))
      doubts.push({ at, why: 'stores it as a string, of which dynamic SQL may be made' });
    else if (runsHere && stringsIn(reading, batch).some(namesTable))
      doubts.push({ at, why: 'has it in a string that may become dynamic SQL' });
    else if (
      isBesideTable ||
      (statement &&
        READS_CATALOG.test(textOf(reading, literal.path[1] ?? statement)) &&
        !tablesNamed(found, reading, statement).others)
    )
      doubts.push({ at, note: 'A string with the old name is left as it is' });
  }
  return doubts;
}

function stringsIn(reading: Reading, span: Span): string[] {
  const sql = textOf(reading, span);
  return Array.from(eachRegion(sql)).flatMap(({ kind, start, end }) =>
    kind === 'string' ? sql.slice(start, end) : [],
  );
}
