// What a comparison finds.
import type { Arguments, Value } from '../written';
import { diffOf } from './diff';
import { shown } from './values';
import { judge, type Verdict } from './verdict';

export interface Subject {
  kind: 'dag' | 'group' | 'task' | 'edge';
  /** An edge's is `a >> b`. */
  id: string;
}

export interface Difference extends Subject {
  /** A setting in Airflow's word, `sql`, or `presence` for what only one side has. */
  what: string;
  /** Null: that side doesn't have it. With `diff`, they say in which form the texts are shown. */
  pipeline: string | null;
  dag: string | null;
  /** Lines that start with `-` are the pipeline's, and those with `+` the DAG's. */
  diff?: string[];
}

export interface Uncompared extends Subject {
  what: string;
  why: string;
}

export interface Comparison {
  differences: Difference[];
  notCompared: Uncompared[];
}

type Judge = (ours: Value | undefined, theirs: Value | undefined, name: string) => Verdict;

/** Takes the findings about one subject. */
export class Report {
  constructor(
    private readonly found: Comparison,
    private readonly subject: Subject,
  ) {}

  about(kind: Subject['kind'], id: string): Report {
    return new Report(this.found, { kind, id });
  }

  differs(what: string, pipeline: string | null, dag: string | null, diff?: string[]): void {
    this.found.differences.push({ ...this.subject, what, pipeline, dag, ...(diff && { diff }) });
  }

  onlyIn(side: 'pipeline' | 'dag'): void {
    this.differs('presence', side === 'pipeline' ? 'present' : null, side === 'dag' ? 'present' : null);
  }

  cannotCompare(what: string, why: string): void {
    this.found.notCompared.push({ ...this.subject, what, why });
  }

  value(what: string, ours: Value | undefined, theirs: Value | undefined, verdict = judge(ours, theirs)): void {
    if (verdict === true) return;
    if (verdict) this.cannotCompare(what, `In the DAG it ${verdict.why}.`);
    else if (typeof ours === 'string' && typeof theirs === 'string' && `${ours}${theirs}`.includes('\n'))
      this.differs(what, 'text', 'text', diffOf(ours, theirs));
    else this.differs(what, ours === undefined ? null : shown(ours), theirs === undefined ? null : shown(theirs));
  }

  /** `defaults` has what a side takes where it gives nothing. */
  values(prefix: string, ours: Arguments, theirs: Arguments, defaults: Arguments = {}, judgeOne?: Judge): void {
    for (const name of new Set([...Object.keys(ours), ...Object.keys(theirs)])) {
      const [a, b] = [ours, theirs].map((side) => [side, defaults].find((it) => Object.hasOwn(it, name))?.[name]);
      this.value(prefix + name, a, b, judgeOne?.(a, b, name));
    }
  }
}
