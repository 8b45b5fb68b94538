// What is sound in a pipeline, but would stop Airflow from importing its DAG, or mean something else there.

import { type Diagnostic, diagnostic } from '../../base';
import { isRequired, type KeyPath, MANIFEST } from '../../config';
import type { Data } from '../../jinja';
import type { Pipeline } from '../../project';
import type { Check } from '../check';

export const airflowLimits: Check = { pipeline: checkAirflowLimits };

const LONGEST_TAG = 100;
/** Python nests 20 blocks: these, the DAG's, and a loop over edges. */
const DEEPEST_GROUP = 18;
/** Those of the IANA database. Intl also takes abbreviations such as PST, and other dropped or made-up names. */
const ZONE_ABBREVIATIONS = new Set([
  'CET',
  'EET',
  'EST',
  'GMT',
  'HST',
  'MET',
  'MST',
  'PRC',
  'ROC',
  'ROK',
  'UCT',
  'UTC',
  'WET',
]);
const DROPPED_ZONES = /^(SystemV\/.*|US\/Pacific-New|Canada\/East-Saskatchewan)$/;
/** Airflow 2.7 reads time zones from a database of 2020. */
const ZONES_SINCE_2020 = new Map([
  ['Europe/Kyiv', 'Europe/Kiev'],
  ['Pacific/Kanton', 'Pacific/Enderbury'],
  ['America/Ciudad_Juarez', 'America/Denver'],
  ['America/Coyhaique', 'America/Punta_Arenas'],
]);

function checkAirflowLimits(pipeline: Pipeline): Diagnostic[] {
  return [
    ...checkManifest(pipeline),
    ...checkRequiredParams(pipeline),
    ...checkSchemas(pipeline),
    ...checkTasks(pipeline),
    ...checkGroups(pipeline),
  ];
}

function checkManifest(pipeline: Pipeline): Diagnostic[] {
  const yaml = pipeline.yaml(MANIFEST);
  const { tags, timezone } = pipeline.settings;
  const refuse = (path: KeyPath, why: string | false | undefined) =>
    yaml && why ? [diagnostic('invalid-value', yaml.valueAt(path), why)] : [];
  return [
    ...tags.flatMap((tag, index) =>
      refuse(['tags', index], [...tag].length > LONGEST_TAG && `Airflow allows ${LONGEST_TAG} characters in a tag.`),
    ),
    ...refuse(['timezone'], whyNotZone(timezone, isAirflow27(pipeline))),
  ];
}

function whyNotZone(zone: string, isOld: boolean): string | undefined {
  const isAbbreviation = /^[A-Z]{3}$/.test(zone) && !ZONE_ABBREVIATIONS.has(zone);
  // Intl ignores case, and only tells the right one for a zone's main name.
  const isMiscased = /\/(?!(UTC|UCT|GMT[-+\d]*|ACT|LHI|NSW)$)[A-Z_]+$|(^|\/)(Utc|Uct|Gmt)/.test(zone);
  if (isAbbreviation || isMiscased || DROPPED_ZONES.test(zone)) {
    return `Airflow has no time zone '${zone}'. Use an IANA name such as America/Los_Angeles.`;
  }
  const older = isOld && ZONES_SINCE_2020.get(zone);
  return older ? `Airflow 2.7 has no time zone '${zone}'. Use ${older}.` : undefined;
}

function checkRequiredParams(pipeline: Pipeline): Diagnostic[] {
  // With a schedule every version needs them, and loading the pipeline has said so.
  if (pipeline.settings.schedule || !isAirflow27(pipeline)) return [];
  return [...pipeline.params.values()]
    .filter(isRequired)
    .map(({ name, declaration }) =>
      diagnostic('invalid-param', declaration, `Give '${name}' a default: Airflow 2.7 needs one for every param.`),
    );
}

function checkSchemas({ params, tasks }: Pipeline): Diagnostic[] {
  const all = new Set([params, ...[...tasks.values()].map((task) => task.params)].flatMap((it) => [...it.values()]));
  return [...all].flatMap(({ name, keywords, declaration }) => {
    const why = whyNotSchema(keywords);
    return why ? [diagnostic('invalid-param', declaration, `Airflow can't load '${name}': ${why}.`)] : [];
  });
}

function whyNotSchema(keywords: Map<string, Data>): string | undefined {
  const types = [keywords.get('type') ?? []].flat();
  if (new Set(types).size < types.length) return 'it lists a type twice';
  const infinite = [...keywords].find(([, value]) => [value].flat().some(isInfinite));
  if (infinite) return `'${infinite[0]}' must be finite`;
  const foreign = notPython(String(keywords.get('pattern') ?? ''));
  if (foreign) return `Python's regular expressions have no ${foreign}`;
  const items = keywords.get('items');
  return items instanceof Map ? whyNotSchema(items) : undefined;
}

function isInfinite(value: Data): boolean {
  return typeof value === 'number' && !Number.isFinite(value);
}

/** The first part of a JavaScript regular expression that Python refuses. */
function notPython(pattern: string): string | undefined {
  const escapes = pattern.match(/\\./gs) ?? [];
  const unknown = escapes.find((it) => /[a-z]/i.test(it) && !/[abdfnrstuvwxABDNSUWZ]/.test(it));
  const bare = pattern.replace(/\\./gs, '_');
  const outsideSets = bare.replace(/\[[^\]]*\]/g, '_');
  const variableLookbehind = /\(\?<[=!][^)]*([*+?]|\{\d*,)/.test(outsideSets)
    ? 'lookbehind of varying length'
    : undefined;
  return unknown ?? /\[\^?\](?!.*\])/s.exec(bare)?.[0] ?? /\(\?<\w+>/.exec(outsideSets)?.[0] ?? variableLookbehind;
}

function checkTasks({ tasks, groups: all, settings }: Pipeline): Diagnostic[] {
  const namesAround = (id?: string): string[] => {
    const group = all.get(id ?? '');
    return group ? [...namesAround(group.parent), group.name] : [];
  };
  const { major, minor } = settings.airflow;
  const found: Diagnostic[] = [];
  for (const { id, name, group, declaration, settings: own } of tasks.values()) {
    if (own.triggerRule === 'all_done_min_one_success' && (major < 3 || minor < 1)) {
      const message = `'${id}' has the trigger rule ${own.triggerRule}, which Airflow ${major}.${minor} lacks.`;
      found.push(diagnostic('invalid-value', declaration, message));
    }
    if (group === undefined) continue;
    const groups = namesAround(group);
    const taken = [...groups.slice(1), name].find((part) => /^(up|down)stream_join_id$/.test(part));
    if (taken) {
      const message = `Airflow keeps the name '${taken}' for itself inside a group. Rename that part of '${id}'.`;
      found.push(diagnostic('duplicate-id', declaration, message));
    }
    if (groups.length > DEEPEST_GROUP) {
      const message = `'${name}' is ${groups.length} groups deep; a DAG file can hold ${DEEPEST_GROUP}. Set 'group: false' on some of its folders.`;
      found.push(diagnostic('id-too-long', declaration, message));
    }
  }
  return found;
}

/** Airflow 2 looks for a nested group's bare name among the full ids so far. A declared group is generated first. */
function checkGroups({ groups, tasks, settings }: Pipeline): Diagnostic[] {
  if (settings.airflow.major > 2) return [];
  const isInside = (group: string | undefined, outer: string): boolean =>
    group !== undefined && (group === outer || isInside(groups.get(group)?.parent, outer));
  return [...groups.values()]
    .filter(({ parent, name, folder }) =>
      folder === undefined ? isInside(parent, name) : parent && (groups.has(name) || tasks.has(name)),
    )
    .flatMap(({ id, name, folder }) => {
      const inside = [...tasks.values()].find((task) => isInside(task.group, id));
      const message = `Airflow 2 takes the group '${id}' for the top-level '${name}'. Rename ${folder ? `the folder ${folder}` : 'one'}.`;
      return inside ? [diagnostic('duplicate-id', inside.declaration, message)] : [];
    });
}

function isAirflow27({ settings: { airflow } }: Pipeline): boolean {
  return airflow.major === 2 && airflow.minor === 7;
}
