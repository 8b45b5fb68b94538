import type { Entry } from '../../src/run/messages';
import { button, element, icon } from '../dom';
import { rowCount } from './format';
import { createGrid, type Grid } from './grid';
import { post } from './post';

/** The transcript of one run. */
export interface Output {
  run: number;
  node: HTMLElement;
  /** How many entries it has had. */
  length(): number;
  append(entries: Entry[]): void;
}

export function createOutput(run: number): Output {
  const node = element('div', {
    class: 'output',
    role: 'log',
    'aria-label': 'Output',
    'aria-live': 'off',
    tabindex: '0',
  });
  let length = 0;
  let results = 0;
  let grid: Grid | undefined;

  function add(entry: Entry, index: number): void {
    if (entry.kind === 'row') grid?.addRow(index, entry.values);
    else if (entry.kind === 'rowsOmitted') grid?.omit(entry.rows);
    else if (entry.kind === 'message') node.append(element('div', { class: 'message' }, entry.text));
    else if (entry.kind === 'count')
      node.append(element('div', { class: 'count' }, `${rowCount(entry.rows)} affected`));
    else if (entry.kind === 'notice') node.append(element('div', { class: 'notice' }, icon('info'), entry.text));
    else if (entry.kind === 'error')
      node.append(errorBlock(entry, () => post({ type: 'openError', run, entry: index })));
    else {
      const openCell = (row: number, column: number) => post({ type: 'openCell', run, entry: row, column });
      grid = createGrid(`Result ${++results}`, entry.columns, openCell);
      node.append(grid.node);
    }
  }

  function append(entries: Entry[]): void {
    const wasAtEnd = node.scrollHeight - node.scrollTop - node.clientHeight < 8;
    const hadError = node.querySelector('.error') !== null;
    for (const entry of entries) add(entry, length++);
    // The first error is the cause of the rest, so later output doesn't push it out of view.
    if (hadError) return;
    const error = node.querySelector<HTMLElement>('.error');
    if (error) node.scrollTop = error.offsetTop - Math.max(0, node.clientHeight - error.offsetHeight) / 2;
    else if (wasAtEnd) node.scrollTop = node.scrollHeight;
  }

  return { run, node, length: () => length, append };
}

function errorBlock({ text, number, file, line }: Entry & { kind: 'error' }, open: () => void): HTMLElement {
  const details = element('div', { class: 'details' });
  if (file !== null) details.append(button({ class: 'link' }, open, line === null ? file : `${file}:${line}`));
  if (number !== null) details.append(element('span', {}, `Error ${number}`));
  const words = element('div', {}, element('div', { class: 'text' }, text), details);
  return element('div', { class: 'error', role: 'alert' }, icon('error'), words);
}
