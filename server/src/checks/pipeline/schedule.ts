// Schedules and assets that a version of Airflow would refuse, or that would never do what they say.
import { type Diagnostic, type FileSpan, reporter } from '../../base';
import {
  type Asset,
  type AssetCondition,
  assetsIn,
  failsFast,
  type KeyPath,
  lacksStartDate,
  MANIFEST,
  readSchedule,
  templatesIn,
  timePathOf,
  whyNotCron,
  type YamlText,
} from '../../config';
import { outletsOf } from '../../graph';
import { type AirflowVersion, isAtLeast } from '../../jinja';
import { type Pipeline, settingAt } from '../../project';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'invalid-asset': { severity: 'error' },
  'triggers-itself': { severity: 'warning' },
});

export const schedule: Check = {
  codes,
  pipeline(pipeline) {
    const yaml = pipeline.yaml(MANIFEST);
    const inManifest = yaml
      ? [...checkTimes(pipeline, yaml), ...checkAwaited(pipeline, yaml), ...checkSearchPath(pipeline, yaml)]
      : [];
    return [...inManifest, ...checkTaskAssets(pipeline), ...checkFailFast(pipeline), ...checkNativeValues(pipeline)];
  },
};

function checkTimes({ settings }: Pipeline, yaml: YamlText): Diagnostic[] {
  const { schedule: { time, assets } = {}, airflow, startDate, endDate, maxActiveRuns } = settings;
  const timePath = timePathOf(yaml) ?? ['timetable'];
  const lacks = (minor: number, what: string) =>
    !isAtLeast(airflow, { major: 2, minor }) && `Airflow 2.${airflow.minor} has no ${what}. It came with 2.${minor}.`;
  const isNearEnd = (key: string, date = '') =>
    /^(0000|0001|9999)/.test(date) && `'${key}' is too near the ends of Python's calendar.`;
  const refusals: [KeyPath, string | false | undefined][] = [
    [timePath, time?.kind === 'cron' && whyNotCron(time.cron, airflow)],
    [timePath, time?.kind === 'interval' && time.isTrigger && lacks(11, "interval with 'timetable: trigger'")],
    [timePath, time && assets && lacks(9, 'schedule by both assets and a time')],
    [
      timePath,
      assets &&
        (time?.kind === 'once' || time?.kind === 'continuous') &&
        'Beside assets, a time must be a cron expression or an interval.',
    ],
    [
      ['max_active_runs'],
      time?.kind === 'continuous' && maxActiveRuns !== 1 && '@continuous allows one run at a time.',
    ],
    [['start_date'], isNearEnd('start_date', startDate)],
    [['end_date'], isNearEnd('end_date', endDate)],
  ];
  const found = refusals.flatMap(([path, why]) => (why ? [diagnostic('invalid-value', yaml.valueAt(path), why)] : []));
  const atKey = (why: string) =>
    diagnostic('invalid-value', yaml.keyAt([time?.kind === 'custom' ? 'timetable' : 'schedule']), why);

  const noAny = hasAny(assets) && lacks(9, "schedule by 'any' of several assets");
  if (noAny) found.push(atKey(noAny));
  if (lacksStartDate(settings, yaml)) {
    found.push(atKey("A schedule needs a 'start_date', such as 'start_date: 2025-01-01'."));
  }
  return found;
}

function hasAny(condition: AssetCondition | undefined): boolean {
  return !!condition && 'of' in condition && (condition.kind === 'any' || condition.of.some(hasAny));
}

function checkAwaited(pipeline: Pipeline, yaml: YamlText): Diagnostic[] {
  const { schedule: { assets } = {}, airflow, defaults } = pipeline.settings;
  if (!assets) return [];
  const found: Diagnostic[] = [];
  const note = (asset: Asset, path: KeyPath) => found.push(...checkAsset(asset, yaml.valueAt(path), airflow));
  readSchedule({ yaml, connId: defaults.connId, errors: [], found: note });

  const updaters = new Map<string | undefined, string>();
  for (const task of pipeline.tasks.values())
    for (const outlet of outletsOf(pipeline, task)) if (outlet.kind !== 'custom') updaters.set(textOf(outlet), task.id);
  const isMet = (condition: AssetCondition): boolean =>
    'of' in condition
      ? condition.of[condition.kind === 'all' ? 'every' : 'some'](isMet)
      : updaters.has(textOf(condition));
  const own = isMet(assets) && assetsIn(assets).find(isMet);
  if (own) {
    const name = (own.kind === 'uri' && own.table) || textOf(own);
    const message = `'${updaters.get(textOf(own))}' updates ${name}, which starts this DAG, so each run starts another.`;
    found.push(diagnostic('triggers-itself', yaml.keyAt(['schedule']), message));
  }
  return found;
}

function textOf(asset: Asset): string | undefined {
  return asset.kind === 'uri' ? asset.uri : asset.kind === 'name' ? asset.name : undefined;
}

function checkTaskAssets({ tasks, settings }: Pipeline): Diagnostic[] {
  const all = new Set([...tasks.values()].flatMap(({ assets }) => assets ?? []));
  return [...all]
    .flatMap(({ inlets, outlets }) => [...inlets, ...outlets])
    .flatMap(({ asset, at }) => checkAsset(asset, at, settings.airflow));
}

function checkAsset(asset: Asset, at: FileSpan, airflow: AirflowVersion): Diagnostic[] {
  const uri = textOf(asset);
  const why = uri && whyNotAsset(uri, (asset.kind === 'uri' && asset.name) || uri, airflow.major > 2);
  return why ? [diagnostic('invalid-asset', at, why)] : [];
}

function whyNotAsset(uri: string, name: string, isAirflow3: boolean): string | undefined {
  const longest = isAirflow3 ? 1500 : 3000;
  if (uri.length > longest || name.length > longest) return `Airflow allows ${longest} characters in an asset.`;
  if (/^airflow:/i.test(uri)) return "Airflow keeps the scheme 'airflow' for itself.";
  if (/^[\w+.-]+:\/\/[^/?#:]*:[^/?#]+@/.test(uri))
    return "Remove the password. Airflow shows an asset's URI to everyone.";
  if (!isAirflow3)
    return /\P{ASCII}/u.test(uri) ? 'Airflow 2 allows only ASCII in a URI. Percent-encode the rest.' : undefined;
  if (name === 'self' || name === 'context') return `Airflow 3 keeps the name '${name}' for itself.`;
  if (
    /^mssql:/i.test(uri) &&
    !/^mssql:\/\/[^/?#:]+(:\d*)?(\/[^/?#]*){2,3}\/[^/?#]+\/*($|[?#])/i.test(uri.replace(/\[[\da-f:.]+\]/i, 'host'))
  ) {
    return "Airflow's mssql provider takes only mssql://host/database/schema/table. For a table that a pipeline announces, write { table: dw.Orders }.";
  }
  return undefined;
}

function checkSearchPath({ settings, tasks }: Pipeline, yaml: YamlText): Diagnostic[] {
  if (!settings.dagArgs.has('template_searchpath') || [...tasks.values()].some(({ operator }) => operator)) return [];
  const message = "SQL tasks don't look there. Write the key 'search_path' instead, outside 'dag_args'.";
  return [diagnostic('invalid-value', yaml.keyAt(['dag_args', 'template_searchpath']), message)];
}

/** Airflow's own SQL operator would bind a number or a list there. */
function checkNativeValues({ settings, tasks }: Pipeline): Diagnostic[] {
  if (settings.dagArgs.get('render_template_as_native_obj') !== true) return [];
  const message =
    'This gives text, though the DAG has render_template_as_native_obj. Cast it in the SQL if its type matters.';
  return [...tasks.values()]
    .flatMap(({ parameters }) => templatesIn(parameters))
    .filter(({ text }) => /\{[{%]/.test(text))
    .map(({ at }) => diagnostic('ignored-setting', at, message));
}

function checkFailFast(pipeline: Pipeline): Diagnostic[] {
  if (!failsFast(pipeline.settings.dagArgs)) return [];
  return [...pipeline.tasks.values()].flatMap((task) => {
    const rule = task.settings.triggerRule;
    if (rule === 'all_success' || rule === 'all_done_setup_success') return [];
    const message = `A DAG that stops at its first failure can't have the trigger rule ${rule}. Airflow refuses it.`;
    return [diagnostic('invalid-value', settingAt(pipeline, task, 'trigger_rule'), message)];
  });
}
