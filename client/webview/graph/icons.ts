import { memoized } from '../../../server/src/base';
import * as codicons from './codicons';

export type IconName = keyof typeof codicons;

const ICONS = { ...codicons };
const parsed = memoized((name: IconName) => new DOMParser().parseFromString(ICONS[name], 'image/svg+xml'));

export function svgIcon(name: IconName, size = 16): Element {
  const element = parsed(name).documentElement.cloneNode(true) as Element;
  for (const side of ['width', 'height']) element.setAttribute(side, `${size}`);
  element.setAttribute('aria-hidden', 'true');
  return element;
}
