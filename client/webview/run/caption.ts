import type { ResultSummary } from '../../src/run/messages';
import { count, grouped } from '../../src/words';
import { button, element, icon, setText } from '../dom';

/**
 * The line above a grid: how many rows there are, whether that is all, and what can be done with them. A result that
 * `isStored` in the history has only this line.
 */
export function createCaption(
  title: string,
  isStored: boolean,
  copy: () => void,
  save: (format: 'csv' | 'json') => void,
) {
  const total = element('span', { class: 'total' });
  const incomplete = element('span', { class: 'incomplete' }, icon('warning'), 'Incomplete: it was cut off');
  const tool = (name: string, label: string, hint: string, act: () => void) =>
    button({ class: 'tool', title: hint, 'aria-label': hint }, act, icon(name), label);
  const tools = element(
    'span',
    { class: 'tools' },
    tool('copy', 'Copy', 'Copy the selected cells, or all, with headers', copy),
    tool('save', 'CSV', 'Export to CSV', () => save('csv')),
    tool('json', 'JSON', 'Export to JSON', () => save('json')),
  );
  incomplete.hidden = true;
  tools.hidden = isStored;
  return {
    node: element('div', { class: 'caption' }, icon('table'), element('span', {}, title), total, incomplete, tools),
    show({ kept, omitted, ...result }: ResultSummary): void {
      const all = `${count(kept + omitted, 'row')}${result.arriving ? ' so far' : ''}`;
      setText(total, omitted && !isStored ? `${all}, of which the panel keeps the first ${grouped(kept)}` : all);
      incomplete.hidden = !result.incomplete;
    },
  };
}
