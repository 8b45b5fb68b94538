// `npm start`: from a fresh clone to the example, open in VS Code.
import { installPackages, requiredStep, step, succeeds } from './steps.mjs';

const EXAMPLE = 'examples/warehouse';
const INSTALL = 'code --install-extension sqldag.vsix --force';

installPackages();
requiredStep('Build sqldag.vsix', 'npm run --silent package');
requiredStep(`sqldag graph ${EXAMPLE}`, ['dist/cli.js', 'graph', EXAMPLE]);
requiredStep(`sqldag generate ${EXAMPLE}`, ['dist/cli.js', 'generate', EXAMPLE]);

const opened =
  succeeds('code --version', 'ignore') &&
  step('Install the extension in VS Code', INSTALL) &&
  step('Open the example', `code ${EXAMPLE}`);

console.log(
  opened
    ? '\nIn VS Code, open a .sql file, or run "SQL DAG: Show Graph" from the Command Palette.'
    : `
The extension is built, but VS Code could not be opened with the command \`code\`. To try it:
  1. In VS Code, run "Extensions: Install from VSIX..." and choose sqldag.vsix in this folder.
  2. Open the folder ${EXAMPLE}, and run "SQL DAG: Show Graph".`,
);
console.log('In a terminal, try: node dist/cli.js --help');
