// Placeholders and `parameters` that don't fit each other.

import { type Diagnostic, reporter } from '../../base';
import { pieceAt, sourceSpanOf } from '../../jinja';
import { ownScriptOf, parameterErrors, type TaskRendering, unfilledBranches } from '../../render';
import { byBatch, codeOnly } from '../../tsql';
import type { Check, PreviewSubject } from '../check';

const { codes, diagnostic } = reporter({
  'unused-parameter': { severity: 'warning' },
  'bound-scope': { severity: 'warning' },
});

export const parameters: Check = { codes, preview: lintParameters };

const USE = /(?<![\w@#$.[])use\s+(?!hint\b|plan\b)(?=[\w[\ufffc])/gi;
const MAKES_TEMPORARY = /(?<=\b(?:create\s+table|into)\s+)#(?!#)\w+/gi;

function lintParameters(subject: PreviewSubject): Diagnostic[] {
  const { pipeline, task, rendering } = subject;
  if (!task.parameters) return [];
  const branches = unfilledBranches(pipeline, task).renderings;
  const isWhole = !rendering.problems.length;
  // Another branch may be for the other tasks of a file, and what is unknown may hold placeholders.
  const ofBranches = branches.flatMap((branch, index) =>
    parameterErrors(task, branch)
      .filter(({ code }) => code !== 'parameter-count')
      .map((one): Diagnostic => (index > 0 || branch.isContradictory ? { ...one, severity: 'warning' } : one)),
  );
  const found = [
    ...ofBranches.toReversed(),
    ...(isWhole ? [...parameterErrors(task, rendering), ...unused(subject, [rendering, ...branches])] : []),
    ...branches.flatMap(lostScopes),
  ];
  return [...new Map(found.map((one) => [`${one.file}:${one.span.start}:${one.code}`, one])).values()];
}

function unused({ pipeline, task }: PreviewSubject, renderings: TaskRendering[]): Diagnostic[] {
  const { items = [], isNamed, isInherited } = task.parameters ?? {};
  const used = new Set(renderings.flatMap(({ parameters }) => parameters?.all.map(({ name }) => name) ?? []));
  // pyodbc's spare values are an error.
  if (isInherited || (used.size && renderings[0]?.parameters?.style === 'pyodbc')) return [];
  const texts = pipeline.loadedWith(ownScriptOf(task)).map((path) => pipeline.template(path)?.text ?? '');
  return items
    .filter(({ name }) => !used.has(name) && !texts.some((text) => text.includes(`%(${name})`)))
    .map(({ name, declaration }) => {
      const message = isNamed
        ? `The SQL of ${task.id} has no %(${name})s.`
        : `The SQL of ${task.id} has no placeholder for value ${name} of this list.`;
      return diagnostic('unused-parameter', declaration, message);
    });
}

/** A bound batch is a scope of its own, so what it does to the session is undone before the next. */
function lostScopes({ sql, pieces, parameters }: TaskRendering): Diagnostic[] {
  if (parameters?.style !== 'pyodbc') return [];
  const code = codeOnly(sql);
  return byBatch(sql, parameters.all).flatMap(({ start, text }) => {
    const end = start + text.length;
    const [own, later] = [code.slice(start, end), code.slice(end).replace(/^\s*go\b.*/gim, '')];
    const isLost = ({ 0: name, index }: RegExpExecArray): boolean => {
      const mention = new RegExp(`(\\w+)?\\W*?${name}(?!\\w)`, 'i');
      const isFirst = code.search(new RegExp(`${name}(?!\\w)`, 'i')) >= start;
      const isMade = !/\b(?:insert|merge)\s+into\s+$/i.test(own.slice(Math.max(0, index - 40), index));
      return isFirst && isMade && /^(from|join|update|insert)$/i.test(mention.exec(later)?.[1] ?? '');
    };
    const lost = [...(later.trim() ? own.matchAll(USE) : []), ...[...own.matchAll(MAKES_TEMPORARY)].filter(isLost)];
    return lost.flatMap(({ 0: written, index }) => {
      const span = { start: start + index, end: start + index + written.trimEnd().length };
      const at = pieceAt(pieces, span.start)?.verbatim && sourceSpanOf(pieces, span);
      const what = written.startsWith('#') ? `${written} is gone` : 'this USE is undone';
      const message = `A batch with a ? runs as a prepared statement, so ${what} at its end. Move this to a batch that has no ?.`;
      return at ? [diagnostic('bound-scope', at, message)] : [];
    });
  });
}
