// How file and folder names become ids.
import { baseName } from '../../base';

export const LEADING_NUMBER = /^(\d+(?:\.\d+)*)([a-z]?)[_\-. ]+/;

/** macOS stores accents as separate marks, which Airflow refuses, so they are composed first. */
export function safeId(name: string): string {
  return /^[\w.-]*$/.test(name) ? name : name.normalize('NFC').replace(/[^\p{L}\p{N}_.-]/gu, '_');
}

export function taskNameOf(path: string): string {
  return safeId(baseName(path).replace(/\.[^.]*$/, ''));
}

export function groupNameOf(folderName: string): string {
  return safeId(folderName.replace(LEADING_NUMBER, '') || folderName).replaceAll('.', '_');
}
