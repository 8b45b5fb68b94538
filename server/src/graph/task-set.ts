// Sets of tasks with a bit for each, so that a question about thousands of them takes a few dozen steps.
import { append } from '../base';

/** Tasks by their index in a graph. It never changes, and stores only the words from its first task to its last. */
export class TaskSet {
  static readonly EMPTY = new TaskSet(0, new Int32Array(0));

  private constructor(
    /** The number of the first word. */
    private readonly first: number,
    private readonly words: Int32Array,
  ) {}

  /** These tasks, and those of the other sets. */
  static of(indexes: readonly number[], others: readonly TaskSet[] = []): TaskSet {
    if (!indexes.length && others.length < 2) return others[0] ?? TaskSet.EMPTY;
    let first = Infinity;
    let end = 0;
    for (const index of indexes) {
      first = Math.min(first, index >>> 5);
      end = Math.max(end, (index >>> 5) + 1);
    }
    for (const other of others) {
      if (!other.words.length) continue;
      first = Math.min(first, other.first);
      end = Math.max(end, other.first + other.words.length);
    }
    if (!end) return TaskSet.EMPTY;
    const words = new Int32Array(end - first);
    for (const other of others) unite(words, other.words, other.first - first);
    for (const index of indexes) (words[(index >>> 5) - first] as number) |= 1 << index;
    return new TaskSet(first, words);
  }

  /** The tasks that are in each of these sets; none if there is no set. */
  static sharedBy(sets: readonly TaskSet[]): TaskSet {
    return sets.length ? sets.reduce((all, set) => all.within(set)) : TaskSet.EMPTY;
  }

  get isEmpty(): boolean {
    return !this.words.length;
  }

  get size(): number {
    return this.words.reduce((count, word) => count + bitCount(word), 0);
  }

  has(index: number): boolean {
    return (this.word(index >>> 5) & (1 << index)) !== 0;
  }

  within(other: TaskSet): TaskSet {
    return other.isEmpty ? other : this.masked(other, 0);
  }

  without(other: TaskSet): TaskSet {
    return other.isEmpty ? this : this.masked(other, -1);
  }

  equals(other: TaskSet): boolean {
    const { first, words } = other;
    return (
      this.first === first && this.words.length === words.length && this.words.every((word, at) => word === words[at])
    );
  }

  /** In rising order. */
  indexes(most = Infinity): number[] {
    const found: number[] = [];
    for (let at = 0; at < this.words.length && found.length < most; at++) {
      for (let rest = this.words[at] as number; rest && found.length < most; rest &= rest - 1)
        found.push((this.first + at) * 32 + 31 - Math.clz32(rest & -rest));
    }
    return found;
  }

  /** Gives one and the same object for equal sets, so that they can be the keys of a Map. */
  static interner(): (set: TaskSet) => TaskSet {
    const byHash = new Map<number, TaskSet[]>();
    return (set) => {
      const hash = set.words.reduce((sum, word) => Math.imul(sum ^ word ^ (sum >>> 15), 0x01000193), set.first);
      const known = byHash.get(hash)?.find((other) => other.equals(set));
      if (!known) append(byHash, hash, set);
      return known ?? set;
    };
  }

  private word(number: number): number {
    const at = number - this.first;
    return at >= 0 && at < this.words.length ? (this.words[at] as number) : 0;
  }

  /** What is in `other` too, or with `flip` at -1 what is not. */
  private masked(other: TaskSet, flip: 0 | -1): TaskSet {
    const kept = (number: number): number => this.word(number) & (other.word(number) ^ flip);
    let first = this.first;
    let end = first + this.words.length;
    while (first < end && !kept(first)) first++;
    while (first < end && !kept(end - 1)) end--;
    if (first === end) return TaskSet.EMPTY;
    if (end - first === this.words.length && this.words.every((word, at) => word === kept(first + at))) return this;
    const words = new Int32Array(end - first);
    for (let number = first; number < end; number++) words[number - first] = kept(number);
    return new TaskSet(first, words);
  }
}

function unite(into: Int32Array, other: Int32Array, offset: number): void {
  for (let at = 0; at < other.length; at++) (into[offset + at] as number) |= other[at] as number;
}

function bitCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
