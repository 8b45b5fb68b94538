// A param in words, for hover and completion.

import { expectedTypes, type Param } from '../config';
import { dataToJson } from '../jinja';
import { shortened } from './hints';

export function paramType(param: Param): string {
  return expectedTypes(param).join(' | ') || 'any';
}

export function paramDefault({ default: value }: Param): string | undefined {
  return value === undefined ? undefined : shortened(dataToJson(value), 200);
}

export function paramDescription({ keywords }: Param): string | undefined {
  const description = keywords.get('description') ?? keywords.get('description_md') ?? keywords.get('title');
  const choices = keywords.get('enum');
  const parts = [description, Array.isArray(choices) && `One of ${choices.map(dataToJson).join(', ')}.`];
  return parts.filter(Boolean).join('\n\n') || undefined;
}
