// Which PostgreSQL server to read, from a URL and the PG* variables. No message repeats the URL: it may hold a password.

const EXAMPLE = 'postgresql://user@host:5432/database';
/** The driver reads the other variables by itself, but gives these another meaning than psql does, or none. */
const TLS_VARIABLES = { sslmode: 'PGSSLMODE', sslrootcert: 'PGSSLROOTCERT', sslcert: 'PGSSLCERT', sslkey: 'PGSSLKEY' };
const DEFAULT_TIMEOUT_SECONDS = 15;

export interface PostgresAddress {
  connectionString: string;
  connectionTimeoutMillis: number;
}

export function addressOf(url: string | undefined, env: NodeJS.ProcessEnv): PostgresAddress | { problem: string } {
  const [, authority, database = '', query = ''] =
    /^postgres(?:ql)?(?:\+\w+)?:\/\/([^/?]*)([^?]*)(.*)$/is.exec(url ?? 'postgresql://') ?? [];
  if (authority === undefined) return { problem: `The URL must look like ${EXAMPLE}.` };
  const host = authority.slice(authority.lastIndexOf('@') + 1);
  // Read as they stand, these would make a host or a database of a part of the password.
  if (url?.includes('#') || `${database}${query}`.includes('@') || !URL.canParse(`postgresql://${host}`)) {
    return {
      problem: `The URL must look like ${EXAMPLE}. Percent-encode any # / ? or @ in its parts, or give the password in PGPASSWORD.`,
    };
  }
  const params = new URLSearchParams(query);
  if (!host && !params.get('host') && !env.PGHOST) {
    return {
      problem: `Name the PostgreSQL server: give a URL such as ${EXAMPLE}, or set PGHOST, PGDATABASE and PGUSER. The password can go in PGPASSWORD.`,
    };
  }
  for (const [param, variable] of Object.entries(TLS_VARIABLES)) {
    const value = params.get(param) ?? env[variable];
    if (value) params.set(param, value);
  }
  params.set('uselibpqcompat', 'true');
  const seconds = Number(params.get('connect_timeout') ?? env.PGCONNECT_TIMEOUT);
  // Given a space or a stray %, the driver would encode the whole URL a second time.
  const place = `${authority}${database || '/'}`.replace(/ |%(?![\da-f]{2})/gi, encodeURIComponent);
  return {
    connectionString: `postgresql://${place}?${params}`,
    connectionTimeoutMillis: (seconds >= 0 ? seconds : DEFAULT_TIMEOUT_SECONDS) * 1000,
  };
}
