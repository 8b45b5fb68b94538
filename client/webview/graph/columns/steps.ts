// A column's path as lists. Each link reads from the top: its sources, then each expression, down to its target.

import { baseName, same } from '../../../../server/src/base';
import type {
  ColumnLink,
  ColumnPath,
  Excerpt,
  PathColumn,
  PathSide,
  StepView,
  TableColumns,
  TableRef,
  Unknown,
} from '../../../../server/src/ide';
import type { ReasonLocation } from '../../../src/graph/messages';
import { count, grouped } from '../../../src/words';
import { button, element } from '../../dom';
import { svgIcon } from '../icons';
import { columnLabel } from './words';

export interface StepActions {
  open(table: TableRef, column: string): void;
  openPlace(title: string, places: ReasonLocation[]): void;
  openTask(task: string): void;
  showMore(): void;
  fileOf(task: string): string | undefined;
}

type Filled = NonNullable<TableColumns['columns'][number]['filled']>;

const FILLED: Record<Filled, string> = {
  identity: 'It is an identity, which the server numbers.',
  default: 'It gets its default.',
  computed: 'The server computes it.',
  generated: 'The server fills it.',
  rowversion: 'The server fills it.',
};

/** Of a column that is filled with constants, as by a long VALUES list. */
const FIRST_CONSTANTS = 2;

export function stepsOf(
  path: ColumnPath,
  filled: Filled | undefined,
  { open, openPlace, openTask, showMore, fileOf }: StepActions,
): Node[] {
  const tables = new Map(path.tables.map((table) => [table.id, table]));
  const uses = new Map<string, number>();

  /** Its key finds it again after an edit. */
  function link(style: string, label: string, press: () => void, ...content: (Node | string)[]) {
    const nth = uses.set(style, (uses.get(style) ?? 0) + 1).get(style);
    return button(
      { class: style, 'data-key': `${style} ${nth}`, title: label, 'aria-label': label },
      press,
      ...content,
    );
  }

  function column({ table: id, name }: PathColumn) {
    const label = tables.get(id)?.label ?? '';
    const content = [element('span', {}, `${label}.`), element('wbr'), element('b', {}, columnLabel(name))];
    return link('column', `Follow ${label}.${name}`, () => open({ id, label }, name), ...content);
  }

  /** The task's own file goes without saying. */
  function expression(at: Excerpt, task: string) {
    const place = at.file === fileOf(task) ? `line ${at.line}` : `${baseName(at.file)}:${at.line}`;
    const content = [element('code', {}, at.text), element('small', {}, place)];
    return link('expression', `${at.text}, at ${at.file}:${at.line}`, () => openPlace(at.text, [at]), ...content);
  }

  function unknown({ why, at }: Unknown, task: string) {
    const words = element('p', {}, element('b', {}, 'Unknown: '), why);
    return element('li', { class: 'unknown-step' }, svgIcon('unknown', 14), words, expression(at, task));
  }

  /** A task is named once for all its links that follow one another. */
  function entriesOf<One extends { task: string }>(all: One[], rowsOf: (one: One) => Node[]): Node[] {
    return all.map((one, index) => {
      const { task } = one;
      const name = all[index - 1]?.task === task ? [] : [link('task-link', `Open ${task}`, () => openTask(task), task)];
      return element('li', {}, ...name, element('ol', {}, ...rowsOf(one)));
    });
  }

  function rowsOf({ task, from, to, steps }: ColumnLink): Node[] {
    const row = (style: string, ...content: (Node | string)[]) => element('li', { class: style }, ...content);
    const written = ({ at }: StepView) => expression(at, task);
    if (!from.length) {
      const rest = `and ${grouped(steps.length - FIRST_CONSTANTS)} more`;
      const pick = () =>
        openPlace(
          to.name,
          steps.map(({ at }) => at),
        );
      const more = steps.length > FIRST_CONSTANTS ? [link('rest', rest, pick, rest)] : [];
      const first = steps.slice(0, FIRST_CONSTANTS).map(written);
      return [row('constant', 'From no column'), row('stored', column(to), ...first, ...more)];
    }
    const known = from.filter((source) => 'table' in source);
    return [
      ...from.filter((source) => 'why' in source).map((source) => unknown(source, task)),
      ...(known.length ? [row('stored sources', ...known.map(column))] : []),
      ...joinedByPlace(steps.slice(0, -1)).map((step) => row('passed', element('p', {}, step.label), written(step))),
      row('stored', column(to), ...steps.slice(-1).map(written)),
    ];
  }

  function section(title: string, entries: Node[], more: number, ofThose = ''): Node[] {
    const rest = `Show More (${grouped(more)} left${ofThose})`;
    return [
      element('h3', {}, title),
      ...(entries.length ? [element('ul', { 'aria-label': title }, ...entries)] : []),
      ...(more ? [link('more', rest, showMore, rest)] : []),
    ];
  }

  function side(title: string, { links, more, moreUnknown }: PathSide, ifNone: string): Node[] {
    const nodes = section(
      title,
      entriesOf(links, rowsOf),
      more,
      moreUnknown ? `, ${grouped(moreUnknown)} unknown` : '',
    );
    return links.length ? nodes : [...nodes, element('p', { class: 'hint' }, ifNone)];
  }

  const { shown, more } = path.unfollowed;
  const noTask = shown.length ? 'No SQL that can be read' : 'No task';
  const unread = entriesOf(shown, (each) => [unknown(each, each.task)]);
  return [
    ...side('Comes from', path.upstream, `${noTask} writes it. ${filled ? FILLED[filled] : ''}`),
    ...side('Goes to', path.downstream, `${noTask} stores it in another column.`),
    ...(shown.length ? section(`May also be used in ${count(shown.length + more, 'place')}`, unread, more) : []),
  ];
}

/** All that a macro does has the place of its call. */
function joinedByPlace(steps: StepView[]): StepView[] {
  const joined: StepView[] = [];
  for (const { label, at } of steps) {
    const last = joined.at(-1);
    if (last && same(last.at, at)) last.label += ` → ${label}`;
    else joined.push({ label, at });
  }
  return joined;
}
