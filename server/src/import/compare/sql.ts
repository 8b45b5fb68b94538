// Compares a task's SQL, for every run at once where that can be proved.
import { listed, memoized } from '../../base';
import { parseTemplate, render, textRepr } from '../../jinja';
import type { Task } from '../../project';
import { newRunContext, templateContext } from '../../render';
import { codeOnly, splitBatches } from '../../tsql';
import type { WrittenSql, WrittenTask } from '../written';
import { diffOf } from './diff';
import type { Report } from './report';
import type { Sides } from './sides';
import { type Form, formOf, hasReference, type Sources, templateText, withoutLayout } from './template';
import { shown } from './values';
import { whyUnknown } from './verdict';

/** No two of their fields are alike, so that a swapped day and month shows. */
const SAMPLE_TIMES = ['2025-03-14T15:26:37Z', '2024-12-31T23:58:59Z'].map((text) => new Date(text));
/** What stands between the items of a list. The comments keep a tag that strips white space from reaching it. */
const NEXT_SCRIPT = '{# #}\nGO\n{# #}';

export function compareSql(sides: Sides, task: Task, written: WrittenTask, sql: WrittenSql, report: Report): void {
  const isPlain = !written.templateFields.includes('sql');
  const scripts = scriptsOf(sides, sql, report);
  if (!scripts) return;
  // A check's own statements are compared as its keys.
  const ours = sides.shipped(task.model ? task.scriptPath : task.templatePath) ?? '';
  const theirs = scripts.join(isPlain ? '\nGO\n' : NEXT_SCRIPT);
  const [a, b] = [formOf(ours, sides.ours, { isSql: true }), formOf(theirs, sides.theirs, { isSql: true, isPlain })];
  if (b.missing.length) {
    reportMissing(sides, b.missing.map(textRepr), report);
    return;
  }
  if (a.hasComputedName || b.hasComputedName)
    report.cannotCompare('sql', 'It loads a file by a computed name, and such files are not in the export.');
  compareBatches(b, sql, report);
  const files = [...b.loaded, ...sql.scripts.flatMap((script) => ('file' in script ? [script.file] : []))];
  if (files.some((name) => sides.fileNamed(name)?.masked)) {
    if (matchesMasked(a.key, b.key))
      report.cannotCompare(
        'sql',
        'The export withholds what looks like a password in it. Its other lines are the same.',
      );
    else report.differs('sql', 'not shown, since it may have a password', 'not shown');
    return;
  }
  if (a.key === b.key && (ours === theirs || !/\{%/.test(ours + theirs))) return;

  const samples = isPlain || hasReference(theirs) ? [] : renderings(sides, task, ours, theirs);
  const differing = samples.find(([one, other]) => one !== other);
  if (differing) report.differs('sql', 'rendered', 'rendered', diffOf(...differing));
  else if (a.key === b.key) return;
  else if (samples.length && a.branches === b.branches)
    report.cannotCompare(
      'sql',
      'The templates are written differently. Sample runs give the same SQL, but others may not.',
    );
  else report.differs('sql', 'template', 'template', diffOf(a.shown, b.shown));
}

/** Undefined once `report` has been told why there are none. */
function scriptsOf(sides: Sides, { scripts }: WrittenSql, report: Report): string[] | undefined {
  const texts: string[] = [];
  for (const script of scripts) {
    const value = 'file' in script ? script.file : script.text;
    const text = 'file' in script ? sides.fileNamed(value)?.text.replace(/^\ufeff/, '') : templateText(value);
    const why = 'text' in script || text === undefined ? whyUnknown(value) : undefined;
    if (why) return void report.cannotCompare('sql', `In the DAG it ${why}.`);
    if (text !== undefined) texts.push(text);
    else if ('file' in script) return void reportMissing(sides, [shown(value)], report);
    else return void report.cannotCompare('sql', `In the DAG it is ${shown(value)}, and no text until the task runs.`);
  }
  return texts;
}

function reportMissing({ dag }: Sides, names: string[], report: Report): void {
  const absent = dag.searchPath.filter(({ path }) => path === undefined).map(({ written }) => shown(written));
  if (!absent.length) report.differs('sql', 'found', `${listed(names)}, which Airflow can't find or read`);
  else {
    const why = `Where the DAG was loaded there is no folder ${listed(absent)}, so Airflow can't find ${listed(names)}.`;
    report.cannotCompare('sql', `${why} Export it where Airflow runs.`);
  }
}

function compareBatches(theirs: Form, { scripts, args }: WrittenSql, report: Report): void {
  // A last GO makes no batch by itself.
  if (splitBatches(`${theirs.shown}\n;`).length > Math.max(1, scripts.length))
    report.differs('GO', 'ends a batch', "is sent to the server, since Airflow's operator doesn't know it");
  if (args.split_statements && /;\s*(?!GO\b)[^\s;]/i.test(codeOnly(theirs.shown)))
    report.cannotCompare('split_statements', 'The DAG sends each statement alone, and the pipeline each batch.');
}

function matchesMasked(ours: string, masked: string): boolean {
  const [lines, theirs] = [ours.split('\n'), masked.split('\n')];
  const matches = (line: string, at: number): boolean => {
    const pieces = theirs[at]?.split('***') ?? [];
    return pieces.length > 1
      ? line.startsWith(pieces[0] ?? '') && line.endsWith(pieces.at(-1) ?? '')
      : line === theirs[at];
  };
  return lines.length === theirs.length && lines.every(matches);
}

/** Pairs of what both render in the same run. None if either needs more than a run's dates and the params' defaults. */
function renderings({ pipeline, ours, theirs }: Sides, task: Task, ...texts: [string, string]): [string, string][] {
  const pairs = SAMPLE_TIMES.map((time) => {
    // An environment's variables may be secrets.
    const context = { ...templateContext(pipeline, task, newRunContext(pipeline, time)), variables: new Map() };
    const [a, b] = [ours, theirs].map((sources, side) => render('', context, hostOf(texts[side] ?? '', sources)));
    return (
      a &&
      b &&
      !a.problems.length &&
      !b.problems.length &&
      ([withoutLayout(a.sql), withoutLayout(b.sql)] as [string, string])
    );
  });
  return pairs.every((pair) => pair !== false) ? pairs.filter((pair) => !!pair) : [];
}

function hostOf(own: string, sources: Sources) {
  const template = memoized((name: string) => {
    const text = name ? sources.file(name) : own;
    return text === undefined ? undefined : parseTemplate(text.replace(/^\ufeff/, ''), { aliases: false });
  });
  return { template, resolveTask: (name: string) => name, namesTasks: false };
}
