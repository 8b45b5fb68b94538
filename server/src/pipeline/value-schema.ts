// The forms of value that many keys share.
import * as z from 'zod';

export const text = z.string().min(1, 'must not be empty');
/** One item stands for a list of it. */
export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item));
export const texts = listOf(text);
export const duration = z.string().regex(/^(\d{1,7}[smhd] ?)+$/, 'must be a duration such as 90s, 15m or 2h');
