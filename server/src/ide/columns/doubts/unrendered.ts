// Text that has the name and is in no rendering, so that the binder has not seen it.
import type { Data } from '../../../jinja';
import { factsOf } from '../../../project';
import { ownScriptOf } from '../../../render';
import { inTextOf } from '../origins';
import type { Reading } from '../reading';
import { type Found, placeKey, type Search } from '../search';
import { tableNames } from '../strings';
import { holds } from '../words';
import type { Doubt } from './doubt';

export function outsideRenderings(search: Search, found: Found): Doubt[] {
  const { pipeline, word } = search;
  const rendered = new Set(found.readings.flatMap((reading) => placesOfWord(search, reading)));
  const tables = storedNames(search, found);
  const files = new Set<string>();
  const doubts: Doubt[] = [];
  for (const task of new Set(found.readings.map((reading) => reading.task))) {
    const { unseen } = search.scriptsOf(task);
    const own = pipeline.loadedWith(ownScriptOf(task));
    if (unseen && own.some((file) => word.isIn(pipeline.template(file)?.text ?? '')))
      doubts.push({ at: unseen, why: 'has more branches than SQL DAG can render, and one may use it' });
    for (const file of own) files.add(file);
  }

  for (const file of files) {
    const template = pipeline.template(file);
    // What a broken tag has swallowed may be SQL.
    const all = template?.problems.length
      ? word.spansIn(template.text).filter(({ start }) => start >= template.headerEnd)
      : template && inTextOf(template, word);
    const spans = all?.filter((span) => !rendered.has(placeKey({ file, span }))) ?? [];
    if (!template || !spans.length) continue;
    const { nodes, regionAround } = factsOf(template);
    const macros = nodes.filter(({ kind }) => kind === 'macro');
    for (const span of spans.filter(({ start }) => !regionAround(start)?.kind.endsWith('Comment'))) {
      const macro = macros.find((one) => holds(one.span, span))?.span;
      if (template.problems.length)
        doubts.push({ at: { file, span }, why: 'has it in a template with a syntax error. Fix that first' });
      else if (!macro) doubts.push({ at: { file, span }, note: 'SQL that no run renders is left as it is' });
      // One that doesn't name the table may be called for another, by a task that wasn't read.
      else if (tables.some((name) => name.isIn(template.text.slice(macro.start, macro.end))))
        doubts.push({ at: { file, span }, note: 'A macro that no task calls is left as it is' });
    }
  }
  return [...doubts, ...inArguments(search, found)];
}

/** The names of the tables found, if other tasks can use one. */
function storedNames(search: Search, found: Found) {
  return [...found.entities].some(({ home }) => home?.kind === 'stored') ? tableNames(search, found) : [];
}

function placesOfWord({ word }: Search, { rendering, originOf }: Reading): string[] {
  return word.spansIn(rendering.sql).flatMap((span) => {
    const origin = originOf(span);
    return origin ? placeKey(origin) : [];
  });
}

/** Another operator, such as a sensor, may get SQL. */
function inArguments(search: Search, found: Found): Doubt[] {
  const tables = storedNames(search, found);
  if (!tables.length) return [];
  return [...search.pipeline.tasks.values()].flatMap(({ args, operator, declaration }): Doubt[] => {
    const text = operator && args ? textsIn(args).join('\n') : '';
    const isNamed = search.word.isIn(text) && tables.some((name) => name.isIn(text));
    return isNamed
      ? [{ at: declaration, why: "has it in the 'args' of an operator, where it would have to be changed by hand" }]
      : [];
  });
}

function textsIn(value: Data): string[] {
  if (value instanceof Map || Array.isArray(value)) return [...value.values()].flatMap(textsIn);
  return typeof value === 'string' ? [value] : [];
}
