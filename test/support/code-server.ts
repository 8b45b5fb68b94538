// code-server is VS Code served to a browser: the editor for machines that can't download the desktop build.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { CACHE, ROOT } from './prerequisites';
import { until } from './until';

const PREFIX = process.env.CODE_SERVER_PREFIX ?? path.join(CACHE, 'code-server');
// Not bin/code-server: that script takes `node` from PATH and splits arguments at spaces.
const NODE = path.resolve(PREFIX, 'bin/node');
const ENTRY = path.resolve(PREFIX, 'share/code-server/out/node/entry.js');

export const VSIX = path.resolve(process.env.SQLDAG_VSIX ?? path.join(ROOT, 'sqldag.vsix'));
export const VSCODE_ROOT = path.resolve(PREFIX, 'share/code-server/lib/vscode');
export const hasCodeServer = fs.existsSync(ENTRY);
export const NO_CODE_SERVER = `code-server was not found. Install it, or name its prefix in CODE_SERVER_PREFIX:
micromamba create -y -p "${PREFIX}" -c conda-forge code-server=4.114.0`;

/** VS Code's own extensions for the files that a pipeline has. Loading the other ninety slows every start. */
const BUILT_IN = ['json', 'log', 'markdown-basics', 'python', 'sql', 'theme-defaults', 'theme-seti', 'yaml'];

export const QUIET_SETTINGS = {
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoUpdate': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'workbench.enableExperiments': false,
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'chat.disableAIFeatures': true,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.editor.enablePreview': false,
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
  'files.autoSave': 'off',
  'git.enabled': false,
  'security.workspace.trust.startupPrompt': 'always',
};

export interface ServerOptions {
  /** A copy of it, under the same name, is the workspace. */
  folder: string;
  settings?: Record<string, unknown>;
  /** Reaches the extension host. */
  env?: Record<string, string>;
  /** Open the workspace in Restricted Mode. */
  untrusted?: boolean;
  /** Open it through a workspace file, so that more folders can join without a reload. */
  multiRoot?: boolean;
  /** The folders of more extensions to load. */
  extensions?: string[];
}

/** Starts a fresh editor on loopback, with the packaged extension installed. */
export async function startCodeServer(options: ServerOptions) {
  const { folder, settings, env, untrusted, multiRoot, extensions = [] } = options;
  // A short name, since it will hold a Unix socket.
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ed-')));
  const inHome = (name: string) => path.join(home, name);
  const workspace = inHome(path.basename(folder));
  fs.cpSync(folder, workspace, { recursive: true });
  fs.mkdirSync(inHome('.data/User'), { recursive: true });
  fs.writeFileSync(inHome('.data/User/settings.json'), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
  fs.writeFileSync(inHome('.config.yaml'), 'auth: none\n');
  const workspaceFile = inHome('all.code-workspace');
  if (multiRoot) fs.writeFileSync(workspaceFile, JSON.stringify({ folders: [{ path: workspace }] }));
  // Before installing: that writes the list of extensions, which nothing joins later.
  for (const [index, from] of extensions.entries())
    fs.cpSync(from, inHome(`.extensions/${index}`), { recursive: true });
  for (const name of BUILT_IN)
    fs.cpSync(path.join(VSCODE_ROOT, 'extensions', name), inHome(`.built-in/${name}`), { recursive: true });

  const variables = {
    ...process.env,
    // These two would override the flags.
    PORT: undefined,
    VSCODE_IPC_HOOK_CLI: undefined,
    XDG_DATA_HOME: home,
    XDG_CONFIG_HOME: home,
    XDG_STATE_HOME: home,
    EXTENSIONS_GALLERY: '{}',
    ...env,
  };
  const common = [
    ENTRY,
    `--config=${inHome('.config.yaml')}`,
    `--user-data-dir=${inHome('.data')}`,
    `--extensions-dir=${inHome('.extensions')}`,
    `--builtin-extensions-dir=${inHome('.built-in')}`,
    '--disable-telemetry',
    '--disable-update-check',
  ];
  await promisify(execFile)(NODE, [...common, '--install-extension', VSIX], { env: variables });

  const flags = ['--bind-addr=127.0.0.1:0', '--disable-proxy', '--ignore-last-opened'];
  if (!untrusted) flags.push('--disable-workspace-trust');
  // A process group of its own, so that the extension host and the language server end with it.
  const server = spawn(NODE, [...common, ...flags], { env: variables, detached: true, stdio: 'pipe' });
  const exited = once(server, 'exit');
  const kill = () => server.pid && server.exitCode === null && process.kill(-server.pid, 'SIGKILL');
  process.once('exit', kill);
  async function stop() {
    process.off('exit', kill);
    kill();
    await exited;
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }

  let log = '';
  for (const stream of [server.stdout, server.stderr]) {
    stream.on('data', (chunk) => {
      log += chunk;
    });
  }
  try {
    const origin = await until('its address', () => /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1]);
    const query = new URLSearchParams(multiRoot ? { workspace: workspaceFile } : { folder: workspace });
    return { url: `${origin}/?${query}`, workspace, stop };
  } catch (cause) {
    await stop();
    throw new Error(`code-server did not start:\n${log}`, { cause });
  }
}
