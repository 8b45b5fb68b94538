import { MANIFEST, type Pipeline, type TextEdit } from './model';

/** Sets a top-level key of the manifest or of a file's header, which is made if need be. `value` is YAML on one line. */
export function settingEdit(pipeline: Pipeline, file: string, key: string, value: string): TextEdit | undefined {
  const text = pipeline.text(file);
  const yaml = pipeline.yaml(file);
  if (text === undefined || yaml?.syntaxErrors.length) return undefined;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const entry = `${key}: ${value}`;
  const edit = (start: number, end: number, inserted: string): TextEdit => ({
    file,
    span: { start, end },
    text: inserted,
  });
  if (!yaml) return edit(0, 0, ['/* sqldag', entry, '*/', ''].join(newline));

  if (yaml.dataAt([key]) !== undefined) {
    const { start } = yaml.keyAt([key]).span;
    const written = text.slice(start, yaml.valueAt([key]).span.end).trimEnd();
    // The spans of quoted text leave out the quotes.
    const quote = /['"]/;
    const end = start + written.length;
    return edit(start - Number(quote.test(text[start - 1] ?? '')), end + Number(quote.test(text[end] ?? '')), entry);
  }
  const { start, end } = yaml.span;
  if (!(yaml.data instanceof Map))
    return yaml.data === null ? edit(end, end, `${newline}${entry}${newline}`) : undefined;
  const first = yaml.valueAt([]).span.start;
  if (text[first] === '{') return edit(first + 1, first + 1, ` ${entry},`);
  // In `/* sqldag key: value */`, YAML counts columns from the end of the word.
  const indent = ' '.repeat(first - Math.max(start, text.lastIndexOf('\n', first) + 1));
  const last = start + text.slice(start, end).trimEnd().length;
  const closer = file !== MANIFEST && !text.slice(last, end).includes('\n') ? newline : '';
  return edit(last, last, `${newline}${indent}${entry}${closer}`);
}
