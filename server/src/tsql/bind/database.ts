// The objects as a script has left them so far, over those that it started with.
import { append } from '../../base';
import type { Name } from '../tree';
import type { Lookup, SqlObject } from './objects';
import { either, isComputed, loosened, unknownObject } from './shapes';

interface Entry {
  object: SqlObject;
  /** How many calls the script had made when it was set. */
  calls: number;
}

/** A synonym can't stand for another, but a folder may say so. */
const MOST_SYNONYMS = 4;
/** An object that more arms of one IF define counts as unknown. */
const MOST_ARMS = 50;

export class Database {
  /** That of the last USE. */
  current: string | undefined = undefined;
  /** Where a name with no schema is looked for first: that of the view or routine that holds it. */
  ownSchema: string | undefined = undefined;
  private readonly entries = new Map<string, Entry>();
  /** What the entries were before the arm of a choice that is being bound. */
  private journal: Map<string, Entry | undefined> | undefined = undefined;
  private calls = 0;
  /** The count of calls after the last that may have altered anything. */
  private lastBlindCall = 0;
  private temporaryList: SqlObject[] | undefined = undefined;

  /** With `outer`, it is that of a routine's body, which runs at some other time. */
  constructor(
    private readonly lookup: Lookup,
    private readonly outer?: Database,
  ) {
    this.current = outer?.current;
  }

  get size(): number {
    return this.entries.size;
  }

  forRoutine(): Database {
    return new Database(this.lookup, this);
  }

  /** What a name means where it is used. */
  find({ parts }: Name): SqlObject {
    const texts = parts.map(({ text }) => text);
    const own = this.ownSchema !== undefined && texts.length === 1 ? this.at([this.ownSchema, ...texts]) : undefined;
    let found = own?.kind ? own : this.at(texts);
    for (let step = 0; found.target && step < MOST_SYNONYMS; step++) found = this.at(found.target);
    return found;
  }

  /** The object of just this name, as a definition means it. */
  at(parts: string[]): SqlObject {
    const initial = this.lookup(parts, this.current, this.outer !== undefined);
    const { id, kind } = initial.home;
    const entry = this.entries.get(id);
    if (entry) return this.lately(entry, initial);
    const before = kind === 'stored' ? this.outer?.entries.get(id)?.object : undefined;
    const object = before ? either(initial, before) : initial;
    return this.lastBlindCall > 0 && object.kind ? loosened(object) : object;
  }

  set(object: SqlObject): void {
    if (!isComputed(object.home.id)) this.put(object.home.id, { object, calls: this.calls });
  }

  /** A procedure or dynamic SQL runs. If it is `blind`, nothing at all is known of the SQL. */
  noteCall(isBlind: boolean): void {
    this.calls++;
    if (isBlind) this.lastBlindCall = this.calls;
  }

  /** What the script has done so far may have failed, been undone or been jumped over. */
  doubt(): void {
    this.noteCall(false);
  }

  /** Binds each arm from the present state, and leaves what holds after any of them. */
  choose(arms: (() => void)[]): void {
    const { journal } = this;
    const outcomes = new Map<string, Entry[]>();
    for (const arm of arms) {
      const undo = new Map<string, Entry | undefined>();
      this.journal = undo;
      arm();
      this.journal = undefined;
      for (const [id, before] of undo) {
        append(outcomes, id, this.entries.get(id) as Entry);
        this.put(id, before);
      }
    }
    this.journal = journal;
    for (const [id, entries] of outcomes) {
      const [{ object }] = entries as [Entry];
      if (entries.length < arms.length) entries.unshift(this.entries.get(id) ?? this.initialOf(object));
      const calls = entries.reduce((first, entry) => Math.min(first, entry.calls), Infinity);
      const merged =
        entries.length > MOST_ARMS ? loosened(object) : entries.map((entry) => entry.object).reduce(either);
      this.put(id, { object: merged, calls });
    }
  }

  temporaries(): SqlObject[] {
    this.temporaryList ??= this.changed().filter(({ home, kind }) => home.kind === 'temporary' && kind);
    return this.temporaryList;
  }

  changed(): SqlObject[] {
    return Array.from(this.entries.values(), ({ object }) => object);
  }

  private initialOf({ home }: SqlObject): Entry {
    const initial = home.kind === 'stored' ? this.lookup(home.parts, undefined, this.outer !== undefined) : undefined;
    return { object: initial?.home.id === home.id ? initial : unknownObject(home), calls: this.calls };
  }

  private lately({ object, calls }: Entry, initial: SqlObject): SqlObject {
    if (calls === this.calls || !object.kind) return object;
    if (calls < this.lastBlindCall || initial.isAlteredByCalls || object.hasStar) return loosened(object);
    return object.certain ? { ...object, certain: false } : object;
  }

  private put(id: string, entry: Entry | undefined): void {
    if (this.journal && !this.journal.has(id)) this.journal.set(id, this.entries.get(id));
    if (entry) this.entries.set(id, entry);
    else this.entries.delete(id);
    if (id.startsWith('#')) this.temporaryList = undefined;
  }
}
