// Where a connection's details come from. Nothing here loads the driver, and no error repeats a password.
import { type DeclaredConnection, type Environment, MANIFEST } from '../pipeline/model';
import type { Connection } from './events';

export type ConnectionResult = { connection: Connection } | { error: string };

type Variables = Record<string, string | undefined>;

const DEFAULT_PORT = 1433;

/** The command's connection for a `conn_id`: the environment's, else Airflow's variable. */
export function findConnection(connId: string, environment: Environment | undefined, env: Variables): ConnectionResult {
  const declared = environment && Object.hasOwn(environment.connections, connId) && environment.connections[connId];
  if (declared) {
    const password = (declared.passwordVariable && env[declared.passwordVariable]) || undefined;
    return fromDeclared(declared, password, `environment ${environment.name} in ${MANIFEST}`);
  }
  const place = environment ? `the environment ${environment.name}` : 'an environment';
  const example = `${airflowVariableName(connId)}=mssql://user:password@host:1433/database`;
  const error = `There is no connection '${connId}'. Add it to ${place} in ${MANIFEST}, or set ${example}`;
  return fromAirflowVariable(connId, env) ?? { error };
}

/** Completes a connection of the manifest or the editor. `source` says which, as in "environment dev in sqldag.yml". */
export function fromDeclared(
  declared: DeclaredConnection,
  password: string | undefined,
  source: string,
): ConnectionResult {
  const refuse = (why: string) => ({ error: `The connection from ${source} ${why}` });
  const { database, user, passwordVariable, encrypt = true, trustServerCertificate = false } = declared;
  // SQL Server's own tools write an address as tcp:host,port.
  const [, host = '', portOfHost] = /^(?:tcp:)?(.*?)(?:,\s*(\d+))?$/is.exec(declared.host.trim()) ?? [];
  const port = portOfHost === undefined ? (declared.port ?? DEFAULT_PORT) : Number(portOfHost);
  if (!host) return refuse('has no host.');
  if (host.includes('\\')) {
    return refuse("names an instance, which is not supported yet. Give the host alone, and the instance's port.");
  }
  if (/^[^:]+:\d+$/.test(host)) return refuse('has a port in its host. Give the port by itself.');
  if (!Number.isInteger(port) || port < 1 || port > 65535) return refuse('needs a port from 1 to 65535.');
  if (declared.port !== undefined && declared.port !== port) return refuse('gives two different ports.');
  if (!user) return refuse('has no user. It needs a SQL login: Windows single sign-on is not supported.');
  if (user.includes('\\')) return refuse('has a Windows user. It needs a SQL login: NTLM is not supported yet.');
  if (password === undefined) {
    return refuse(passwordVariable ? `needs the environment variable ${passwordVariable}.` : 'has no password.');
  }
  return {
    connection: { host, port, ...(database && { database }), user, password, encrypt, trustServerCertificate, source },
  };
}

export function airflowVariableName(connId: string): string {
  return `AIRFLOW_CONN_${connId.toUpperCase()}`;
}

/** Reads AIRFLOW_CONN_<ID> in Airflow's URI or JSON form; undefined when it is not set. */
export function fromAirflowVariable(connId: string, env: Variables): ConnectionResult | undefined {
  const source = airflowVariableName(connId);
  const text = env[source]?.trim();
  if (!text) return undefined;
  try {
    const fields = text.startsWith('{') ? fieldsOfJson(text) : fieldsOfUri(text);
    return fromDeclared(declaredBy(fields), textField(fields, 'password'), source);
  } catch (error) {
    if (error instanceof Unusable) return { error: `The connection from ${source} ${error.message}` };
    throw error;
  }
}

/** Host, port and database, as a run names them. */
export function describeServer({ host, port, database }: Pick<Connection, 'host' | 'port' | 'database'>): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}${database ? `/${database}` : ''}`;
}

class Unusable extends Error {}

/** Named as in Airflow's JSON form. */
type Fields = Record<string, unknown>;

const JSON_KEYS = ['conn_type', 'description', 'host', 'port', 'schema', 'login', 'password', 'extra'];

function fieldsOfJson(text: string): Fields {
  const fields = mapping(text, 'is not valid JSON.');
  const unknown = Object.keys(fields).find((key) => !JSON_KEYS.includes(key));
  if (unknown !== undefined) throw new Unusable(`has the key '${unknown}'. The keys are ${JSON_KEYS.join(', ')}.`);
  return fields;
}

function fieldsOfUri(text: string): Fields {
  const malformed = new Unusable(
    'is not a URI like mssql://user:password@host:1433/database. Percent-encode any @ : / ? # or % in the password.',
  );
  if (!URL.canParse(text)) throw malformed;
  const url = new URL(text);
  // An unencoded password spills into the later parts, where it must not be quoted as a host or an option.
  if (!url.host || url.hash || url.pathname.includes('@') || (!url.password && url.search.includes('@'))) {
    throw malformed;
  }
  const decode = (part: string) => {
    try {
      return decodeURIComponent(part);
    } catch {
      throw malformed;
    }
  };
  const { __extra__, ...options } = Object.fromEntries(url.searchParams);
  return {
    conn_type: url.protocol.slice(0, -1),
    host: decode(url.hostname).replace(/^\[(.*)\]$/, '$1'),
    port: url.port,
    schema: decode(url.pathname.slice(1)),
    login: decode(url.username),
    password: decode(url.password) || undefined,
    extra: { ...mapping(__extra__ ?? {}, 'has an __extra__ that is not a JSON object.'), ...options },
  };
}

function declaredBy(fields: Fields): DeclaredConnection {
  const type = textField(fields, 'conn_type');
  if (type && type !== 'mssql') throw new Unusable("is not of the type 'mssql'.");
  const declared: DeclaredConnection = {
    host: textField(fields, 'host') ?? '',
    port: fields.port ? Number(fields.port) : undefined,
    database: textField(fields, 'schema'),
    user: textField(fields, 'login'),
  };
  for (const [name, value] of Object.entries(mapping(fields.extra || {}, 'has an extra that is not a JSON object.'))) {
    const key = (['encrypt', 'trustServerCertificate'] as const).find((it) => it.toLowerCase() === name.toLowerCase());
    if (!key) {
      throw new Unusable(`has the extra '${name}', which is not supported. Use encrypt and trustServerCertificate.`);
    }
    if (!/^(true|yes|1|false|no|0)$/i.test(String(value))) throw new Unusable(`needs true or false for '${name}'.`);
    declared[key] = /^(true|yes|1)$/i.test(String(value));
  }
  return declared;
}

function textField(fields: Fields, key: string): string | undefined {
  const value = fields[key] ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw new Unusable(`needs text for '${key}'.`);
}

/** An object, or JSON text that holds one. The parser's own message quotes the text, so it is left out. */
function mapping(value: unknown, complaint: string): Fields {
  let parsed: unknown;
  try {
    parsed = typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    throw new Unusable(complaint);
  }
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) throw new Unusable(complaint);
  return parsed as Fields;
}
