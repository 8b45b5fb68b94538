// What npm runs when it packs the project or installs it from git.
import { existsSync } from 'node:fs';
import { requiredStep } from './steps.mjs';

// For a global install from git, npm leaves out the packages that the build needs.
if (!existsSync('node_modules/esbuild')) {
  if (process.env.npm_config_global === 'true' && process.env.npm_config_install_links !== 'true') {
    console.error('Add --install-links. Without it, npm would link the command to a folder that it then deletes.');
    process.exit(1);
  }
  requiredStep('Install packages', 'npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund');
}
await import('./build.mjs');
