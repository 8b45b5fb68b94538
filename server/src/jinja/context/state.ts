import { cached } from '../cache';
import { DateObject } from '../dates/date-object';
import type { Moment } from '../dates/moment';
import { parseIso } from '../dates/parse';
import { type Pendulum, utc } from '../dates/zones';
import { fail, unfaithful } from '../problem';
import type { TemplateContext } from '../types';
import { Dict, fromData } from '../values/collections';
import type { Value } from '../values/value';
import { isAtLeast } from './names';

const instantOf = cached(
  (iso) => (parseIso(iso) ?? fail('value', `The date '${iso}' of the context is not in ISO 8601.`)).instant,
);

/** What the objects of one render's context share. A template can change `params` and `conf`. */
export class RunState {
  readonly isAirflow3: boolean;
  readonly pendulum: Pendulum;
  private copies: { conf: Dict; params: Dict } | undefined = undefined;
  private readonly made = new Map<string, Value>();

  constructor(readonly context: TemplateContext) {
    this.isAirflow3 = context.airflow.major >= 3;
    this.pendulum = isAtLeast(context.airflow, { major: 2, minor: 8 }) ? 3 : 2;
  }

  get conf(): Dict {
    return this.copied().conf;
  }

  get params(): Dict {
    return this.copied().params;
  }

  get logicalDate(): Moment {
    return this.date(this.context.logicalDate) ?? unfaithful('A run of Airflow 2 with no logical date');
  }

  interval(end: 'dataIntervalStart' | 'dataIntervalEnd'): string | undefined {
    const advice = "only Airflow can tell it for this run; give 'data_interval_start' and its end in a context file";
    return this.context[end] ?? (this.context.isIntervalUnknown ? unfaithful('The data interval', advice) : undefined);
  }

  /** The same object each time, as in Airflow. */
  once(name: string, make: () => Value): Value {
    if (!this.made.has(name)) this.made.set(name, make());
    return this.made.get(name) ?? null;
  }

  /** As pendulum's DateTime, in UTC. */
  date(iso: string | undefined): Moment | null {
    const { pendulum } = this;
    if (iso === undefined) return null;
    return new DateObject({ kind: 'datetime', wall: instantOf(iso), zone: utc(pendulum), pendulum });
  }

  /** As the records of a run and a try have it: Python's datetime, which lacks pendulum's methods. */
  plainDate(iso: string | undefined): Moment | null {
    const zone = utc(this.isAirflow3 ? 'pydantic' : this.pendulum);
    return this.date(iso)?.with({ pendulum: undefined, zone }) ?? null;
  }

  /** For what the context lacks: nothing if Airflow lacks it too. `subject` starts a sentence. */
  requireComplete(subject: string, advice: string): void {
    if (!this.context.complete) unfaithful(subject, advice);
  }

  /** Both at once, since `params` takes the values that `conf` starts with. */
  private copied(): { conf: Dict; params: Dict } {
    if (this.copies) return this.copies;
    const conf = fromData(this.context.conf, 'dag_run.conf') as Dict;
    const params = fromData(this.context.params, 'params') as Dict;
    if (conf.size() > 0) params.update(conf, new Dict());
    this.copies = { conf, params };
    return this.copies;
  }
}
