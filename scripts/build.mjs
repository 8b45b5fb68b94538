// Bundles the command, the language server, the runner, the extension and its webviews into dist/.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

const outdir = process.argv[2] ?? 'dist';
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

/** @type {import('esbuild').BuildOptions} */
const common = { bundle: true, minify: !debug, sourcemap: debug, logLevel: 'warning', plugins: [rawText], outdir };

const webviews = readdirSync('client/webview')
  .map((name) => ({ in: `client/webview/${name}/main.ts`, out: name }))
  .filter((entry) => existsSync(entry.in));

rmSync(outdir, { recursive: true, force: true });
await Promise.all([
  // Splitting keeps the database driver in a chunk that only a run loads.
  build({
    ...common,
    entryPoints: {
      cli: 'server/src/cli/main.ts',
      server: 'server/src/lsp/main.ts',
      runner: 'server/src/run/main.ts',
      output: 'server/src/lsp/output-main.ts',
    },
    platform: 'node',
    target: 'node20',
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    banner: {
      js: "import{createRequire as __require_at}from'node:module';const require=__require_at(import.meta.url);",
    },
  }),
  build({
    ...common,
    entryPoints: { extension: 'client/src/extension.ts', features: 'client/src/features.ts' },
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    outExtension: { '.js': '.cjs' },
  }),
  build({ ...common, entryPoints: webviews, outdir: path.join(outdir, 'webview'), loader: { '.ttf': 'file' } }),
]);
