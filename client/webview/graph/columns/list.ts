// A table's columns as a list box with a filter. It is one stop of the Tab key, however long.
import { same } from '../../../../server/src/base';
import type { TableColumns } from '../../../../server/src/ide';
import { element } from '../../dom';
import { columnLabel, spokenColumn } from './words';

const MOVES: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

export function createList(choose: (column: string) => void, back: () => void) {
  let table: TableColumns | undefined;
  let chosen: string | undefined;
  const label = 'Filter columns';
  const filter = element('input', { type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false' });
  const box = element('div', { role: 'listbox', 'aria-label': 'Columns' });
  const none = element('p', { class: 'hint', role: 'status' });
  const options = () => [...box.children] as HTMLElement[];
  const optionOf = (name: string | undefined) => options().find(({ dataset }) => dataset.name === name);

  const showChosen = () => optionOf(chosen)?.scrollIntoView({ block: 'nearest' });

  new ResizeObserver(showChosen).observe(box);
  filter.addEventListener('input', fill);
  filter.addEventListener('keydown', ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === 'ArrowDown' || key === 'Enter') moveTo(options()[0]);
    if (key === 'Enter') options()[0]?.click();
    // The browser empties a filter that has text.
    if (key === 'Escape' && !filter.value) back();
  });
  box.addEventListener('keydown', (event) => {
    const [all, current, by] = [options(), event.target as HTMLElement, MOVES[event.key]];
    if (by) moveTo(all[Math.max(0, Math.min(all.length - 1, all.indexOf(current) + by))]);
    else if (event.key === 'Enter' || event.key === ' ') current.click();
    else return;
    event.preventDefault();
  });

  function moveTo(option: HTMLElement | undefined) {
    makeStop(option);
    option?.focus();
  }

  function makeStop(stop: HTMLElement | undefined) {
    for (const option of options()) option.tabIndex = option === stop ? 0 : -1;
  }

  function fill() {
    const focused = options().find((option) => option === document.activeElement);
    const wanted = filter.value.trim().toLowerCase();
    const columns = table?.columns.filter(({ name, type = '' }) => `${name} ${type}`.toLowerCase().includes(wanted));
    box.replaceChildren(...(columns ?? []).map(optionFor));
    none.textContent = wanted && columns?.length === 0 ? 'None found' : '';
    mark();
    if (focused) moveTo(optionOf(focused.dataset.name) ?? options()[0]);
  }

  function optionFor(column: TableColumns['columns'][number]): HTMLElement {
    const { name, type = '' } = column;
    const spoken = spokenColumn(column);
    const attributes = { role: 'option', 'data-name': name, 'aria-label': spoken, title: spoken };
    const option = element('div', attributes, element('span', {}, columnLabel(name)), element('small', {}, type));
    option.addEventListener('click', () => choose(name));
    return option;
  }

  function mark() {
    for (const option of options()) option.setAttribute('aria-selected', `${option.dataset.name === chosen}`);
    makeStop(optionOf(chosen) ?? options()[0]);
  }

  return {
    node: element('div', { class: 'column-list' }, element('div', { class: 'search' }, filter), box, none),
    show(next: TableColumns | undefined, column: string | undefined) {
      const [isSame, hasMoved] = [same(table, next), table?.id !== next?.id || chosen !== column];
      if (table && table.id !== next?.id) filter.value = '';
      [table, chosen] = [next, column];
      if (isSame) mark();
      else fill();
      if (hasMoved) showChosen();
    },
    focusFilter: () => filter.focus(),
    focusColumn: () => optionOf(chosen)?.focus(),
  };
}
