import { allowLength, allowSize, repeatText, spend } from '../budget';
import { fail } from '../problem';
import type { BinaryOperator, CompareOperator } from '../tree';
import { Range } from './collections';
import { percentFormat } from './format-percent';
import { escaped, likeText, Markup } from './markup';
import { arithmetic } from './numbers';
import { compare, contains, equals, toIndex, wrongType } from './protocols';
import { codePoints } from './text';
import { asInteger, asNumber, asSequence, asText, aType, defined, PyObject, Tuple, type Value } from './value';

export function binary(operator: BinaryOperator, wrappedLeft: Value, wrappedRight: Value): Value {
  const left = defined(wrappedLeft);
  if (operator === '%' && asText(left) !== undefined) return percentFormat(left, wrappedRight);
  const right = defined(wrappedRight);
  const [number, otherNumber] = [asNumber(left), asNumber(right)];
  if (number !== undefined && otherNumber !== undefined) return arithmetic(operator, number, otherNumber);
  const advice = operator === '+' && [left, right].some((it) => typeof it === 'string') ? " Join them with '~'." : '';
  return (
    (operator === '+' ? concatenate(left, right) : undefined) ??
    (operator === '*' ? (repeat(left, right) ?? repeat(right, left)) : undefined) ??
    (left instanceof PyObject ? left.operate?.(operator, right, false) : undefined) ??
    (right instanceof PyObject ? right.operate?.(operator, left, true) : undefined) ??
    fail('type', `Python has no '${operator}' between ${aType(left)} and ${aType(right)}.${advice}`)
  );
}

export function signed(operator: '+' | '-' | 'abs', operand: Value): Value {
  const value = defined(operand);
  const number = asNumber(value);
  if (number === undefined) {
    const result = value instanceof PyObject ? value.signed?.(operator) : undefined;
    return result ?? fail('type', `Python has no '${operator}' for ${aType(value)}.`);
  }
  return operator === '-' || (operator === 'abs' && (number < 0 || Object.is(number, -0))) ? -number : number;
}

export function comparison(operator: CompareOperator, left: Value, right: Value): boolean {
  switch (operator) {
    case '==':
      return equals(left, right);
    case '!=':
      return !equals(left, right);
    case 'in':
      return contains(right, left);
    case 'not in':
      return !contains(right, left);
    case '<':
      return compare(left, right) < 0;
    case '<=':
      return compare(left, right) <= 0;
    case '>':
      return compare(left, right) > 0;
    case '>=':
      return compare(left, right) >= 0;
  }
}

/** `value[start:stop:step]` */
export function slice(wrapped: Value, start: Value, stop: Value, step: Value = null): Value {
  const value = defined(wrapped);
  if (value instanceof Range) {
    const [first, last, stride] = sliceBounds(value.size(), start, stop, step);
    const at = (index: number) => value.start + BigInt(index) * value.step;
    return new Range(at(first), at(last), value.step * BigInt(stride));
  }
  const text = asText(value);
  const items = text === undefined ? asSequence(value) : codePoints(text);
  if (items === undefined) fail('type', `Python can't take a slice of ${aType(value)}.`);
  const [first, last, stride] = sliceBounds(items.length, start, stop, step);
  if (typeof items === 'string' && stride === 1) return likeText(value, items.slice(first, last));
  const picked: Value[] = [];
  spend(Math.max(0, Math.ceil((last - first) / stride)));
  for (let at = first; stride > 0 ? at < last : at > last; at += stride) picked.push(items[at] ?? null);
  if (text !== undefined) return likeText(value, picked.join(''));
  return Array.isArray(value) ? picked : new Tuple(picked);
}

export function sliceBounds(length: number, start: Value, stop: Value, step: Value): [number, number, number] {
  const stride = step === null ? 1 : toIndex(step, 'the step of a slice');
  if (stride === 0) fail('value', "The step of a slice can't be zero.");
  const [lowest, highest] = stride > 0 ? [0, length] : [-1, length - 1];
  const bound = (value: Value, fallback: number) => {
    if (value === null) return fallback;
    const index = Number(asInteger(value) ?? wrongType(value, 'the bound of a slice', 'an int'));
    return Math.min(highest, Math.max(lowest, index < 0 ? index + length : index));
  };
  return [bound(start, stride > 0 ? lowest : highest), bound(stop, stride > 0 ? highest : lowest), stride];
}

function concatenate(left: Value, right: Value): Value | undefined {
  const [text, otherText] = [asText(left), asText(right)];
  if (text !== undefined && otherText !== undefined) {
    allowLength(text.length + otherText.length);
    const isMarkup = left instanceof Markup || right instanceof Markup;
    return isMarkup ? new Markup(escaped(left).text + escaped(right).text) : text + otherText;
  }
  const [items, others] = [asSequence(left), asSequence(right)];
  if (!items || !others || Array.isArray(left) !== Array.isArray(right)) return undefined;
  allowSize(items.length + others.length);
  spend((items.length + others.length) >> 4);
  return Array.isArray(left) ? [...items, ...others] : new Tuple([...items, ...others]);
}

function repeat(value: Value, times: Value): Value | undefined {
  const items = asText(value) ?? asSequence(value);
  if (items === undefined || asInteger(times) === undefined) return undefined;
  const count = toIndex(times, 'the number of repeats');
  if (typeof items === 'string') return likeText(value, repeatText(items, count));
  const length = items.length * Math.max(0, count);
  allowSize(length);
  spend(length);
  const repeated = Array.from({ length }, (_, at) => items[at % items.length] ?? null);
  return Array.isArray(value) ? repeated : new Tuple(repeated);
}
