// The templates that a template includes, imports or extends.

import { insidePath, withoutEndMark } from '../../base';
import { parseTemplate, type Template } from '../../jinja';
import { referencesOf } from './facts';

export interface Loads {
  /** Undefined stands for a path that is computed. */
  paths: (string | undefined)[];
  /** What the computed ones begin with. */
  starts?: string[];
  /** It extends another. */
  isChild: boolean;
}

/** A file that doesn't match needn't be parsed to tell that it loads nothing. */
export const LOADING_TAG = /\{%[^\w{]*(?:include|import|from|extends)/;

export const NO_LOADS: Loads = { paths: [], isChild: false };

const LOADING_TAGS = new RegExp(LOADING_TAG, 'g');

/** Every file is asked this, and imports stand at the top, so it is parsed only as far as they go. */
export function loadsInText(text: string, headerEnd: number): Loads {
  if (!text.includes('{%')) return NO_LOADS;
  let lastTagAt = -1;
  LOADING_TAGS.lastIndex = headerEnd;
  for (let tag = LOADING_TAGS.exec(text); tag; tag = LOADING_TAGS.exec(text)) lastTagAt = tag.index;
  return lastTagAt < 0 ? NO_LOADS : loadsIn(parseTemplate(withoutEndMark(text), { headerEnd, lastTagAt }));
}

export function loadsIn(template: Template): Loads {
  const { templates } = referencesOf(template);
  return {
    starts: templates.flatMap(({ starts }) => starts ?? []),
    paths: templates.map(({ path }) => path && (insidePath(path.replace(/^\/+/, '')) ?? '')),
    isChild: template.body.some(({ kind }) => kind === 'extends'),
  };
}
