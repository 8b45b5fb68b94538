// Whether the delimiters that values wrote break the strings, names and comments around them.
import { lastIndexAtOrBefore, memoized, type Span } from '../../base';
import { eachRegion, type Region } from '../../tsql';

type Kind = Region['kind'];

/** Where in its region a value's delimiter breaks it; undefined if none does. */
export type Breach = number | undefined;

/** `closer` is the one that is escaped by doubling it. The `tags` are printable, so that Python's repr keeps them. */
const KINDS: Record<Kind, { closer?: string; delimiters: RegExp; tags: string }> = {
  string: { closer: "'", delimiters: /'+/g, tags: '\u2bc0\u2bc1' },
  bracket: { closer: ']', delimiters: /\[+|\]+/g, tags: '\u2bc2\u2bc3' },
  quoted: { closer: '"', delimiters: /"+/g, tags: '\u2bc4\u2bc5' },
  lineComment: { delimiters: /--|(?<![\r\n])[\r\n]+(?![\r\n]|[ \t\r\n]*$)/g, tags: '\u2bc6\u2bc7' },
  blockComment: { delimiters: /\/\*|\*\//g, tags: '\u2bc8\u2bc9' },
};
const TAG = /[\u2bc0-\u2bc9]/g;

export function hasDelimiter(text: string): boolean {
  return Object.values(KINDS).some(({ delimiters }) => text.search(delimiters) >= 0);
}

export function delimitersIn(text: string, kind: Kind): Span[] {
  return [...text.matchAll(KINDS[kind].delimiters)].map(({ 0: found, index }) => ({
    start: index,
    end: index + found.length,
  }));
}

export function withTags(text: string): string {
  return Object.values(KINDS).reduce(
    (tagged, { delimiters, tags }) => tagged.replace(delimiters, `${tags[0]}$&${tags[1]}`),
    text.replace(TAG, ''),
  );
}

/** Of each region of scripts that were rendered from values `withTags`, by its text without them. */
export function breachesByText(scripts: string[]): Map<string, Breach> {
  const breaches = new Map<string, Breach>();
  for (const tagged of scripts) addBreaches(breaches, tagged);
  return breaches;
}

function addBreaches(breaches: Map<string, Breach>, tagged: string): void {
  const sql = tagged.replace(TAG, '');
  const tags = [...tagged.matchAll(TAG)].map(({ 0: tag, index }, removed) => ({ tag, at: index - removed }));
  const delimitersOf = memoized((kind: Kind): Span[] => {
    const [opening, closing] = KINDS[kind].tags;
    const own = tags.filter(({ tag }) => tag === opening || tag === closing);
    return own.flatMap(({ tag, at }, index) => {
      const next = own[index + 1];
      return tag === opening && next && next.tag === closing ? [{ start: at, end: next.at }] : [];
    });
  });
  for (const region of eachRegion(sql)) {
    const text = sql.slice(region.start, region.end);
    breaches.set(text, breaches.get(text) ?? breachOf(sql, region, delimitersOf(region.kind)));
  }
}

/** For SQL with no tags. It sees only those of `values` that stand in it whole, and not escaped. */
export function breachFinder(sql: string, values: string[]): (region: Region) => Breach {
  const delimitersOf = memoized((kind: Kind): Span[] => {
    if (values.length === 0) return [];
    const { closer } = KINDS[kind];
    const found = new Map<number, Span>();
    const text = folded(sql);
    const insides = insidesOf(text);
    for (const value of values.map(folded)) {
      const own = delimitersIn(value, kind);
      // Delimiters alone can't be told from the template's.
      if (own.length === 0 || !/[a-z\d\x80-\uffff]/.test(value)) continue;
      const escaped = closer ? value.replaceAll(closer, closer + closer) : value;
      const marked = escaped === value ? insides : insides.replaceAll(escaped, '\0'.repeat(escaped.length));
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
        for (const { start, end } of marked[at] === '\0' ? [] : own)
          found.set(at + start, { start: at + start, end: at + end });
    }
    return [...found.values()].sort((a, b) => a.start - b.start);
  });
  return (region) => breachOf(sql, region, delimitersOf(region.kind));
}

/** Blank but for what stands between the first and last character of each region. */
function insidesOf(sql: string): string {
  let insides = '';
  for (const { start, end } of eachRegion(sql)) insides = insides.padEnd(start + 1) + sql.slice(start + 1, end - 1);
  return insides.padEnd(sql.length);
}

function breachOf(sql: string, region: Region, delimiters: Span[]): Breach {
  const { kind } = region;
  const { closer } = KINDS[kind];
  const countBefore = (offset: number) => lastIndexAtOrBefore(delimiters, offset - 1, ({ start }) => start) + 1;
  const inside = delimiters.slice(countBefore(region.start), countBefore(region.end + Number(kind === 'lineComment')));
  let depth = 0;
  for (const { start, end } of inside) {
    const text = sql.slice(start, end);
    const count = (mark: string): number => text.split(mark).length - 1;
    // The value opened it too, so it is a piece of SQL.
    if (start === region.start) return undefined;
    if (kind === 'blockComment') depth += count('/*') - count('*/');
    const isBreach = closer ? count(closer) % 2 === 1 : start === region.end && /^[ \t\r\n]*$/.test(text);
    if (isBreach || depth < 0) return start - region.start;
  }
  return inside[0] && depth !== 0 ? inside[0].start - region.start : undefined;
}

/** In lower case, as far as that keeps every offset. */
function folded(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
