/** A stretch of T-SQL in which keywords mean nothing. It includes its delimiters; `end` is exclusive. */
export interface Region {
  kind: 'string' | 'bracket' | 'quoted' | 'lineComment' | 'blockComment';
  start: number;
  end: number;
  /** False when the text ends first. A line comment is always closed, and leaves out its line break. */
  closed: boolean;
}

/** The strings, delimited names and comments of `sql`, in order. */
export function regions(sql: string): Region[] {
  const found: Region[] = [];
  const opener = /['"[]|--|\/\*/g;
  for (let match = opener.exec(sql); match; match = opener.exec(sql)) {
    const region = regionAt(sql, match.index);
    found.push(region);
    opener.lastIndex = region.end;
  }
  return found;
}

/** The same lines at the same offsets, with blanks for comments and for what strings hold. */
export function codeOnly(sql: string): string {
  let result = '';
  for (const { kind, start, end } of regions(sql)) {
    if (kind === 'bracket' || kind === 'quoted') continue;
    const kept = kind === 'string' ? start + 1 : start;
    result += sql.slice(result.length, kept) + sql.slice(kept, end).replace(/[^\n]/g, ' ');
  }
  return result + sql.slice(result.length);
}

/** The region whose opening mark is at `start`. */
export function regionAt(sql: string, start: number): Region {
  switch (sql[start]) {
    case "'":
      return delimited('string', "'", sql, start);
    case '"':
      return delimited('quoted', '"', sql, start);
    case '[':
      return delimited('bracket', ']', sql, start);
    case '-':
      return lineComment(sql, start);
    default:
      return blockComment(sql, start);
  }
}

function delimited(kind: Region['kind'], closer: string, sql: string, start: number): Region {
  let at = sql.indexOf(closer, start + 1);
  // A doubled closer stands for itself.
  while (at >= 0 && sql[at + 1] === closer) at = sql.indexOf(closer, at + 2);
  return { kind, start, end: at < 0 ? sql.length : at + 1, closed: at >= 0 };
}

function lineComment(sql: string, start: number): Region {
  const lineBreak = /[\r\n]/g;
  lineBreak.lastIndex = start;
  return { kind: 'lineComment', start, end: lineBreak.exec(sql)?.index ?? sql.length, closed: true };
}

function blockComment(sql: string, start: number): Region {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = start;
  let depth = 0;
  for (let match = mark.exec(sql); match; match = mark.exec(sql)) {
    depth += match[0] === '/*' ? 1 : -1;
    if (depth === 0) return { kind: 'blockComment', start, end: mark.lastIndex, closed: true };
  }
  return { kind: 'blockComment', start, end: sql.length, closed: false };
}
