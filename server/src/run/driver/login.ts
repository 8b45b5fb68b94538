import { isIP } from 'node:net';
import mssql from 'mssql';
import type { Connection as Wire } from 'tedious';
import { connectInSequence } from 'tedious/lib/connector.js';
import { describeServer } from '../connections';
import type { Connection, ConnectionFailure } from '../events';

// tedious gives TLS an IP address as the server's name, and Node's warning about that is nothing a user can act on.
process.noDeprecation ||= true;

const LOGIN_SECONDS = 15;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;

/** Logs in once, and hands over the driver's own connection. */
export async function logIn(
  connection: Connection,
  signal: AbortSignal,
): Promise<{ wire: Wire } | { failure: ConnectionFailure }> {
  const { host, port, database, user, password, encrypt, trustServerCertificate } = connection;
  const refusals: Refusal[] = [];
  let wire: Wire | undefined;
  const giveUp = () => wire?.socket?.destroy(new Error('cancelled'));
  const connector = (...[address, lookup, timeout]: Parameters<typeof connectInSequence>) =>
    connectInSequence(address, lookup, AbortSignal.any([timeout, signal]));
  const pool = new mssql.ConnectionPool({
    server: host,
    port,
    database,
    user,
    password,
    connectionTimeout: LOGIN_SECONDS * 1000,
    requestTimeout: 0,
    options: {
      appName: 'SQL DAG',
      encrypt,
      trustServerCertificate,
      connector: connector as () => ReturnType<typeof connector>,
      // Newer Nodes refuse an address here outright. The name of a trusted certificate is not checked.
      ...(trustServerCertificate && isIP(host) && { serverName: 'sqlserver' }),
    },
    beforeConnect(created) {
      wire = created as unknown as Wire;
      // The driver's error has no number, and only the last of the server's messages.
      wire.on('errorMessage', noteRefusal);
      if (encrypt && !LOOPBACK.test(host)) insistOnEncryption(wire);
    },
  });
  function noteRefusal(refusal: Refusal) {
    refusals.push(refusal);
  }
  // Whatever goes wrong also fails the login or the batch in hand.
  pool.on('error', () => {});
  signal.addEventListener('abort', giveUp);
  try {
    // The pool itself would log in twice, run a probe before each batch, and swap an idle or lost session unseen.
    const opened = await (pool as unknown as { _poolCreate(): Promise<Wire> })._poolCreate();
    return { wire: opened.off('errorMessage', noteRefusal) };
  } catch (error) {
    return { failure: explain(error as DriverError, refusals, connection) };
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
}

interface Refusal {
  number: number;
  message: string;
}

interface DriverError extends Error {
  code?: string;
  originalError?: Error;
}

/** Left alone, tedious sends the password in the clear to a server that says it can't encrypt. */
function insistOnEncryption(wire: Wire): void {
  const sendLogin = wire.sendLogin7Packet.bind(wire);
  wire.sendLogin7Packet = () => {
    if (wire.messageIo.tlsNegotiationComplete) return sendLogin();
    throw new Error('it does not offer encryption. To send the password unencrypted, set encrypt to false.');
  };
}

/** SQL Server's number for a database that can't be opened, and Babelfish's. */
const NO_DATABASE = [4060, 911];

function explain(error: DriverError, refusals: Refusal[], connection: Connection): ConnectionFailure {
  const { host, port, database, user, source } = connection;
  const server = describeServer({ host, port });
  const failure = (cause: ConnectionFailure['cause'], text: string) => ({
    cause,
    text: `${text} The connection is from ${source}.`,
  });
  if (refusals.some(({ number }) => NO_DATABASE.includes(number))) {
    return failure('other', `The database '${database}' does not exist on ${server}, or '${user}' may not open it.`);
  }
  if (refusals[0]) {
    const said = `${server} refused the login: ${sentence(refusals[0].message)}`;
    return refusals[0].number === 18456
      ? failure('login', `${said} Check the user and password.`)
      : failure('other', said);
  }
  if (error.code === 'ETIMEOUT') {
    return failure(
      'unreachable',
      `${server} did not answer in ${LOGIN_SECONDS} seconds. Check the host, port and firewall.`,
    );
  }
  const { code = '', message } = rootCause(error.originalError ?? error);
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const remedy = 'If you know this server, set trustServerCertificate to true.';
    return failure('certificate', `The certificate of ${server} is not trusted: ${sentence(message)} ${remedy}`);
  }
  if (code === 'ECONNREFUSED') {
    return failure('unreachable', `Nothing is listening at ${server}. Check that the server is running, and its port.`);
  }
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return failure('unreachable', `The host '${host}' was not found.`);
  return failure(
    error.code === 'ESOCKET' ? 'unreachable' : 'other',
    `Can't connect to ${server}: ${sentence(message)}`,
  );
}

/** A host with several addresses fails with one error for each; the refusal of any says the most. */
function rootCause(error: DriverError): DriverError {
  if (error instanceof AggregateError && error.errors.length > 0) {
    return rootCause(error.errors.find(({ code }) => code === 'ECONNREFUSED') ?? error.errors[0]);
  }
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}

function sentence(text: string): string {
  return text.replace(/\.?\s*$/, '.');
}
