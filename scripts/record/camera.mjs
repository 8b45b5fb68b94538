// Screenshots with a duration each, not a video: the pace is then the same however busy the machine is.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** @typedef {ReturnType<typeof openCamera>} Camera */

const GLIDE_FRAMES = 6;
const ONE_PALETTE = 'split[a][b];[a]palettegen[palette];[b][palette]paletteuse=dither=none:diff_mode=rectangle';

/**
 * @param {import('playwright-core').Page} page
 * @param {string} folder where the frames are kept
 */
export function openCamera(page, folder) {
  /** @type {{ file: string, seconds: number }[]} */
  const frames = [];
  let pointer = { x: 400, y: 200 };

  /** @param {number} seconds */
  async function hold(seconds) {
    const file = `${frames.length}.png`;
    const style = ringAt(pointer);
    await page.screenshot({ path: path.join(folder, file), caret: 'initial', style });
    frames.push({ file, seconds });
  }

  /** @param {import('playwright-core').Locator} target */
  async function pointAt(target) {
    const box = await target.boundingBox();
    if (!box) throw new Error(`${target} is not on the screen.`);
    const [from, to] = [pointer, { x: box.x + box.width / 2, y: box.y + box.height / 2 }];
    for (let frame = 1; frame <= GLIDE_FRAMES; frame++) {
      const part = Math.sin(((frame / GLIDE_FRAMES) * Math.PI) / 2);
      pointer = { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
      await page.mouse.move(pointer.x, pointer.y);
      await hold(0.04);
    }
    await target.hover();
  }

  return {
    hold,
    pointAt,
    /** @param {import('playwright-core').Locator} target */
    async click(target) {
      await pointAt(target);
      await hold(0.32);
      await target.click();
    },
    /**
     * Gives its length in seconds.
     * @param {string} gif
     */
    writeGif(gif) {
      // The last frame also comes first: that one is all that a reader sees who has turned animations off.
      const loop = [...frames.slice(-1), ...frames];
      const list = loop.map(({ file, seconds }) => `file ${file}\nduration ${seconds}\n`).join('');
      fs.writeFileSync(path.join(folder, 'frames.txt'), list);
      const input = ['-f', 'concat', '-i', 'frames.txt'];
      const lastDelay = `${Math.round((frames.at(-1)?.seconds ?? 0) * 100)}`;
      const output = ['-filter_complex', ONE_PALETTE, '-fps_mode', 'vfr', '-final_delay', lastDelay, gif];
      execFileSync('ffmpeg', ['-y', '-loglevel', 'error', ...input, ...output], { cwd: folder });
      return loop.reduce((sum, { seconds }) => sum + seconds, 0);
    },
  };
}

/**
 * A screenshot has no mouse pointer, so a ring stands for it. The style reaches every webview too, hence the `:has`.
 * @param {{ x: number, y: number }} place
 */
function ringAt({ x, y }) {
  return `html:has(.monaco-workbench)::after {
    content: ''; position: fixed; z-index: 9999; pointer-events: none; left: ${x - 11}px; top: ${y - 11}px;
    width: 18px; height: 18px; border: 2px solid gold; border-radius: 50%; background: #ffd70033;
  }`;
}
