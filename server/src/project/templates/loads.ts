// The templates that a template includes, imports or extends.

import { insidePath } from '../../base';
import type { Template } from '../../jinja';
import { referencesOf } from './facts';

export interface Loads {
  /** Undefined stands for a path that is computed. */
  paths: (string | undefined)[];
  /** It extends another. */
  isChild: boolean;
}

/** A file that doesn't match needn't be parsed to tell that it loads nothing. */
export const LOADING_TAG = /\{%[^\w{]*(?:include|import|from|extends)/;

export const NO_LOADS: Loads = { paths: [], isChild: false };

export function loadsIn(template: Template): Loads {
  return {
    paths: referencesOf(template).templates.map(({ path }) => path && (insidePath(path.replace(/^\/+/, '')) ?? '')),
    isChild: template.body.some(({ kind }) => kind === 'extends'),
  };
}
