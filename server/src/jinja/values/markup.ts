import { str } from './protocols';
import { substitute, textRepr } from './text';
import { TextObject, type Value } from './value';

const ENTITIES = new Map(Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', "'": '&#39;', '"': '&#34;' }));

/** What `tojson`, `escape` and `safe` give. Text that is added to it with `+` or `%` gets escaped as HTML. */
export class Markup extends TextObject {
  readonly typeName = 'Markup';

  override repr(): string {
    return `Markup(${textRepr(this.text)})`;
  }
}

export function escaped(value: Value): Markup {
  if (value instanceof Markup) return value;
  return new Markup(substitute(str(value), /[&<>'"]/g, (character) => ENTITIES.get(character) ?? character));
}

/** `text` as Markup if `original` is. */
export function likeText(original: Value, text: string): Value {
  return original instanceof Markup ? new Markup(text) : text;
}
