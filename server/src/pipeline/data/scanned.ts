// Scans a task's SQL in every Jinja branch, and places what it finds in the user's files.
import {
  dataToJson,
  type FileSpan,
  type Rendering,
  renderBranches,
  sourceSpanOf,
  type Template,
  type TemplateHost,
} from '../../jinja';
import { scan } from '../../tsql';
import { type Effect, type Script, type Span, UNKNOWN } from '../../tsql/script';
import { templateContext } from '../context';
import type { Pipeline, RunContext, Task } from '../model';

export interface Remark extends FileSpan {
  /** The definition that holds it. */
  body?: Site;
  conditional: boolean;
}

export interface Site extends Remark {
  effect: Effect;
  /** The table of a trigger, or what a synonym stands for. */
  target?: Site;
}

export interface Scanned {
  sites: Site[];
  dynamic: Remark[];
  raises: (Remark & { avoidable: boolean })[];
  /** `isLookedAtLater`: it sets a variable or jumps, and an error is raised after it. */
  silentCatches: (Remark & { calls: Site[]; returnsCode: boolean; isLookedAtLater: boolean })[];
}

/** The graph depends on the files alone. */
const NO_RUN: RunContext = {
  runId: '',
  logicalDate: '2000-01-01T00:00:00+00:00',
  params: {},
  variables: {},
  xcoms: {},
};

/** By the task's own template, with every answer that the pipeline gave while it was rendered. */
const kept = new WeakMap<Template, Map<string, { values: string; asked: Question[]; scanned: Scanned }>>();
type Question = [ask: (host: Pipeline) => unknown, answer: unknown];

export function scanTask(pipeline: Pipeline, task: Task): Scanned {
  // What a check adds reads tables too. What a model adds is known without a scan.
  const path = task.check ? task.scriptPath : task.templatePath;
  const template = pipeline.template(path);
  if (!template) return { sites: [], dynamic: [], raises: [], silentCatches: [] };
  const context = templateContext(pipeline, task, NO_RUN);
  const values = dataToJson([context.params, context.dagId, context.owner, JSON.stringify(context.airflow)]);
  const byTask = kept.get(template) ?? new Map();
  const known = kept.set(template, byTask).get(template)?.get(task.id);
  if (known?.values === values && known.asked.every(([ask, answer]) => ask(pipeline) === answer)) return known.scanned;

  const asked: Question[] = [];
  const noted = <Answer>(ask: (host: Pipeline) => Answer): Answer => {
    const answer = ask(pipeline);
    asked.push([ask, answer]);
    return answer;
  };
  const host: TemplateHost = {
    template(path) {
      noted(referencesQuestion(path));
      return noted(templateQuestion(path));
    },
    resolveTask: pipeline.resolveTask,
    objectAt: pipeline.objectAt,
  };
  const scanned = merged(
    (isPlainByAccident(template) ? [asWritten(path, template)] : renderBranches(path, context, host)).map(
      ({ sql, pieces }) => ({
        script: scan(sql),
        place: (span: Span): FileSpan => sourceSpanOf(pieces, span) ?? task.declaration,
      }),
    ),
  );
  byTask.set(task.id, { values, asked, scanned });
  return scanned;
}

/** False for a name that holds a value of the run. */
export function isKnown({ effect }: Site): boolean {
  // Whichever database is dropped, it is reported.
  if (effect.kind === 'write' && effect.object === 'database') return true;
  return ![effect.database, ...effect.parts].some((part) => part?.includes(UNKNOWN));
}

// These two stand apart so that what is kept holds on to no earlier snapshot.
function templateQuestion(path: string): (host: Pipeline) => Template | undefined {
  return (host) => host.template(path);
}

function referencesQuestion(path: string): (host: Pipeline) => string {
  return (host) => JSON.stringify(host.taskReferences(path).map(({ object }) => object));
}

/** As with `LIKE '{%'`. Its error is reported elsewhere, and its tables should still count. */
function isPlainByAccident({ problems, text }: Template): boolean {
  return problems.length > 0 && !/[%}]\}/.test(text);
}

function asWritten(file: string, { text, headerEnd }: Template): Pick<Rendering, 'sql' | 'pieces'> {
  const [span, output] = [
    { start: headerEnd, end: text.length },
    { start: 0, end: text.length - headerEnd },
  ];
  return { sql: text.slice(headerEnd), pieces: [{ file, span, output, verbatim: true }] };
}

/** What only some branches have is conditional. */
function merged(variants: { script: Script; place(span: Span): FileSpan }[]): Scanned {
  const scanned: Scanned = { sites: [], dynamic: [], raises: [], silentCatches: [] };
  const known = new Map<string, { remark: Remark; variants: Set<Script> }>();
  for (const { script, place } of variants) {
    const sites = new Map<Effect | undefined, Site>();
    const add = <Extra>(
      list: (Remark & Extra)[],
      found: { span: Span; body?: Effect; conditional?: boolean },
      identity: string,
      extra: Extra,
    ): Remark & Extra => {
      const [at, body] = [place(found.span), sites.get(found.body)];
      const key = [identity, at.span.start, at.file, body?.effect.parts].join('\n');
      const fresh = { ...at, body, conditional: found.conditional ?? false, ...extra };
      const entry = known.get(key) ?? { remark: fresh, variants: new Set<Script>() };
      if (!known.has(key)) list.push(fresh);
      known.set(key, entry);
      entry.variants.add(script);
      return entry.remark as Remark & Extra;
    };
    for (const effect of script.effects) {
      const identity = [effect.kind, 'verb' in effect && effect.verb, effect.database, ...effect.parts].join();
      sites.set(effect, add(scanned.sites, effect, identity, { effect }));
    }
    for (const [effect, site] of sites) if (effect?.kind === 'create') site.target = sites.get(effect.target);
    for (const found of script.dynamic) add(scanned.dynamic, found, 'dynamic', {});
    for (const found of script.raises) add(scanned.raises, found, 'raise', { avoidable: found.avoidable });
    for (const found of script.silentCatches) {
      const raisesLater = script.raises.some(({ span, body }) => body === found.body && span.start > found.span.end);
      add(scanned.silentCatches, found, 'catch', {
        calls: found.calls.flatMap((call) => sites.get(call) ?? []),
        returnsCode: found.returnsCode,
        isLookedAtLater: found.tellsLaterCode && raisesLater,
      });
    }
  }
  for (const { remark, variants: seenIn } of known.values()) remark.conditional ||= seenIn.size < variants.length;
  return scanned;
}
