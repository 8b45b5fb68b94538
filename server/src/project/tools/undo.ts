// What undoes a migration, in a file or a section of its own. A DAG would run it right after that migration.
import { baseName, groupBy, parentOf, startOf } from '../../base';
import { ordinalOf } from '../files/ordinals';
import type { Conventions, ToolFolder } from './tool';

const UNDO_WORD = /^(undo|rollback|down|downgrade|revert)$/;
const DO_WORD = /^(do|up|upgrade|sql)$/;
export const UNDO_FOLDER = /(^|\/)(\d+[-_. ]*)?(undo|roll[-_ ]?back|down(grade)?|revert)s?([-_ ]?scripts)?\//i;
const DO_PART = /^(do|up|upgrade|deploy|apply|forward|migrate|migrations?)$/;

/** A script stays an undo script when the one that it undoes is switched off. */
export function undoScripts({ scripts, sqlFiles }: ToolFolder): Conventions[] {
  if (!scripts.some((file) => /undo|roll.?back|down|revert/i.test(file))) return [];
  const found = new Set([...byNumber(sqlFiles), ...byPath(sqlFiles)]);
  const files = scripts.filter((file) => found.has(file));
  const doubt = 'The names say that these undo other scripts';
  return [{ leftOut: [{ files, why: 'its name says that it undoes another script', doubt }] }];
}

export function downSections({ scripts, traits }: ToolFolder): Conventions[] {
  const byTool = groupBy(scripts, (file) => traits(file)?.signs.downSection);
  return [...byTool].flatMap(([tool, files]) => {
    const message = `This is a migration for ${tool}, and a task would also run its Down section, which undoes it. Remove those sections, or move each to a file such as ${baseName(files[0]).replace(/\.sql$/i, '')}.down.sql.`;
    return tool ? { refusal: { tool, at: startOf(files[0]), files, message, code: 'undo-section' } } : [];
  });
}

/** Such as `002_add_rollback.sql` or `rollback/002_add.sql` for `002_add.sql`. */
function byNumber(scripts: string[]): string[] {
  const parsed = scripts.flatMap((file) => {
    const words = baseName(file)
      .toLowerCase()
      .split(/[-_. ]+/);
    const rest = words.filter((word) => !UNDO_WORD.test(word) && !DO_WORD.test(word));
    const undoes = UNDO_FOLDER.test(file) || words.some((word) => UNDO_WORD.test(word));
    const number = ordinalOf(`${rest.join('_')}.sql`)?.numbers.join();
    // One that has only a number undoes the script of that number.
    const subject = rest.slice(1).some((word) => /\D/.test(word)) ? rest.join('_') : number;
    return number ? { file, undoes, number, subject } : [];
  });
  const done = new Set(parsed.flatMap(({ undoes, number, subject }) => (undoes ? [] : [number, subject])));
  return parsed.flatMap(({ file, undoes, subject }) => (undoes && done.has(subject) ? file : []));
}

/** Such as `add/down.sql` for `add/up.sql`, `add.down.sql` for `add.sql`, or `revert/add.sql` for `deploy/add.sql`. */
function byPath(scripts: string[]): string[] {
  const parsed = scripts.map((file) => {
    const parts = file.toLowerCase().split(/[/.]/).slice(0, -1);
    const subject = parts.filter((part) => !UNDO_WORD.test(part) && !DO_PART.test(part)).join('/');
    // In a migration's own folder, the other script may have any name.
    const isInNumbered =
      UNDO_WORD.test(baseName(file).slice(0, -4).toLowerCase()) && /^v?\d/i.test(baseName(parentOf(file)));
    return { file, subject, isInNumbered, undoes: parts.some((part) => UNDO_WORD.test(part)) };
  });
  const others = parsed.filter(({ undoes }) => !undoes);
  const done = new Set(others.map(({ subject }) => subject));
  const perFolder = groupBy(others, ({ file }) => parentOf(file));
  return parsed.flatMap(({ file, undoes, subject, isInNumbered }) =>
    undoes && (done.has(subject) || (isInNumbered && perFolder.get(parentOf(file))?.length === 1)) ? file : [],
  );
}
