// A template as its tags, and the runs of SQL between them.
import type { Node, Span, StatementOf, Template } from '../../jinja';
import { regions } from '../../tsql/regions';
import { regionHolding } from '../facts';
import { masked } from '../masked';

export interface Stencil {
  /** Equal for templates whose tags, and the SQL strings, names and comments that hold them, are written alike. */
  key: string;
  /** Tags with nothing between them count as one. The last is whatever follows the last run. */
  tags: Tag[];
  /** The text before each tag. Only the first can be empty. */
  runs: StatementOf<'text'>[][];
}

interface Tag extends Span {
  /** With the SQL that a lint of the tag can see. */
  around: Span;
}

const LONGEST_KEY = 10_000;
/** A string's N, and the character that tells it from the end of a name. */
const PREFIX = 2;

/** `nodes` are in the order of the text. Undefined for a template with too many tags to be worth comparing. */
export function stencilOf({ text, headerEnd }: Template, nodes: Node[]): Stencil | undefined {
  const tags: Tag[] = [];
  let run: StatementOf<'text'>[] = [];
  const runs = [run];
  let done = headerEnd;
  const addTag = (end: number): void => void tags.push({ start: done, end, around: { start: done, end } });
  for (const node of nodes) {
    if (node.kind !== 'text') continue;
    const { start, end } = node.span;
    // Jinja drops the CR of each line break, which is no tag.
    if (start > done && (start > done + 1 || text[done] !== '\r')) {
      addTag(start);
      run = [];
      runs.push(run);
    }
    run.push(node);
    done = Math.max(done, end);
  }
  addTag(text.length);

  const sqlRegions = regions(masked(text, nodes, 'x'));
  let key = runs[0]?.length ? 'text' : '';
  for (const { start, end, around } of tags) {
    const region = regionHolding(sqlRegions, start);
    if (region) {
      around.start = Math.max(0, region.start - PREFIX);
      around.end = Math.max(end, region.end);
      key += `${region.kind} ${start - around.start} ${end - start}`;
    }
    key += ` ${around.end - around.start}:${text.slice(around.start, around.end)}`;
    if (key.length > LONGEST_KEY) return undefined;
  }
  return { key, tags, runs };
}

/** The index of a tag around which the span lies, or -1. */
export function tagAround({ tags }: Stencil, { start, end }: Span): number {
  return tags.findIndex(({ around }) => around.start <= start && end <= around.end);
}

/** A span around a tag of one template, in another with the same key. */
export function moved({ start, end }: Span, tag: number, from: Stencil, to: Stencil): Span {
  const shift = (to.tags[tag] as Tag).start - (from.tags[tag] as Tag).start;
  return { start: start + shift, end: end + shift };
}
