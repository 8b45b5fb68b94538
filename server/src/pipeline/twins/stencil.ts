// A template as its tags, and the runs of SQL between them.
import type { Node, Span, StatementOf, Template } from '../../jinja';
import { nextRegion } from '../../tsql/regions';
import { masked } from '../masked';

export interface Stencil {
  /** Equal for templates whose tags, and the SQL strings, names and comments that hold them, are written alike. */
  key: string;
  /** Tags with nothing between them count as one. The last is whatever follows the last run. */
  tags: Tag[];
  texts: StatementOf<'text'>[];
  /** The index in `texts` of the run before each tag, and then their number. Only the first run can be empty. */
  runStarts: number[];
}

interface Tag extends Span {
  /** The tag with the SQL that a lint of it can see, if it stands in a string, name or comment. */
  region: Span | undefined;
}

const LONGEST_KEY = 10_000;
/** A string's N, and the character that tells it from the end of a name. */
const PREFIX = 2;
/** Tags that have none of these open and close nothing, so they needn't be masked. */
const REGION_MARK = /['"[\]]|--|\/\*|\*\//;

/** `nodes` are in the order of the text. Undefined for a template with too many tags to be worth comparing. */
export function stencilOf({ text, headerEnd }: Template, nodes: Node[]): Stencil | undefined {
  const tags: Tag[] = [];
  const texts = nodes.filter((node) => node.kind === 'text');
  const runStarts = [0];
  let done = headerEnd;
  let written = '';
  const addTag = (end: number, nextText: number): void => {
    tags.push({ start: done, end, region: undefined });
    runStarts.push(nextText);
    written += ` ${end - done}:${text.slice(done, end)}`;
  };
  texts.forEach(({ span: { start, end } }, index) => {
    // Jinja drops the CR of each line break, which is no tag.
    if (start > done && (start > done + 1 || text[done] !== '\r')) addTag(start, index);
    done = Math.max(done, end);
  });
  addTag(text.length, texts.length);
  if (written.length > LONGEST_KEY) return undefined;

  const sql = REGION_MARK.test(written) ? masked(text, nodes, 'x') : text;
  let held = runStarts[1] ? 'text' : '';
  let region = nextRegion(sql, headerEnd);
  for (let index = 0; region && index < tags.length; index++) {
    const tag = tags[index] as Tag;
    while (region && region.end <= tag.start) region = nextRegion(sql, region.end);
    if (!region || region.start >= tag.start) continue;
    const start = Math.max(0, region.start - PREFIX);
    tag.region = { start, end: Math.max(tag.end, region.end) };
    held += ` ${index} ${region.kind} ${tag.start - start} ${tag.region.end - start}:${text.slice(start, tag.region.end)}`;
    if (held.length > LONGEST_KEY) return undefined;
  }
  return { key: `${tags.length}${written}${held}`, tags, texts, runStarts };
}

/** The index of a tag around which the span lies, or -1. */
export function tagAround({ tags }: Stencil, { start, end }: Span): number {
  return tags.map((tag) => tag.region ?? tag).findIndex((around) => around.start <= start && end <= around.end);
}

/** A span around a tag of one template, in another with the same key. */
export function moved({ start, end }: Span, tag: number, from: Stencil, to: Stencil): Span {
  const shift = (to.tags[tag] as Tag).start - (from.tags[tag] as Tag).start;
  return { start: start + shift, end: end + shift };
}
