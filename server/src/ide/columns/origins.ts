// Where a name in a rendering is written. A source map leads only to a macro's call, so the macro is run again with marks.
import { type FileSpan, lastIndexAtOrBefore, memoized, once, type Span } from '../../base';
import { type MappedSql, parseTemplate, type Template } from '../../jinja';
import { factsOf, type Pipeline } from '../../project';
import { writtenAt } from '../sql/cursor';
import type { Word } from './words';

/** A mark is a character of the Private Use Area, which stands in for a word's first letter and so moves nothing. */
const FIRST_MARK = 0xe000;
const MARKS = 6400;

/** For the nth rendering: where a stretch that holds the word stands letter for letter in a template. */
export function originFinder(
  pipeline: Pipeline,
  word: Word,
  renderings: MappedSql[],
  render: (pipeline: Pipeline) => MappedSql[],
): (index: number, span: Span) => FileSpan | undefined {
  const probe = once(() => {
    const places: { file: string; offset: number }[] = [];
    const template = memoized((file: string) => {
      const original = pipeline.template(file);
      const nextMark = (offset: number) =>
        places.length < MARKS ? String.fromCharCode(FIRST_MARK + places.push({ file, offset }) - 1) : undefined;
      return original && marked(original, word, nextMark);
    });
    return { places, renderings: render({ ...pipeline, template }) };
  });

  return (index, span) => {
    const rendering = renderings[index] as MappedSql;
    const verbatim = writtenAt(rendering, span);
    if (verbatim) return verbatim;
    const text = rendering.sql.slice(span.start, span.end);
    const [inside] = word.spansIn(text);
    if (!inside) return undefined;
    const sql = probe().renderings[index]?.sql;
    if (sql?.length !== rendering.sql.length) return undefined;
    const place = probe().places[sql.charCodeAt(span.start + inside.start) - FIRST_MARK];
    if (!place) return undefined;
    const start = place.offset - inside.start;
    const isSame = pipeline.template(place.file)?.text.startsWith(text, start);
    return isSame ? { file: place.file, span: { start, end: start + text.length } } : undefined;
  };
}

/** Where a template has the word outside its tags and its header. */
export function inTextOf(template: Template, word: Word): Span[] {
  const spans = word.spansIn(template.text).filter(({ start }) => start >= template.headerEnd);
  const texts = spans.length ? factsOf(template).nodes.filter(({ kind }) => kind === 'text') : [];
  return spans.filter(({ start }) => {
    const text = texts[lastIndexAtOrBefore(texts, start, ({ span }) => span.start)];
    return text !== undefined && start < text.span.end;
  });
}

function marked(template: Template, word: Word, nextMark: (offset: number) => string | undefined): Template {
  const spans = template.plain ? [] : inTextOf(template, word);
  if (!spans.length) return template;
  const letters = template.text.split('');
  for (const { start } of spans) letters[start] = nextMark(start) ?? (letters[start] as string);
  return parseTemplate(letters.join(''), { headerEnd: template.headerEnd });
}
