import fs from 'node:fs';
import path from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { ROOT, unavailable } from './prerequisites';

const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.join(folder, 'chromium'))
    .find((file) => fs.existsSync(file));

export const hasBrowser = CHROMIUM !== undefined && fs.existsSync(CHROMIUM);

/** For `describe.skipIf`. */
export function browserUnavailable(suite: string): boolean {
  if (hasBrowser) return false;
  return unavailable(suite, 'Chromium was not found. Put `chromium` on PATH, or its path in CHROMIUM.');
}

/** A headless Chromium that can reach nothing but loopback. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: CHROMIUM,
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** Saves test-results/<name>.png. */
export async function screenshot(page: Page, name: string): Promise<void> {
  await page.screenshot({ path: path.join(ROOT, 'test-results', `${name}.png`) });
}
