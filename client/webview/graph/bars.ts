// The bars above and below the drawing.
import { type Selection, select } from 'd3-selection';
import type { GraphView } from '../../src/graph/messages';
import { count } from '../../src/words';
import { type IconName, svgIcon } from './icons';
import { drawLegendItem, LEGEND_HEIGHT, type LegendItem } from './legend';

export interface Tool {
  /** With none, it is in the Export menu. */
  icon?: IconName;
  label: string;
  /** The first is shown to the user. */
  keys: string[];
  use(): void;
  /** For a switch. */
  isOn?(): boolean;
}

interface Controls {
  above: Tool[];
  below: Tool[];
  showProblems(): void;
  find(query: string): void;
  /** Goes to the next match, or the one before. */
  step(by: 1 | -1): void;
  leaveSearch(): void;
}

type BarElement<E extends Element> = Selection<E, unknown, null, undefined>;

export function createBars({ above, below, showProblems, find, step, leaveSearch }: Controls) {
  const header = select(document.body).insert('header', ':first-child');
  const heading = header.append('div').attr('class', 'title');
  const title = heading.append('h1');
  const summary = heading.append('span').attr('class', 'summary');
  const errors = heading.append('button').attr('class', 'errors').attr('title', 'Show Problems');
  errors.on('click', showProblems).append(() => svgIcon('error'));
  const errorCount = errors.property('hidden', true).append('span');

  const searchBox = header.append('div').attr('class', 'search');
  const input = searchBox.append('input').attr('type', 'search').attr('spellcheck', false);
  input.attr('placeholder', 'Find task or table').attr('aria-label', 'Find a task or table').attr('title', 'Find (/)');
  const found = searchBox.append('span').attr('aria-live', 'polite');
  input.on('input', () => find(input.property('value')));
  input.on('keydown', ({ key, shiftKey, isComposing }: KeyboardEvent) => {
    if (isComposing) return;
    if (key === 'Enter') step(shiftKey ? -1 : 1);
    if (key === 'Escape') leaveSearch();
  });

  const tools = header.append('div').attr('class', 'tools');
  const buttons = above.filter((tool) => tool.icon).map((tool) => [tool, addButton(tools, tool)] as const);
  const exports = above.filter((tool) => !tool.icon);
  addMenu(tools, exports);

  const footer = select(document.body).append('footer');
  const legend = footer.append('ul').attr('class', 'legend').attr('aria-label', 'Legend');
  const status = footer.append('span').attr('class', 'status').attr('aria-live', 'polite');
  const viewTools = footer.append('div').attr('class', 'tools');
  buttons.push(...below.map((tool) => [tool, addButton(viewTools, tool)] as const));
  let lasting = '';
  let timer: number | undefined;

  return {
    showGraph(graph: GraphView | undefined) {
      title.text(graph?.dagId ?? '');
      summary.text(graph ? count(graph.tasks.length, 'task') : '');
      errors.property('hidden', !graph?.errors);
      errorCount.text(count(graph?.errors ?? 0, 'error'));
    },
    showSwitches() {
      for (const [{ isOn }, button] of buttons) button.attr('aria-pressed', isOn?.() ?? null);
    },
    showLegend(items: LegendItem[]) {
      legend.text('');
      for (const item of items) {
        const entry = legend.append('li').attr('title', item.hint ?? null);
        const sample = entry.append('svg').datum(undefined);
        sample.attr('height', LEGEND_HEIGHT).attr('width', drawLegendItem(sample.append('g'), item) + 1);
      }
    },
    showSearch(query: string, outcome: string) {
      if (input.property('value') !== query) input.property('value', query);
      found.text(outcome);
    },
    startSearch() {
      input.node()?.focus();
      input.node()?.select();
    },
    showStatus(text: string) {
      lasting = text;
      if (timer === undefined && status.text() !== text) status.text(text).attr('title', text);
    },
    /** Takes the place of the status for a moment. */
    say(text: string) {
      status.text(text).attr('title', text);
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        timer = undefined;
        status.text(lasting).attr('title', lasting);
      }, 4000);
    },
  };
}

function addButton(parent: BarElement<HTMLDivElement>, { icon: name, label, keys, use }: Tool) {
  const button = parent.append('button').attr('aria-label', label).attr('title', `${label} (${keys[0]})`);
  if (name) button.append(() => svgIcon(name));
  return button.on('click', use);
}

function addMenu(parent: BarElement<HTMLDivElement>, tools: Tool[]) {
  const opener = parent.append('button').attr('aria-label', 'Export').attr('title', 'Export');
  opener.attr('popovertarget', 'export').append(() => svgIcon('share'));
  const menu = parent.append('div').attr('id', 'export').attr('popover', '');
  menu.on('beforetoggle', () => menu.style('top', `${opener.node()?.getBoundingClientRect().bottom}px`));
  for (const { label, keys, use } of tools) {
    const item = menu.append('button').attr('popovertarget', 'export').attr('aria-label', label).text(label);
    item.on('click', use);
    item.append('kbd').text(keys[0] ?? '');
  }
}
