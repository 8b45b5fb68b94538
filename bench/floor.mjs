// The least that any tool must do: read every file below a folder, and look at each character once.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** @param {string} folder */
function sumOf(folder) {
  let sum = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    const text = entry.isDirectory() ? '' : readFileSync(file, 'utf8');
    if (entry.isDirectory()) sum += sumOf(file);
    for (let at = 0; at < text.length; at++) sum += text.charCodeAt(at);
  }
  return sum;
}

console.log(sumOf(process.argv[2] ?? '.'));
