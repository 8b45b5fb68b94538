// Brings an output folder up to date, touching only files that an index of hashes shows to be ours.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { OPERATOR_FILE } from './files';
import { Refused } from './refusal';
import { templateFolderOf } from './scripts';

/** Paths are from the output folder, with forward slashes. */
export interface Changes {
  written: string[];
  removed: string[];
}

/** What it takes to bring one DAG's output up to date. */
export interface Plan {
  folder: string;
  dagFile: string;
  changes: Changes;
  /** By path, in the order in which they go in. */
  texts: Map<string, string>;
  /** Why each file that isn't ours would be lost. */
  losses: string[];
}

const INDEX = '.sqldag-index.json';
const indexSchema = z.object({ sha256: z.record(z.string(), z.string()) });

export const indexFileOf = (dagId: string): string => `${templateFolderOf(dagId)}/${INDEX}`;

export function planOutput(folder: string, dagId: string, dagFile: string, files: Map<string, string>): Plan {
  return onDisk(folder, () => {
    const indexFile = indexFileOf(dagId);
    const recorded = readIndex(path.join(folder, indexFile));
    // An index is only a file, which anyone can edit: it has no say outside this DAG's own names.
    const isTemplate = (file: string) =>
      file.startsWith(`${templateFolderOf(dagId)}/`) && !/\\|\/\.{0,2}(\/|$)/.test(file);
    const isOwn = (file: string) => isTemplate(file) || file.replace(/\.\w+$/, '') === dagId;
    const obsolete = [...recorded.keys()].filter((file) => isOwn(file) && !files.has(file));

    const blocked = obstacles(folder, [...files.keys(), ...obsolete, indexFile]);
    if (blocked.length > 0) throw new Refused(`Can't write to ${folder}:`, blocked);

    const found = new Map([...files.keys(), ...obsolete].map((file) => [file, hashOfFile(path.join(folder, file))]));
    const removed = obsolete.filter((file) => found.get(file));
    // Where case is ignored, removing `A.sql` also removes `a.sql`.
    const lost = new Set(removed.map((file) => file.toLowerCase()));
    const wanted = new Map([...files].map(([file, text]) => [file, hash(Buffer.from(text))]));
    const isCurrent = (file: string) => found.get(file) === wanted.get(file) && !lost.has(file.toLowerCase());
    const written = [...files.keys()].filter((file) => !isCurrent(file));

    const ours = new Set([...recorded].map(([file, sum]) => `${sum} ${file.toLowerCase()}`));
    for (const sum of written.includes(OPERATOR_FILE) ? operatorHashes(folder) : [])
      ours.add(`${sum} ${OPERATOR_FILE}`);
    const losses = [...written, ...removed]
      .filter((file) => found.get(file) && !ours.has(`${found.get(file)} ${file.toLowerCase()}`))
      .map(
        (file) => `${file} ${recorded.has(file) ? 'was edited after it was generated' : 'was not written by SQL DAG'}`,
      );

    // The DAG goes in after everything that it needs.
    const order = written.toSorted((a, b) => Number(a === dagFile) - Number(b === dagFile));
    const texts = new Map(order.map((file) => [file, files.get(file) as string]));
    const index = `${JSON.stringify({ sha256: Object.fromEntries(wanted) }, null, 2)}\n`;
    if (hashOfFile(path.join(folder, indexFile)) !== hash(Buffer.from(index))) texts.set(indexFile, index);
    return { folder, dagFile, changes: { written, removed }, texts, losses };
  });
}

/** Writes every file beside its place before it moves any, so that a full disk leaves the old output whole. */
export function applyPlans(plans: Plan[], force: boolean): void {
  const losing = force ? undefined : plans.find(({ losses }) => losses.length > 0);
  if (losing) {
    const losses = plans.flatMap((plan) => (plan.folder === losing.folder ? plan.losses : []));
    throw new Refused(`Generating would lose work in ${losing.folder}:`, [...new Set(losses)], true);
  }
  const drafts = new Map<string, string>();
  try {
    const moves = plans.map(({ folder, texts }) => onDisk(folder, () => writeDrafts(folder, texts, drafts)));
    for (const [at, { folder, changes }] of plans.entries()) {
      onDisk(folder, () => {
        for (const file of changes.removed) fs.rmSync(path.join(folder, file), { force: true });
        for (const draft of moves[at] ?? []) {
          fs.renameSync(draft, drafts.get(draft) as string);
          drafts.delete(draft);
        }
        removeEmptied(folder, changes.removed);
      });
    }
  } finally {
    for (const draft of drafts.keys()) fs.rmSync(draft, { force: true });
  }
}

/** `drafts` gains the target of each before it is written, so that a failed one is cleaned up too. */
function writeDrafts(folder: string, texts: Map<string, string>, drafts: Map<string, string>): string[] {
  return [...texts].map(([file, text]) => {
    const target = path.join(folder, file);
    const draft = path.join(path.dirname(target), `.${randomUUID()}.tmp`);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    drafts.set(draft, target);
    fs.writeFileSync(draft, text);
    return draft;
  });
}

function removeEmptied(folder: string, removed: string[]): void {
  const innermostFirst = [...new Set(removed.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const parent of innermostFirst) {
    const place = path.join(folder, parent);
    if (fs.existsSync(place) && fs.readdirSync(place).length === 0) fs.rmdirSync(place);
  }
}

function onDisk<Result>(folder: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof Error && 'syscall' in error
      ? new Refused(`Can't write to ${folder}:`, [error.message])
      : error;
  }
}

/** Why files can't be put at these paths. A link to a folder could lead anywhere, so none is followed. */
function obstacles(folder: string, files: string[]): string[] {
  const entry = (name: string) => fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false });
  const outermostFirst = new Set(files.flatMap((file) => parentsOf(file).reverse()));
  const parent = [...outermostFirst].find((name) => entry(name)?.isDirectory() === false);
  if (parent) return [`${parent} is ${entry(parent)?.isSymbolicLink() ? 'a link' : 'a file'}, where a folder must go`];
  return files.filter((file) => entry(file)?.isDirectory()).map((file) => `${file} is a folder, where a file must go`);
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
