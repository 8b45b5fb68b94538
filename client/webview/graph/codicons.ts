// Codicons as SVG rather than as a font, so that they can be part of the drawing.
// Kinds of task and their states go by their codicon's name, which the tree uses too.
export { default as checklist } from '@vscode/codicons/src/icons/checklist.svg?raw';
export { default as open } from '@vscode/codicons/src/icons/chevron-down.svg?raw';
export { default as folded } from '@vscode/codicons/src/icons/chevron-right.svg?raw';
export { default as 'circle-large' } from '@vscode/codicons/src/icons/circle-large.svg?raw';
export { default as 'circle-slash' } from '@vscode/codicons/src/icons/circle-slash.svg?raw';
export { default as foldAll } from '@vscode/codicons/src/icons/collapse-all.svg?raw';
export { default as 'debug-pause' } from '@vscode/codicons/src/icons/debug-pause.svg?raw';
export { default as 'debug-step-over' } from '@vscode/codicons/src/icons/debug-step-over.svg?raw';
export { default as error } from '@vscode/codicons/src/icons/error.svg?raw';
export { default as unfoldAll } from '@vscode/codicons/src/icons/expand-all.svg?raw';
export { default as extensions } from '@vscode/codicons/src/icons/extensions.svg?raw';
export { default as eye } from '@vscode/codicons/src/icons/eye.svg?raw';
export { default as 'git-branch' } from '@vscode/codicons/src/icons/git-branch.svg?raw';
export { default as history } from '@vscode/codicons/src/icons/history.svg?raw';
export { default as loading } from '@vscode/codicons/src/icons/loading.svg?raw';
export { default as pass } from '@vscode/codicons/src/icons/pass.svg?raw';
export { default as play } from '@vscode/codicons/src/icons/play.svg?raw';
export { default as question, default as unknown } from '@vscode/codicons/src/icons/question.svg?raw';
export { default as fit } from '@vscode/codicons/src/icons/screen-full.svg?raw';
export { default as share } from '@vscode/codicons/src/icons/share.svg?raw';
export { default as table } from '@vscode/codicons/src/icons/table.svg?raw';
export { default as focus } from '@vscode/codicons/src/icons/target.svg?raw';
export { default as warning } from '@vscode/codicons/src/icons/warning.svg?raw';
export { default as wrap } from '@vscode/codicons/src/icons/word-wrap.svg?raw';
export { default as zoomIn } from '@vscode/codicons/src/icons/zoom-in.svg?raw';
export { default as zoomOut } from '@vscode/codicons/src/icons/zoom-out.svg?raw';
