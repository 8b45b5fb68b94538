// The tables, views and procedures that SQL names: who uses them, where they are made, and their names to complete.
import type { FileSpan } from '../base';
import { type DataObject, type ObjectMention, type Role, spanOf, withSpan } from '../catalog';
import { byTask, lineageOf } from '../lineage';
import { type Pipeline, standInTask, tasksOfFile } from '../project';
import { nameSiteAt, quotedAsNeeded, scan } from '../tsql';
import type { Completion, Completions } from './completion-item';
import { touches } from './cursor';
import { codeBlock, paragraphs, plainText } from './markdown';
import type { FileOffset } from './snapshot';
import { sqlOf } from './sql-text';

const HEADINGS: [Role, string][] = [
  ['create', 'Created by'],
  ['write', 'Written by'],
  ['read', 'Read by'],
  ['call', 'Called by'],
  ['need', 'Needed by'],
];
const MOST_TASKS = 12;

/** A name with a param or a loop's variable in it can stand for several. */
export function objectsAt(
  pipeline: Pipeline,
  { file, offset }: FileOffset,
): { origin: FileSpan; objects: DataObject[] } | undefined {
  const isHere = ({ at }: ObjectMention): boolean => {
    const span = at.file === file && spanOf(pipeline, at).span;
    return span && span.start < span.end && touches(span, offset);
  };
  const objects = lineageOf(pipeline).objects.filter(({ mentions }) => mentions.some(isHere));
  const origin = objects[0]?.mentions.find(isHere);
  return origin && { origin: spanOf(pipeline, origin.at), objects };
}

/** The places that name an object, as the files are now. */
export function mentionSpans(pipeline: Pipeline, object: DataObject | undefined): (ObjectMention & FileSpan)[] {
  return object?.mentions.map((mention) => withSpan(pipeline, mention)) ?? [];
}

/** Whether `objectCompletions` would look at the lineage here. */
export function completesObject(pipeline: Pipeline, { file, offset }: FileOffset): boolean {
  return nameSiteAt(sqlOf(pipeline, file) ?? '', offset) !== undefined;
}

export function objectMarkdown(object: DataObject): string {
  const { label, kind, connId, uses } = object;
  const active = byTask(uses.filter(({ role }) => role !== 'need'));
  const lines = HEADINGS.flatMap(([role, heading]) => {
    const own = uses.filter((use) => use.role === role && !(role === 'need' && active.has(use.task)));
    const names = [...byTask(own).values()].map(({ task, through }) =>
      through ? `${task} (through ${through.label})` : task,
    );
    const more = names.length > MOST_TASKS ? ` and ${names.length - MOST_TASKS} more` : '';
    return names.length ? [`**${heading}** ${plainText(names.slice(0, MOST_TASKS).join(', ') + more)}`] : [];
  });
  const home = `On ${connId}.${kind ? '' : ' No task creates it.'}${uses.length ? '' : ' Only definitions that no task uses name it.'}`;
  return paragraphs(codeBlock(`${kind ?? ''} ${label}`.trim(), 'text'), ...lines, plainText(home));
}

/** After FROM, JOIN, INTO, EXEC and the like: what the pipeline has on the same connection, its own creations first. */
export function objectCompletions(pipeline: Pipeline, { file, offset }: FileOffset): Completions | undefined {
  const sql = sqlOf(pipeline, file);
  const site = sql === undefined ? undefined : nameSiteAt(sql, offset);
  if (sql === undefined || !site) return undefined;
  const [{ settings } = standInTask(pipeline, file)] = tasksOfFile(pipeline, file);
  const current = scan(`${sql.slice(0, site.span.start)} x`).effects.at(-1)?.database ?? settings.database;
  const fits = ({ kind, name, connId, mentions }: DataObject): boolean => {
    const others = mentions.filter(({ at }) => at.file !== file || !touches(spanOf(pipeline, at).span, offset));
    if (!name || connId !== settings.connId || !others.length) return false;
    const isProcedure = kind ? kind === 'procedure' : others.some(({ role }) => role === 'call');
    return site.kind === 'procedure' ? isProcedure : !isProcedure && !/trigger|type|sequence/.test(kind ?? '');
  };
  const items = lineageOf(pipeline)
    .objects.filter(fits)
    .toSorted((a, b) => Number(!a.kind) - Number(!b.kind))
    .map(({ kind, database, parts, uses }): Completion => {
      const isNear = !database || database === current?.toLowerCase();
      const creator = uses.find(({ role }) => role === 'create')?.task;
      const label = (isNear ? parts.slice(-2) : parts).map(quotedAsNeeded).join('.');
      const detail = kind && (creator ? `${kind} of ${creator}` : kind);
      return { label, kind: site.kind === 'table' ? 'table' : 'function', detail };
    });
  return items.length ? { span: site.span, items } : undefined;
}
