import { secretMasker } from '../render';
import { type Snapshot, traceOf } from './snapshot';

export interface Hint {
  offset: number;
  label: string;
  /** Plain text, when the label is not all of it. */
  tooltip?: string;
}

const STAND_IN = 'This comes from a stand-in. Airflow works out the real value.';
const LABEL_LENGTH = 48;
const TOOLTIP_LENGTH = 2000;
/** More different values than these fit in neither. */
const MOST_VALUES = 200;

/** After each `{{ }}` and `<< >>`, what it printed, and after each placeholder its value. */
export function hints(snapshot: Snapshot, file: string): Hint[] {
  const mask = secretMasker(snapshot.pipeline, snapshot.context);
  const byTag = new Map<number, Set<string>>();
  const standIns = new Set<number>();
  for (const { span, text, isStandIn } of traceOf(snapshot, file).printed) {
    if (isStandIn) standIns.add(span.end);
    const texts = byTag.get(span.end) ?? new Set();
    if (texts.size < MOST_VALUES) byTag.set(span.end, texts.add(mask(text)));
  }
  return [...byTag]
    .sort(([a], [b]) => a - b)
    .map(([offset, texts]) => {
      const oneLine = [...texts].map(
        (text) => shortened(text, TOOLTIP_LENGTH).replace(/\s+/g, ' ').trim() || '(empty)',
      );
      const label = shortened(oneLine.join(' | '), LABEL_LENGTH);
      const whole = shortened([...texts].join('\n'), TOOLTIP_LENGTH);
      if (standIns.has(offset)) return { offset, label: `${label} (stand-in)`, tooltip: `${whole}\n\n${STAND_IN}` };
      return label === whole || !whole ? { offset, label } : { offset, label, tooltip: whole };
    });
}

export function shortened(text: string, length: number): string {
  // A cut must not split a surrogate pair.
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
