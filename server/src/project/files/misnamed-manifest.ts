// The files that were meant as a folder's manifest, and are not read.
import { distance } from 'fastest-levenshtein';
import { MANIFEST } from '../../config';
import { decode } from './decode';
import type { SourceFiles } from './inputs';

const STEM = 'sqldag';
const SAME_NAME = /^\.?sqldag\.ya?ml(\.txt|\.ya?ml)?$/i;
const EXTENSIONS = /([.,_-](ya?ml|ym|yl|yam|ya?lm|json|toml|txt|conf|config|cfg|ini))*\s*$/;
const MANIFEST_KEY = /(^|[{,])\s*["[]?(dag_id|defaults|environments|params|schedule|exclude)("?\s*[:=]|\])/m;

/** `names` are the files of one folder. `read` is asked only where a name leaves doubt. */
export function misnamedManifestsAmong(names: string[], read: SourceFiles['read']): string[] {
  // Beside the manifest, a file that only resembles it has some other job, such as CI.
  if (names.includes(MANIFEST)) return names.filter((name) => name !== MANIFEST && SAME_NAME.test(name));
  return names.filter((name) => {
    const lowered = name.toLowerCase();
    if (lowered.endsWith('.sql')) return false;
    const stem = lowered.replace(EXTENSIONS, '').replace(/\(\d+\)|[\s._-]/g, '');
    if (stem === STEM && /[.,_-]y/.test(lowered)) return true;
    // A script that starts the command, or its saved output, may well have such a name.
    return isSlipOf(stem) && MANIFEST_KEY.test(textOf(name, read));
  });
}

function isSlipOf(stem: string): boolean {
  if (Math.abs(stem.length - STEM.length) > 1) return false;
  const letters = (text: string): string => [...text].sort().join('');
  return distance(stem, STEM) <= 1 || letters(stem) === letters(STEM);
}

function textOf(name: string, read: SourceFiles['read']): string {
  try {
    const content = read(name) ?? '';
    return typeof content === 'string' ? content : decode(content);
  } catch {
    // Such as a program.
    return '';
  }
}
