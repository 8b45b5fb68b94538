// Brings an output folder up to date, touching only files that an index of hashes shows to be ours.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { dagFileOf, OPERATOR_FILE, templateFolderOf } from './files';

/** Paths are from the output folder, with forward slashes. */
export interface Changes {
  written: string[];
  removed: string[];
  unchanged: string[];
}

export interface Refusal {
  refusal: string;
  /** Whether `force` would get past it. */
  forceable: boolean;
}

const INDEX = '.sqldag-index.json';
const indexSchema = z.object({ sha256: z.record(z.string(), z.string()) });

export function updateOutput(
  folder: string,
  dagId: string,
  files: Map<string, string>,
  options: { force?: boolean; check?: boolean },
): Changes | Refusal {
  const templates = templateFolderOf(dagId);
  const indexFile = `${templates}/${INDEX}`;
  const recorded = readIndex(path.join(folder, indexFile));
  // An index is only a file, which anyone can edit: it has no say outside this DAG's templates.
  const isTemplate = (file: string) => file.startsWith(`${templates}/`) && !/\\|\/\.{0,2}(\/|$)/.test(file);
  const obsolete = [...recorded.keys()].filter((file) => isTemplate(file) && !files.has(file));

  const blocked = [...files.keys(), ...obsolete].flatMap((file) => obstacle(folder, file) ?? []);
  if (blocked.length > 0) return refusal(`Can't write to ${folder}:`, [...new Set(blocked)], false);

  const found = new Map([...files.keys(), ...obsolete].map((file) => [file, hashOfFile(path.join(folder, file))]));
  const removed = obsolete.filter((file) => found.get(file));
  // Where case is ignored, removing `A.sql` also removes `a.sql`.
  const lost = new Set(removed.map((file) => file.toLowerCase()));
  const wanted = new Map([...files].map(([file, text]) => [file, hash(Buffer.from(text))]));
  const isCurrent = (file: string) => found.get(file) === wanted.get(file) && !lost.has(file.toLowerCase());
  const written = [...files.keys()].filter((file) => !isCurrent(file));
  const changes = { written, removed, unchanged: [...files.keys()].filter(isCurrent) };
  if (options.check) return changes;

  const ours = new Set([...recorded].map(([file, sum]) => `${sum} ${file.toLowerCase()}`));
  for (const sum of operatorHashes(folder)) ours.add(`${sum} ${OPERATOR_FILE}`);
  const foreign = [...written, ...removed]
    .filter((file) => found.get(file) && !ours.has(`${found.get(file)} ${file.toLowerCase()}`))
    .map(
      (file) => `${file} ${recorded.has(file) ? 'was edited after it was generated' : 'was not written by SQL DAG'}`,
    );
  if (foreign.length > 0 && !options.force) return refusal(`Generating would lose work in ${folder}:`, foreign, true);

  // The DAG goes in after everything that it needs.
  const order = written.toSorted((a, b) => Number(a === dagFileOf(dagId)) - Number(b === dagFileOf(dagId)));
  const texts = new Map(order.map((file) => [file, files.get(file) as string]));
  const index = `${JSON.stringify({ sha256: Object.fromEntries(wanted) }, null, 2)}\n`;
  if (hashOfFile(path.join(folder, indexFile)) !== hash(Buffer.from(index))) texts.set(indexFile, index);
  apply(folder, texts, removed);
  return changes;
}

export function refusal(heading: string, causes: string[], forceable: boolean): Refusal {
  return { refusal: [heading, ...causes.map((cause) => `  ${cause}`)].join('\n'), forceable };
}

/** Writes every file beside its place before it moves any, so that a full disk leaves the old output whole. */
function apply(folder: string, texts: Map<string, string>, removed: string[]): void {
  const drafts = new Map<string, string>();
  try {
    for (const [file, text] of texts) {
      const target = path.join(folder, file);
      const draft = path.join(path.dirname(target), `.${randomUUID()}.tmp`);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      drafts.set(draft, target);
      fs.writeFileSync(draft, text);
    }
    for (const file of removed) fs.rmSync(path.join(folder, file), { force: true });
    for (const [draft, target] of drafts) fs.renameSync(draft, target);
  } finally {
    for (const draft of drafts.keys()) fs.rmSync(draft, { force: true });
  }
  for (const parent of removed.flatMap(parentsOf)) {
    const place = path.join(folder, parent);
    if (fs.existsSync(place) && fs.readdirSync(place).length === 0) fs.rmdirSync(place);
  }
}

/** Why a file can't be put at this path. A link to a folder could lead anywhere, so none is followed. */
function obstacle(folder: string, file: string): string | undefined {
  const entry = (name: string) => fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false });
  const parent = parentsOf(file).findLast((name) => entry(name)?.isDirectory() === false);
  if (parent) return `${parent} is ${entry(parent)?.isSymbolicLink() ? 'a link' : 'a file'}, where a folder must go`;
  return entry(file)?.isDirectory() ? `${file} is a folder, where a file must go` : undefined;
}

/** From the inside out. */
function parentsOf(file: string): string[] {
  const parent = path.posix.dirname(file);
  return parent === '.' ? [] : [parent, ...parentsOf(parent)];
}

/** The DAGs of one folder share the operators, so whichever was generated last has the hash. */
function operatorHashes(folder: string): string[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.flatMap((name) => readIndex(path.join(folder, name, INDEX)).get(OPERATOR_FILE) ?? []);
}

/** A missing or damaged index vouches for nothing. */
function readIndex(file: string): Map<string, string> {
  try {
    return new Map(Object.entries(indexSchema.parse(JSON.parse(fs.readFileSync(file, 'utf8'))).sha256));
  } catch {
    return new Map();
  }
}

function hashOfFile(file: string): string | undefined {
  return fs.existsSync(file) ? hash(fs.readFileSync(file)) : undefined;
}

/** Blind to CRLF, which git may put in on checkout and which Python and Jinja both read as LF. */
function hash(bytes: Buffer): string {
  return createHash('sha256').update(bytes.toString('latin1').replace(/\r+\n/g, '\n'), 'latin1').digest('hex');
}
