// The record of what was generated for a DAG. It is only a file, which anyone can edit.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { isFolder } from '../disk';
import { templateFolderOf } from './scripts';

export interface OutputIndex {
  /** The pipeline's folder, from the output folder. Absent after `--out`, so that the bytes are the same anywhere. */
  source?: string;
  /** By path from the output folder, with forward slashes. */
  hashes: Map<string, string>;
}

const schema = z.object({ source: z.string().optional(), sha256: z.record(z.string(), z.string()) });

export const indexFileOf = (dagId: string): string => `${templateFolderOf(dagId)}/.sqldag-index.json`;

export const sourceOf = (root: string, folder: string): string => path.relative(folder, root).replaceAll(path.sep, '/');

/** A missing or damaged index vouches for nothing. */
export function readIndex(folder: string, dagId: string): OutputIndex {
  try {
    const { source, sha256 } = schema.parse(JSON.parse(fs.readFileSync(path.join(folder, indexFileOf(dagId)), 'utf8')));
    return { source, hashes: new Map(Object.entries(sha256)) };
  } catch {
    return { hashes: new Map() };
  }
}

/** The ids of the DAGs that may have been generated into a folder. */
export function dagIdsIn(folder: string): string[] {
  const suffix = templateFolderOf('');
  const names = isFolder(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length));
}

/** Under this id or a former one. */
export function wasGenerated(root: string, folder: string, dagId: string): boolean {
  const isOurs = (id: string) => readIndex(folder, id).source === sourceOf(root, folder);
  return fs.existsSync(path.join(folder, indexFileOf(dagId))) || dagIdsIn(folder).some(isOurs);
}

/** No two hashes stand on neighbouring lines, so that git merges the changes to different files. */
export function indexText({ source, hashes }: OutputIndex): string {
  const json = JSON.stringify({ source, sha256: Object.fromEntries(hashes) }, null, 2);
  return `${json.replace(/ ("[\da-f]{64}",?)$/gm, '\n      $1')}\n`;
}

export function hashOfFile(file: string): string | undefined {
  return fs.existsSync(file) ? hash(fs.readFileSync(file)) : undefined;
}

/** Blind to CRLF, which git may put in on checkout and which Python and Jinja both read as LF. */
export function hash(bytes: Buffer): string {
  return createHash('sha256').update(bytes.toString('latin1').replace(/\r+\n/g, '\n'), 'latin1').digest('hex');
}
