// The desktop build of VS Code, for machines with a display that can download it.
import fs from 'node:fs';
import path from 'node:path';
import { downloadAndUnzipVSCode, runTests, runVSCodeCommand } from '@vscode/test-electron';
import { QUIET_SETTINGS, VSIX } from './code-server';
import { CACHE, unavailable } from './prerequisites';

const DOWNLOAD = { version: '1.114.0', cachePath: path.join(CACHE, 'vscode') };

/** For `describe.skipIf`. It downloads the editor, once. */
export async function desktopUnavailable(suite: string): Promise<boolean> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return unavailable(suite, 'It needs code-server and Chromium, or a display for the desktop build of VS Code.');
  }
  return downloadAndUnzipVSCode(DOWNLOAD).then(
    () => false,
    (error) => unavailable(suite, `VS Code could not be downloaded: ${error.message}`),
  );
}

/** Opens `workspace` with the packaged extension installed. The editor exits when `run` of `extension` settles. */
export async function launchDesktop(options: {
  home: string;
  workspace: string;
  extension: string;
  env: Record<string, string>;
}) {
  const { home, workspace, extension, env } = options;
  fs.mkdirSync(path.join(home, 'data/User'), { recursive: true });
  fs.writeFileSync(path.join(home, 'data/User/settings.json'), JSON.stringify(QUIET_SETTINGS));
  const profile = [`--user-data-dir=${path.join(home, 'data')}`, `--extensions-dir=${path.join(home, 'extensions')}`];
  await runVSCodeCommand([...profile, '--install-extension', VSIX], DOWNLOAD);
  const exited = runTests({
    vscodeExecutablePath: await downloadAndUnzipVSCode(DOWNLOAD),
    extensionDevelopmentPath: extension,
    extensionTestsPath: path.join(extension, 'extension.js'),
    extensionTestsEnv: env,
    launchArgs: [workspace, ...profile],
  });
  return { exited };
}
