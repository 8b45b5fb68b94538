import type { DeclaredConnection } from '../pipeline/model';

/** Everything needed to log in. It holds a password, so it is never logged, stored or sent to a webview. */
export interface Connection extends Omit<DeclaredConnection, 'passwordVariable'> {
  /** Absent when there is an `instance`. */
  port?: number;
  /** A named instance, whose port SQL Server Browser gives. */
  instance?: string;
  /** Absent for a SQL login. */
  authentication?: Exclude<DeclaredConnection['authentication'], 'sql'>;
  /** A SQL login, `DOMAIN\user` or a client id. It may be empty for the default credential. */
  user: string;
  /** The only secret: a password or a client secret. Empty for the default credential. */
  password: string;
  encrypt: boolean;
  trustServerCertificate: boolean;
  /** Where it came from, in words, such as "environment dev in sqldag.yml". */
  source: string;
}

export function usesEntra({ authentication }: Pick<DeclaredConnection, 'authentication'>): boolean {
  return authentication === 'entra-default' || authentication === 'entra-service-principal';
}

/** What the user calls the connection's `password`. */
export function secretName({ authentication }: Pick<DeclaredConnection, 'authentication'>): string {
  return authentication === 'entra-service-principal' ? 'client secret' : 'password';
}
