import * as vscode from 'vscode';
import { MANIFEST } from '../../../server/src/config';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import { type Connection, describeIdentity, describeServer, secretName } from '../../../server/src/sqlserver';
import { reveal } from '../pipelines';
import { type Found, lookUp } from './lookup';
import type { Slot } from './store';
import {
  addressOf,
  allowToken,
  allowVariable,
  enterConnection,
  enterPassword,
  type Services,
  secretLabel,
  titleOf,
  tryConnection,
} from './wizard';
import { withoutLinks } from './words';

interface Choice extends vscode.QuickPickItem {
  /** Gives what to tell the user, if anything. */
  act(): Promise<string | false | undefined>;
}

/** The command Set Up Connection: the wizard when there is nothing yet, else what can be changed about it. */
export async function setUpConnection(
  services: Services,
  pipeline: PipelineView,
  environment: string | undefined,
): Promise<void> {
  const connId = await pickConnId(pipeline);
  if (connId === undefined) return;
  const slot = { path: pipeline.path, environment, connId };
  const found = await lookUp(pipeline, slot, services.store, process.env);
  const enterAnew = async () => (await enterConnection(services, slot)) && savedWords(slot);
  if (!found) return tell(await enterAnew());

  const choices: Choice[] = 'error' in found ? [] : choicesFor(services, slot, found);
  if (found.origin === 'manifest') {
    choices.push({
      label: `$(go-to-file) Open ${MANIFEST}`,
      detail: `It declares ${connId} for ${environment}, which wins over a connection entered here. Change the server, database or user there.`,
      act: () => reveal(pipeline, { file: MANIFEST, line: 1, column: 1 }).then(() => undefined),
    });
  } else if (found.origin === 'airflow' || 'error' in found) {
    const detail = 'A connection entered here wins over the environment variable.';
    choices.unshift({ label: '$(add) Enter a Connection', detail, act: enterAnew });
  }
  const placeHolder =
    'error' in found
      ? found.error
      : `${describeIdentity(found.connection)} on ${describeServer(found.connection)} (from ${found.connection.source})`;
  const choice = await vscode.window.showQuickPick(choices, { title: titleOf(slot), placeHolder });
  tell(await choice?.act());
}

async function pickConnId(pipeline: PipelineView): Promise<string | undefined> {
  const connIds = [...new Set(pipeline.tasks.filter((task) => task.sendsSql).map((task) => task.connId))].sort();
  if (connIds.length === 0) tell(`${pipeline.dagId} has no task that sends SQL, so it needs no connection.`);
  if (connIds.length <= 1) return connIds[0];
  return vscode.window.showQuickPick(connIds, { title: 'Set Up Connection', placeHolder: 'Which conn_id?' });
}

function choicesFor(services: Services, slot: Slot, found: Found): Choice[] {
  const { store } = services;
  const { origin, connection, variable, needs } = found;
  const saved = (done: boolean) => done && savedWords(slot);
  const canUseVariable = variable && process.env[variable] && !store.variableConsent(variable, connection).given();

  async function forget(): Promise<string> {
    if (origin === 'entered') await store.forgetEntered(slot);
    if (variable) await store.variableConsent(variable, connection).withdraw();
    await store.tokenConsent(connection).withdraw();
    await store.forgetPassword(connection);
    // The others are filed by it, so it goes last.
    await store.certificateConsent(connection).withdraw();
    return `Forgot what was saved for ${describeIdentity(connection)} on ${addressOf(connection)}.`;
  }

  const choices: (Choice | false)[] = [
    origin === 'entered' && {
      label: '$(edit) Edit Connection',
      act: () => enterConnection(services, slot, connection.password).then(saved),
    },
    needs === 'tokenConsent' && {
      label: '$(azure) Allow Microsoft Entra Sign-In',
      act: () => allowToken(services, slot, found).then(() => undefined),
    },
    origin === 'manifest' &&
      connection.authentication !== 'entra-default' && {
        label: `$(key) Enter ${secretLabel(connection)}`,
        act: () => enterPassword(services, slot, found).then(saved),
      },
    !!canUseVariable && {
      label: `$(symbol-variable) Use ${variable} as the ${secretLabel(connection)}`,
      act: () => allowVariable(services, slot, found).then(() => undefined),
    },
    !needs && { label: '$(plug) Test Connection', act: () => test(services, connection) },
    {
      label: '$(trash) Forget',
      description: `${origin === 'entered' ? 'this connection, its' : 'the saved'} ${secretName(connection)} and any trust in the server`,
      act: forget,
    },
  ];
  return choices.filter((choice) => choice !== false);
}

async function test(services: Services, connection: Connection): Promise<string | false> {
  const server = describeServer(connection);
  const cancelled = new AbortController();
  const failure = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Testing the connection', cancellable: true },
    (_, token) => {
      token.onCancellationRequested(() => cancelled.abort());
      return tryConnection(services, connection, cancelled.signal);
    },
  );
  if (failure && !cancelled.signal.aborted) void vscode.window.showErrorMessage(withoutLinks(failure.text));
  return !failure && `Connected to ${server} as ${describeIdentity(connection)}.`;
}

function savedWords(slot: Slot): string {
  return `${titleOf(slot)} works, and is saved.`;
}

function tell(text: string | false | undefined): void {
  if (text) void vscode.window.showInformationMessage(withoutLinks(text));
}
