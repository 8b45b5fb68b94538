// What a query is made of. Nothing is told of a change: when an answer is asked for, it looks at what it has read.
// A large pipeline has a million reads, so each is one slot in an array, where a signals library makes an object.

/** What an answer can read. */
interface Source {
  /** The last run that has noted it. */
  readIn: number;
  hasChangedSince(time: number): boolean;
}

/** It counts the changes of inputs. */
let clock = 0;
/** The reads of the runs under way, each run's above those of its caller. */
const reads: Source[] = [];
let runs = 0;
/** The number of the innermost run, or 0 if reads are not noted. */
let run = 0;

/** A value that is set from outside. */
export class Input<Value> implements Source {
  readIn = 0;
  private changedAt = 0;

  constructor(private current: Value) {}

  get value(): Value {
    noteRead(this);
    return this.current;
  }

  set value(value: Value) {
    if (value !== this.current) this.changedAt = ++clock;
    this.current = value;
  }

  hasChangedSince(time: number): boolean {
    return this.changedAt > time;
  }
}

export interface Rule<Result> {
  compute(first: unknown, second: unknown, third: unknown): Result;
  reuse?: ((earlier: Result, fresh: Result) => Result) | undefined;
}

const NEVER = -1;
const UNDER_WAY = -2;

/** What a rule gives for some arguments, or throws. It is worked out again once something that it has read changes. */
export class Answer<Result> implements Source {
  readIn = 0;
  private changedAt = 0;
  private checkedAt = NEVER;
  private sources: Source[] | undefined = undefined;
  private result: Result | undefined = undefined;
  private failure: { thrown: unknown } | undefined = undefined;

  constructor(
    private readonly rule: Rule<Result>,
    private readonly first?: unknown,
    private readonly second?: unknown,
    private readonly third?: unknown,
  ) {}

  get value(): Result {
    noteRead(this);
    if (this.checkedAt === UNDER_WAY) throw new Error('A query depends on itself.');
    if (this.checkedAt !== clock) this.refresh();
    if (this.failure) throw this.failure.thrown;
    return this.result as Result;
  }

  hasChangedSince(time: number): boolean {
    if (this.checkedAt === UNDER_WAY) return true;
    if (this.checkedAt !== clock) this.refresh();
    return this.changedAt > time;
  }

  private refresh(): void {
    const now = clock;
    let { checkedAt } = this;
    this.checkedAt = UNDER_WAY;
    try {
      if (this.isStale(checkedAt)) this.compute();
      checkedAt = now;
    } finally {
      this.checkedAt = checkedAt;
    }
  }

  /** In the order of the reads, since a change in an earlier one may mean that a later one is not asked for. */
  private isStale(checkedAt: number): boolean {
    if (!this.sources) return true;
    for (const source of this.sources) if (source.hasChangedSince(checkedAt)) return true;
    return false;
  }

  private compute(): void {
    const { rule, result: earlier } = this;
    const outer = run;
    const start = reads.length;
    run = ++runs;
    try {
      const fresh = rule.compute(this.first, this.second, this.third);
      this.result = rule.reuse && earlier !== undefined && fresh !== undefined ? rule.reuse(earlier, fresh) : fresh;
      if (this.result !== earlier || this.failure) this.changedAt = clock;
      this.failure = undefined;
    } catch (thrown) {
      this.failure = { thrown };
      this.changedAt = clock;
    } finally {
      run = outer;
      this.sources = reads.splice(start);
    }
  }
}

/** The query under way doesn't depend on what this reads. */
export function untracked<Result>(read: () => Result): Result {
  const outer = run;
  run = 0;
  try {
    return read();
  } finally {
    run = outer;
  }
}

function noteRead(source: Source): void {
  if (run === 0 || source.readIn === run) return;
  source.readIn = run;
  reads.push(source);
}
