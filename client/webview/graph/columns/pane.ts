// Beside or below the drawing: all of the open table's columns, and the steps of the one that is lit.
import { same } from '../../../../server/src/base';
import type { ColumnsQuery, ColumnsView } from '../../../../server/src/ide';
import type { ColumnsAnswer } from '../../../src/graph/messages';
import { count } from '../../../src/words';
import { button, element, setText } from '../../dom';
import { svgIcon } from '../icons';
import { createList } from './list';
import { type StepActions, stepsOf } from './steps';

interface PaneActions extends StepActions {
  pickTable(): void;
  toggleRest(): void;
  back(): void;
  close(): void;
}

export function createPane(actions: PaneActions) {
  let shown: ColumnsView | undefined;
  const name = element('span');
  const total = element('span', { class: 'summary' });
  const picker = button({ title: 'Choose Another Table' }, actions.pickTable, name, svgIcon('open', 14));
  const alone = button({ class: 'alone', title: 'Hide All but the Path (F)' }, actions.toggleRest, 'Path only');
  const closer = button({ 'aria-label': 'Close Columns', title: 'Close (Esc)' }, actions.close, svgIcon('close'));
  const list = createList((column) => shown && actions.open(shown.table, column), actions.back);
  const steps = element('section', { class: 'steps', 'aria-label': 'Steps', tabindex: '-1' });
  const heading = element('div', { class: 'pane-heading' }, element('h2', {}, picker), total, alone, closer);
  const pane = element('aside', { class: 'pane', 'aria-label': 'Columns', hidden: '' }, heading, list.node, steps);
  // Here they scroll, and elsewhere they pan.
  pane.addEventListener('keydown', (event) => event.key.startsWith('Arrow') && event.stopPropagation());
  document.body.append(pane);

  /** The focus stays on the same link if it is still there. */
  function showSteps(...content: Node[]) {
    const focused = steps.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
    steps.replaceChildren(...content);
    if (focused === false) return;
    const again = steps.querySelector<HTMLElement>(`[data-key="${CSS.escape(focused ?? '')}"]`);
    (again ?? steps).focus({ preventScroll: true });
  }

  const say = (text: string) => showSteps(element('p', { class: 'hint', role: 'status' }, text));

  function clear() {
    shown = undefined;
    setText(total, '');
    list.show(undefined, undefined);
  }

  return {
    /** What is on show stays until the answer comes, unless it is another table's. */
    wait({ table }: ColumnsQuery) {
      pane.hidden = false;
      pane.setAttribute('aria-busy', 'true');
      if (shown && (table.id ? table.id === shown.table.id : table.label === shown.table.label)) return;
      clear();
      setText(name, table.label);
      say('Reading the columns…');
    },
    show({ table, column }: ColumnsQuery, { view, problem }: ColumnsAnswer) {
      pane.removeAttribute('aria-busy');
      if (!view) {
        clear();
        return say(problem ? `The columns could not be read: ${problem}` : `No task uses ${table.label} now.`);
      }
      const { label, columns } = view.table;
      const before = shown;
      shown = view;
      setText(name, label);
      const known = columns.filter((each) => each.name !== '*').length;
      setText(total, count(known, view.table.isOpen ? 'known column' : 'column'));
      list.show(view.table, view.path?.column);
      if (!view.path) return say(hintOf(view, column));
      if (same(before, view)) return;
      const filled = columns.find((each) => each.name === view.path?.column)?.filled;
      showSteps(...stepsOf(view.path, filled, actions));
      if (before?.path?.column !== view.path.column) steps.scrollTop = 0;
    },
    hide() {
      pane.hidden = true;
      clear();
    },
    /** Undefined where no column is lit. */
    showSwitch(isAlone: boolean | undefined) {
      alone.hidden = isAlone === undefined;
      alone.setAttribute('aria-pressed', `${!!isAlone}`);
    },
    focusFilter: list.focusFilter,
    focusColumn: list.focusColumn,
    hasFocus: () => pane.contains(document.activeElement),
  };
}

function hintOf({ table }: ColumnsView, column: string | undefined): string {
  if (column !== undefined) return `${table.label} has no column named ${column} now.`;
  const hint = table.columns.length ? 'Choose a column to see where its values come from and where they go.' : '';
  const unknown = `Not all columns of ${table.label} are known. Define it in a file, or take a snapshot with sqldag catalog.`;
  return table.isOpen ? `${hint} ${unknown}`.trim() : hint;
}
