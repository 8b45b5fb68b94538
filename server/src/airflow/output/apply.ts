// Carries updates out. Every file is drafted before any is moved into place, so a full disk leaves the old output whole.
// The journal goes in first, so that after a kill the next generation knows every file for its own.
import fs from 'node:fs';
import path from 'node:path';
import { discard, discardAbandoned, discardIfEmpty, draftMark, move, remove, spellerIn } from '../../disk';
import { Refused, writingTo } from '../refusal';
import { parentsOf, type Update } from './update';

const DRAFTS = '.sqldag-drafts-';
const JOURNAL = 'journal';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export function applyUpdates(updates: Update[], force: boolean): void {
  const losing = force ? undefined : updates.find(({ losses }) => losses.length > 0);
  if (losing) {
    const losses = updates.flatMap((update) => (update.folder === losing.folder ? update.losses : []));
    throw new Refused(`Generating would lose work in ${losing.folder}:`, [...new Set(losses)], true);
  }
  const drafts = new Map<Update, string>();
  // With a listener, Ctrl+C can't end the process between two files.
  const finishFirst = () => {};
  for (const signal of SIGNALS) process.on(signal, finishFirst);
  try {
    for (const folder of new Set(updates.map((update) => update.folder)))
      writingTo(folder, () => discardAbandoned(folder, markIn));
    for (const update of updates.filter(({ texts, removed }) => texts.size + removed.length > 0)) {
      writingTo(update.folder, () => {
        const draft = draftFolderIn(update.folder);
        drafts.set(update, draft);
        if (update.journal) fs.writeFileSync(path.join(draft, JOURNAL), update.journal[1]);
        for (const [at, text] of [...update.texts.values()].entries())
          fs.writeFileSync(path.join(draft, `${at}`), text);
      });
    }
    // What can still fail comes first, for all of them.
    for (const step of [makeFolders, respellFolders, moveInJournal, removeObsolete, moveIn, removeEmptied]) {
      for (const [update, draft] of drafts) writingTo(update.folder, () => step(update, draft));
    }
    for (const update of updates) writingTo(update.folder, () => removeUnused(update));
  } finally {
    for (const draft of drafts.values()) discard(draft);
    for (const signal of SIGNALS) process.off(signal, finishFirst);
  }
}

function draftFolderIn(folder: string): string {
  // Unlike the rest of `fs`, `mkdtemp` doesn't lift Windows' limit of 260 characters.
  const draft = path.join(folder, `${DRAFTS}${draftMark()}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.mkdirSync(draft);
  return draft;
}

function markIn(name: string): string | undefined {
  return name.startsWith(DRAFTS) ? name.slice(DRAFTS.length) : undefined;
}

function makeFolders({ folder, texts }: Update): void {
  for (const parent of new Set([...texts.keys()].map((file) => path.dirname(file)))) {
    fs.mkdirSync(path.join(folder, parent), { recursive: true });
    fs.accessSync(path.join(folder, parent), fs.constants.W_OK);
  }
}

/** Windows would put `load/a.sql` into the `Load` of last time, where Airflow doesn't look. */
function respellFolders({ folder, texts }: Update): void {
  const spelled = spellerIn(folder);
  for (const parent of new Set([...texts.keys()].flatMap((file) => parentsOf(file).reverse()))) {
    const found = spelled(parent);
    if (found === parent) continue;
    // Not every file system takes a change of case alone for a rename.
    const between = path.join(folder, `${parent}.${process.pid}.tmp`);
    move(path.join(folder, found), between);
    move(between, path.join(folder, parent));
  }
}

function moveInJournal({ folder, journal }: Update, draft: string): void {
  if (journal) move(path.join(draft, JOURNAL), path.join(folder, journal[0]));
}

function removeObsolete({ folder, removed }: Update): void {
  for (const file of removed) remove(path.join(folder, file));
}

function moveIn({ folder, texts }: Update, draft: string): void {
  for (const [at, file] of [...texts.keys()].entries()) move(path.join(draft, `${at}`), path.join(folder, file));
}

function removeEmptied({ folder, removed }: Update): void {
  const innermostFirst = [...new Set(removed.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const parent of innermostFirst) discardIfEmpty(path.join(folder, parent));
}

/** A package goes in one step. Half of one, with no index, would no longer be known as ours. */
function removeUnused({ folder, unused = [] }: Update): void {
  if (unused.length === 0) return;
  const bin = draftFolderIn(folder);
  try {
    for (const name of unused.filter((it) => fs.existsSync(path.join(folder, it))))
      move(path.join(folder, name), path.join(bin, name));
  } finally {
    discard(bin);
  }
}
