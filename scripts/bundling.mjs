// What every bundle shares.
import { readFileSync } from 'node:fs';

// F5 sets it, so that breakpoints bind.
const debug = Boolean(process.env.SQLDAG_DEBUG);

/** @type {import('esbuild').Plugin} */
const rawText = {
  name: 'raw-text',
  setup(bundler) {
    bundler.onLoad({ filter: /./ }, ({ path: file, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(file), loader: 'text' } : undefined,
    );
  },
};

/** @satisfies {import('esbuild').BuildOptions} */
export const COMMON = {
  bundle: true,
  minify: !debug,
  sourcemap: debug,
  metafile: true,
  logLevel: 'warning',
  plugins: [rawText],
  // cron-parser would bring luxon's CommonJS build beside the one that we import.
  alias: { luxon: './node_modules/luxon/build/es6/luxon.mjs' },
};

/** @satisfies {import('esbuild').BuildOptions} */
export const FOR_NODE = { ...COMMON, platform: 'node', target: 'node20' };
