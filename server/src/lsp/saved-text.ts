import fs from 'node:fs';
import path from 'node:path';
import { getBOMEncoding, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { MANIFEST } from '../config';
import { diskFiles } from '../disk';
import { encodingOf, readText } from '../project';
import type { Projects } from './project';
import type { SavedText } from './protocol';
import { fileAt } from './target';

/** A saved file as its pipeline reads it, whatever the editor makes of it. Null if it is in none, or can't be read. */
export function savedText(projects: Projects, uri: string): SavedText | null {
  const found = fileAt(projects, uri);
  if (!found) return null;
  const {
    project: { root, pipeline },
    file,
  } = found;
  const encoding = file === MANIFEST ? 'utf-8' : (normalizeEncoding(encodingOf(pipeline.files)) ?? 'utf-8');
  const read = readText(diskFiles(root), file, encoding);
  if (!read || read.unreadable) return null;
  const marked = getBOMEncoding(fs.readFileSync(path.join(root, file)));
  return { text: read.text, encoding: marked ?? encoding, hasMark: marked !== null };
}
