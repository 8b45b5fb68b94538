// Codicons as SVG rather than as a font, so that they can be part of the drawing.
import copy from '@vscode/codicons/src/icons/copy.svg?raw';
import error from '@vscode/codicons/src/icons/error.svg?raw';
import play from '@vscode/codicons/src/icons/play.svg?raw';
import fit from '@vscode/codicons/src/icons/screen-full.svg?raw';
import warning from '@vscode/codicons/src/icons/warning.svg?raw';
import wrap from '@vscode/codicons/src/icons/word-wrap.svg?raw';
import zoomIn from '@vscode/codicons/src/icons/zoom-in.svg?raw';
import zoomOut from '@vscode/codicons/src/icons/zoom-out.svg?raw';

const ICONS = { copy, error, fit, play, warning, wrap, zoomIn, zoomOut };

export type IconName = keyof typeof ICONS;

/** An icon of 16 by 16. */
export function icon(name: IconName): Element {
  const element = new DOMParser().parseFromString(ICONS[name], 'image/svg+xml').documentElement;
  element.setAttribute('aria-hidden', 'true');
  return element;
}
