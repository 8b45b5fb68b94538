// Which table is open and which column is lit. It asks the host for them, and tells the pane and the drawing.
import { same } from '../../../../server/src/base';
import type { ColumnsQuery, ColumnsView, TableRef } from '../../../../server/src/ide';
import type { ColumnsAnswer, FromGraph, ReasonLocation } from '../../../src/graph/messages';
import { createPane } from './pane';

export type ColumnChoices = ColumnsQuery;

interface Page {
  choices(): ColumnChoices | undefined;
  save(choices: ColumnChoices | undefined): void;
  send(message: FromGraph): void;
  /** There is something else to draw. `isNew`: the user has asked for it, and it doesn't come of an edit. */
  changed(isNew: boolean): void;
  openPlace(title: string, places: ReasonLocation[]): void;
  fileOf(task: string): string | undefined;
  /** Shows the path alone, or the rest again. */
  toggleRest(): void;
  /** Takes the focus back from the pane. */
  leave(): void;
}

/** How many links of each direction come at first, and with each Show More. */
const PAGE = 50;

export function createColumns({ choices, save, send, changed, leave, ...actions }: Page) {
  let view: ColumnsView | undefined;
  /** Starts anew with each page, so that an answer to an earlier page is never taken for this one's. */
  let turn = Date.now();
  let isNew = false;
  const pane = createPane({
    ...actions,
    open,
    close,
    back,
    openTask: (task) => send({ type: 'openTask', task }),
    pickTable: () => send({ type: 'pickTable' }),
    showMore() {
      const now = choices();
      if (now) choose({ ...now, limit: now.limit + PAGE });
    },
  });
  const restored = choices();
  if (restored) pane.wait(restored);

  function ask() {
    const now = choices();
    if (now) send({ type: 'askColumns', turn: ++turn, ...now });
  }

  function choose(next: ColumnChoices) {
    isNew = true;
    save(next);
    pane.wait(next);
    ask();
  }

  function open(table: TableRef, column?: string) {
    choose({ table, column, limit: PAGE });
    if (column === undefined) pane.focusFilter();
  }

  function close() {
    turn++;
    view = undefined;
    save(undefined);
    if (pane.hasFocus()) leave();
    pane.hide();
    changed(true);
  }

  /** Puts out the column, or else closes the table. */
  function back() {
    const now = choices();
    if (now?.column === undefined) close();
    else choose({ table: now.table, limit: PAGE });
  }

  function receive(answer: ColumnsAnswer) {
    const now = choices();
    if (!now || answer.turn !== turn) return;
    const isSame = same(view, answer.view);
    view = answer.view;
    if (view) save({ ...now, table: { id: view.table.id, label: view.table.label } });
    pane.show(now, answer);
    // A command has brought the user here, with the focus on nothing.
    if (isNew && document.hasFocus() && document.activeElement === document.body) pane.focusColumn();
    if (isNew || !isSame) changed(isNew);
    isNew = false;
  }

  return { open, back, ask, receive, showSwitch: pane.showSwitch, view: () => view, path: () => view?.path };
}
