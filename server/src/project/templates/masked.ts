import type { Node } from '../../jinja';

/**
 * A template's text at the same length and lines, with `filler` for each character of a tag or header, and `printed`
 * for those of a tag that prints. `nodes` are in the order of the text.
 */
export function masked(text: string, nodes: Node[], filler: string, printed = filler): string {
  let result = '';
  const maskTo = (end: number, letter: string): void => {
    const tags = text.slice(result.length, end);
    result += /[\r\n]/.test(tags)
      ? tags.replace(/[^\r\n]+/g, (line) => letter.repeat(line.length))
      : letter.repeat(tags.length);
  };
  for (const { kind, span } of nodes) {
    if ((kind !== 'text' && kind !== 'output') || span.start < result.length) continue;
    maskTo(span.start, filler);
    if (kind === 'text') result += text.slice(span.start, span.end);
    else maskTo(span.end, printed);
  }
  maskTo(text.length, filler);
  return result;
}
