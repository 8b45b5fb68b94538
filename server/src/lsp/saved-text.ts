import fs from 'node:fs';
import { getBOMEncoding, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { MANIFEST } from '../config';
import { diskFiles } from '../disk';
import { openSources } from '../project';
import { pathOf } from './convert';
import type { SavedText } from './protocol';
import type { Workspace } from './workspace';

/** A saved file as its pipeline reads it, whatever the editor makes of it. Null if it is in none, or can't be read. */
export function savedText(workspace: Workspace, uri: string): SavedText | null {
  const absolute = pathOf(uri);
  const found = absolute === undefined ? undefined : workspace.find(absolute);
  if (!found || absolute === undefined) return null;
  const { pipeline } = found.project.snapshotAround(found.file);
  const named = found.file === MANIFEST ? undefined : pipeline.yaml(MANIFEST)?.dataAt(['encoding']);
  const encoding = normalizeEncoding(String(named)) ?? 'utf-8';
  const source = openSources(diskFiles(found.project.root), encoding).read(found.file);
  if (!source || source.unreadable) return null;
  const marked = getBOMEncoding(fs.readFileSync(absolute));
  return { text: source.text, encoding: marked ?? encoding, hasMark: marked !== null };
}
