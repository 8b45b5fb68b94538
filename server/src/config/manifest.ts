import type { Diagnostic } from '../base';
import { readDagArgs } from './dag-args';
import { taskSettings } from './layers';
import { readMacros } from './macros';
import { inZone, parseStatedTime } from './schedule/dates';
import { readSchedule } from './schedule/read';
import type { ConnectionKeys, ManifestKeys, Schemas } from './schema/keys';
import { type DagSettings, MANIFEST } from './settings';
import { parseYaml } from './yaml/text';
import { type Validated, validate } from './yaml/validate';

export type Manifest = Validated<ManifestKeys>;

/** A connection as the manifest has it. `passwordVariable` is the NAME of `password: "${NAME}"`. */
export type DeclaredConnection = Omit<ConnectionKeys, 'password'> & { passwordVariable?: string };

export interface Environment {
  name: string;
  protected: boolean;
  /** A local run may use the stand-ins of macros and filters. */
  standIns?: boolean;
  connections: Record<string, DeclaredConnection>;
  variables: Record<string, string>;
}

export function readManifest(text: string, schema: Schemas['manifest']): Manifest {
  return validate(parseYaml(MANIFEST, text), schema);
}

export function dagSettings({ keys, yaml }: Manifest, diagnostics: Diagnostic[]): DagSettings {
  const [major = 3, minor = 1] = keys.airflow?.split('.').map(Number) ?? [];
  const defaults = taskSettings(keys.defaults ?? {});
  const schedule = readSchedule({ yaml, connId: defaults.connId, errors: diagnostics });
  // As in Airflow, the zone is that of the start date.
  const timezone = keys.timezone ?? parseStatedTime(keys.start_date ?? '')?.offset?.replace(/^.00:00/, 'UTC') ?? 'UTC';
  return {
    description: keys.description,
    schedule,
    startDate: keys.start_date && inZone(keys.start_date, timezone),
    endDate: keys.end_date && inZone(keys.end_date, timezone),
    timezone,
    catchup: keys.catchup ?? false,
    maxActiveRuns: keys.max_active_runs ?? (schedule?.time?.kind === 'continuous' ? 1 : undefined),
    tags: keys.tags ?? [],
    dagArgs: readDagArgs(yaml, { major, minor }, diagnostics),
    airflow: { major, minor },
    output: outputOf(keys),
    form: keys.form ?? 'dag',
    inline: keys.inline ?? false,
    templates: keys.templates?.replaceAll('\\', '/'),
    discover: keys.discover ?? true,
    openLineage: keys.openlineage,
    dataEdges: keys.data_edges ?? true,
    distinct: { connections: [], databases: [], tables: [], ...keys.distinct },
    macros: readMacros({ keys, yaml }, 'macros', { major, minor }, diagnostics),
    filters: readMacros({ keys, yaml }, 'filters', { major, minor }, diagnostics),
    defaults,
  };
}

export function outputOf({ output = 'dags' }: ManifestKeys): string {
  return output.replaceAll('\\', '/');
}

export function environments({ keys, yaml }: Manifest): Environment[] {
  // The written order decides the default, and an object would move a name such as 2024 to the front.
  const written = yaml.dataAt(['environments']);
  return [...(written instanceof Map ? written.keys() : [])].map((name) => {
    const { connections = {}, variables = {}, protected: isProtected = false } = keys.environments?.[name] ?? {};
    const declared = Object.entries(connections).map(([id, { password, ...rest }]) => [
      id,
      { ...rest, passwordVariable: password?.slice(2, -1) },
    ]);
    const standIns = keys.environments?.[name]?.stand_ins;
    return { name, protected: isProtected, standIns, variables, connections: Object.fromEntries(declared) };
  });
}
