import * as vscode from 'vscode';
import { parseAddress } from '../../../server/src/run/address';
import { describeServer, fromDeclared } from '../../../server/src/run/connections';
import type { Connection, ConnectionFailure } from '../../../server/src/run/events';
import { type Field, fillIn } from './form';
import { ENTERED_SOURCE, type Found, withCertificateConsent } from './lookup';
import type { ConnectionStore, Slot } from './store';

export interface Services {
  store: ConnectionStore;
  /** Logs in and out again. Gives nothing if that worked. */
  test(connection: Connection, signal: AbortSignal): Promise<ConnectionFailure | undefined>;
}

type FieldName = 'server' | 'database' | 'user' | 'password';

const BUSY_PROMPT = 'Testing the connection…';
const KEPT_SECRET = "It is kept in VS Code's secret storage.";

/** Asks for a whole connection, starting from `previous`, and keeps it once it works. */
export async function enterConnection(
  services: Services,
  slot: Slot,
  previous?: Connection,
  startAt?: FieldName,
): Promise<boolean> {
  return fillIn<FieldName>({
    title: titleOf(slot),
    fields: FIELDS,
    answers: {
      server: previous ? addressOf(previous) : '',
      database: previous?.database ?? '',
      user: previous?.user ?? '',
      password: previous?.password ?? '',
    },
    startAt,
    busyPrompt: BUSY_PROMPT,
    async submit({ server, database, user, password }, signal) {
      const address = parseAddress(server);
      if ('error' in address) return { field: 'server', text: address.error };
      const result = fromDeclared(
        { ...address, database: database.trim(), user: user.trim() },
        password,
        ENTERED_SOURCE,
      );
      if ('error' in result) return { field: 'user', text: result.error };
      const failure = await tryConnection(services, result.connection, signal);
      if (failure) return { field: fieldAtFault(failure), text: causeOf(failure) };
      await services.store.savePassword(result.connection);
      await services.store.saveEntered(slot, result.connection);
    },
  });
}

/** Asks for just the password of a known connection, and keeps it once it works. */
export async function enterPassword(services: Services, slot: Slot, { connection, variable }: Found): Promise<boolean> {
  const why = variable && !process.env[variable] ? `${variable} is not set. ` : '';
  const prompt = `${why}Enter the password of ${connection.user} on ${describeServer(connection)}. ${KEPT_SECRET}`;
  return fillIn({
    title: titleOf(slot),
    fields: [{ name: 'password', label: 'Password', prompt, secret: true, check: required('password') }],
    answers: { password: '' },
    busyPrompt: BUSY_PROMPT,
    async submit({ password }, signal) {
      const failure = await tryConnection(services, { ...connection, password }, signal);
      if (failure) {
        // No password mends the rest, so the user needs to know where the server is named.
        const isElsewhere = failure.cause === 'unreachable' || failure.cause === 'other';
        return { field: 'password', text: isElsewhere ? failure.text : causeOf(failure) };
      }
      await services.store.savePassword({ ...connection, password });
      if (variable) await services.store.variableConsent(variable, connection).withdraw();
    },
  });
}

/** A manifest may name any variable and any host, so the user sees each pairing before a value leaves the machine. */
export async function allowVariable(services: Services, slot: Slot, found: Found): Promise<boolean> {
  const { connection, variable = '' } = found;
  const [send, enter] = [`Use ${variable}`, 'Enter a Password'];
  const answer = await vscode.window.showWarningMessage(
    `Send the environment variable ${variable} to ${addressOf(connection)}?`,
    {
      modal: true,
      detail: `The connection ${slot.connId} of ${connection.source} uses it as the password of ${connection.user}. You are asked once for each variable and server.`,
    },
    send,
    enter,
  );
  if (answer === enter) return enterPassword(services, slot, found);
  if (answer === send) await services.store.variableConsent(variable, connection).give();
  return answer === send;
}

/** Tests a connection, offering to trust a certificate that can't be verified. */
export async function tryConnection(
  { store, test }: Services,
  connection: Connection,
  signal: AbortSignal,
): Promise<ConnectionFailure | undefined> {
  const failure = await test(withCertificateConsent(connection, store), signal);
  if (failure?.cause !== 'certificate' || signal.aborted) return failure;
  const trusted = await vscode.window.showWarningMessage(
    `Trust the certificate of ${addressOf(connection)}?`,
    {
      modal: true,
      detail: `${causeOf(failure)}\n\nIf you trust it, traffic to this host and port stays encrypted, but the server's identity is no longer checked.`,
    },
    'Trust Certificate',
  );
  if (!trusted) return failure;
  await store.certificateConsent(connection).give();
  return test(withCertificateConsent(connection, store), signal);
}

export function titleOf({ connId, environment }: Slot): string {
  return `Connection ${connId}${environment === undefined ? '' : ` in ${environment}`}`;
}

export function addressOf({ host, port }: Connection): string {
  return describeServer({ host, port });
}

const FIELDS: Field<FieldName>[] = [
  {
    name: 'server',
    label: 'Server',
    prompt: 'The SQL Server to run on, as host, host:port or host,port.',
    placeholder: 'localhost,1433',
    check(answer) {
      const address = parseAddress(answer);
      return 'error' in address ? address.error : undefined;
    },
  },
  { name: 'database', label: 'Database', prompt: "The database. Leave it empty for the login's default." },
  { name: 'user', label: 'User', prompt: 'The SQL login.', check: (answer) => required('login')(answer.trim()) },
  {
    name: 'password',
    label: 'Password',
    prompt: `The password. ${KEPT_SECRET}`,
    secret: true,
    check: required('password'),
  },
];

function required(what: string) {
  return (answer: string) => (answer ? undefined : `Enter the ${what}.`);
}

/** Without the advice that is meant for a run's log: here the user is looking at the connection. */
function causeOf({ text }: ConnectionFailure): string {
  return text.replace(/ (If you know this server|The connection is from )[\s\S]*/, '');
}

function fieldAtFault({ cause, text }: ConnectionFailure): FieldName {
  if (/\bdatabase ["']/i.test(text)) return 'database';
  return cause === 'login' ? 'password' : 'server';
}
