import { withoutEndMark } from '../../base';
import { parseTemplate, type Template } from '../../jinja';
import { nextRegion, type Region } from '../../tsql';

/** Jinja reads every line break as LF. In plain SQL, one inside a string or a quoted name is data, and stays as saved. */
export function parseSql(
  text: string,
  { headerEnd = 0, plain, aliases }: { headerEnd?: number; plain: boolean; aliases?: boolean },
): Template {
  const sql = withoutEndMark(text);
  return parseTemplate(sql, { headerEnd, plain, aliases, asSaved: plain ? quotedWithCr(sql, headerEnd) : [] });
}

function quotedWithCr(text: string, start: number): Region[] {
  const found: Region[] = [];
  if (!text.includes('\r')) return found;
  for (let region = nextRegion(text, start); region; region = nextRegion(text, region.end)) {
    const isQuoted = region.closed && region.kind !== 'lineComment' && region.kind !== 'blockComment';
    if (isQuoted && text.slice(region.start, region.end).includes('\r')) found.push(region);
  }
  return found;
}
