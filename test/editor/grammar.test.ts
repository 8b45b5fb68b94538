import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { testColouring } from '../grammar/colouring';
import { hasCodeServer, NO_CODE_SERVER, VSCODE_ROOT } from '../support/code-server';
import { unavailable } from '../support/prerequisites';

const SUITE = "Colouring on VS Code's SQL grammar";

describe.skipIf(!hasCodeServer && unavailable(SUITE, NO_CODE_SERVER))(SUITE, () => {
  const file = path.join(VSCODE_ROOT, 'extensions/sql/syntaxes/sql.tmLanguage.json');
  testColouring(() => JSON.parse(fs.readFileSync(file, 'utf8')));
});
