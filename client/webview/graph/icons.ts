// Codicons as SVG rather than as a font, so that they can be part of the drawing.
import checklist from '@vscode/codicons/src/icons/checklist.svg?raw';
import open from '@vscode/codicons/src/icons/chevron-down.svg?raw';
import folded from '@vscode/codicons/src/icons/chevron-right.svg?raw';
import waiting from '@vscode/codicons/src/icons/circle-large.svg?raw';
import cancelled from '@vscode/codicons/src/icons/circle-slash.svg?raw';
import foldAll from '@vscode/codicons/src/icons/collapse-all.svg?raw';
import held from '@vscode/codicons/src/icons/debug-pause.svg?raw';
import skipped from '@vscode/codicons/src/icons/debug-step-over.svg?raw';
import error from '@vscode/codicons/src/icons/error.svg?raw';
import unfoldAll from '@vscode/codicons/src/icons/expand-all.svg?raw';
import extensions from '@vscode/codicons/src/icons/extensions.svg?raw';
import eye from '@vscode/codicons/src/icons/eye.svg?raw';
import branch from '@vscode/codicons/src/icons/git-branch.svg?raw';
import history from '@vscode/codicons/src/icons/history.svg?raw';
import loading from '@vscode/codicons/src/icons/loading.svg?raw';
import pass from '@vscode/codicons/src/icons/pass.svg?raw';
import play from '@vscode/codicons/src/icons/play.svg?raw';
import unknown from '@vscode/codicons/src/icons/question.svg?raw';
import fit from '@vscode/codicons/src/icons/screen-full.svg?raw';
import share from '@vscode/codicons/src/icons/share.svg?raw';
import table from '@vscode/codicons/src/icons/table.svg?raw';
import focus from '@vscode/codicons/src/icons/target.svg?raw';
import warning from '@vscode/codicons/src/icons/warning.svg?raw';
import wrap from '@vscode/codicons/src/icons/word-wrap.svg?raw';
import zoomIn from '@vscode/codicons/src/icons/zoom-in.svg?raw';
import zoomOut from '@vscode/codicons/src/icons/zoom-out.svg?raw';

const ICONS = {
  error,
  eye,
  fit,
  focus,
  foldAll,
  folded,
  open,
  play,
  share,
  table,
  unfoldAll,
  unknown,
  warning,
  wrap,
  zoomIn,
  zoomOut,
  // Kinds of task and their states go by their codicon's name, which the tree uses too.
  checklist,
  'circle-large': waiting,
  'circle-slash': cancelled,
  'debug-pause': held,
  'debug-step-over': skipped,
  extensions,
  'git-branch': branch,
  history,
  loading,
  pass,
  question: unknown,
};

export type IconName = keyof typeof ICONS;

const parsed = new Map<IconName, Element>();

export function svgIcon(name: IconName, size = 16): Element {
  const original = parsed.get(name) ?? new DOMParser().parseFromString(ICONS[name], 'image/svg+xml').documentElement;
  parsed.set(name, original);
  const element = original.cloneNode(true) as Element;
  for (const side of ['width', 'height']) element.setAttribute(side, `${size}`);
  element.setAttribute('aria-hidden', 'true');
  return element;
}
