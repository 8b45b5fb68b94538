import type { RunSummary } from '../../src/run/messages';
import { button, element, icon, setText } from '../dom';
import { duration, STATES } from './format';
import { post } from './post';

export interface Header {
  node: HTMLElement;
  show(run: RunSummary): void;
}

/** Its nodes are made once and updated, so that a click or the focus survives the stream of updates. */
export function createHeader(): Header {
  let shown: { run: RunSummary; at: number } | undefined;
  const ask = (type: 'openTask' | 'runAgain' | 'remedy') => () => shown && post({ type, run: shown.run.id });

  const mark = icon('blank');
  const task = button({ class: 'task', title: "Open the task's file" }, ask('openTask'));
  const state = element('span', { class: 'state', role: 'status' });
  const elapsed = element('span', { class: 'elapsed' });
  const facts = {
    server: fact('database', 'Server'),
    source: fact('plug', 'Connection'),
    runId: fact('tag', 'Run id'),
  };
  const remedy = button({ class: 'action primary' }, ask('remedy'));
  const cancel = button({ class: 'action' }, () => post({ type: 'cancel' }), icon('debug-stop'), 'Cancel');
  const again = button({ class: 'action' }, ask('runAgain'), icon('play'), 'Run Again');
  const node = element(
    'header',
    {},
    element('div', { class: 'title' }, mark, element('h1', {}, task), state, elapsed),
    element('div', { class: 'actions' }, remedy, cancel, again),
    element('div', { class: 'facts' }, ...Object.values(facts).map((each) => each.node)),
  );

  function tick(): void {
    if (!shown) return;
    const since = STATES[shown.run.state].active ? performance.now() - shown.at : 0;
    setText(elapsed, duration(shown.run.elapsed + since));
  }
  setInterval(tick, 100);

  function show(run: RunSummary): void {
    shown = { run, at: performance.now() };
    const look = STATES[run.state];
    node.dataset.state = run.state;
    mark.className = `codicon codicon-${look.icon} mark`;
    setText(task, run.task);
    setText(state, look.word);
    setText(facts.server.value, run.server);
    setText(facts.source.value, `from ${run.source}`);
    setText(facts.runId.value, run.runId);
    setText(remedy, run.remedy ?? '');
    remedy.hidden = !run.remedy;
    cancel.hidden = !look.active;
    cancel.disabled = run.state === 'cancelling';
    again.hidden = look.active ?? false;
    tick();
  }

  return { node, show };
}

function fact(iconName: string, label: string) {
  const value = element('span');
  return { value, node: element('span', { class: 'fact', role: 'group', title: label }, icon(iconName), value) };
}
