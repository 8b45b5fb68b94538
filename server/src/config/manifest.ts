import { type Diagnostic, diagnostic } from '../base';
import { taskSettings } from './layers';
import { readMacros } from './macros';
import { cronFields } from './schedule/cron';
import { localDateTime } from './schedule/dates';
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
  connections: Record<string, DeclaredConnection>;
  variables: Record<string, string>;
}

export function readManifest(text: string, schema: Schemas['manifest']): Manifest {
  return validate(parseYaml(MANIFEST, text), schema);
}

export function dagSettings({ keys, yaml }: Manifest, diagnostics: Diagnostic[]): DagSettings {
  if (keys.schedule && yaml.dataAt(['start_date']) == null) {
    const message = "A schedule needs a 'start_date', such as 'start_date: 2025-01-01'.";
    diagnostics.push(diagnostic('invalid-value', yaml.keyAt(['schedule']), message));
  }
  const [major = 3, minor = 1] = keys.airflow?.split('.').map(Number) ?? [];
  return {
    description: keys.description,
    schedule: keys.schedule && cronFields(keys.schedule),
    startDate: keys.start_date && localDateTime(keys.start_date),
    timezone: keys.timezone ?? 'UTC',
    catchup: keys.catchup ?? false,
    maxActiveRuns: keys.max_active_runs,
    tags: keys.tags ?? [],
    airflow: { major, minor },
    output: outputOf(keys),
    inline: keys.inline ?? false,
    templates: keys.templates?.replaceAll('\\', '/'),
    discover: keys.discover ?? true,
    dataEdges: keys.data_edges ?? true,
    distinct: { connections: [], databases: [], tables: [], ...keys.distinct },
    macros: readMacros({ keys, yaml }, 'macros', { major, minor }, diagnostics),
    filters: readMacros({ keys, yaml }, 'filters', { major, minor }, diagnostics),
    defaults: taskSettings(keys.defaults ?? {}),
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
    return { name, protected: isProtected, variables, connections: Object.fromEntries(declared) };
  });
}
