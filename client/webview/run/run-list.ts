import type { RunSummary } from '../../src/run/messages';
import { element, icon } from '../dom';
import { STATES } from './format';
import { post } from './post';

export interface RunList {
  node: HTMLElement;
  show(runs: RunSummary[], selected: number): void;
}

export function createRunList(): RunList {
  const node = element('ul', { class: 'runs', role: 'listbox', 'aria-label': 'Runs in this window', tabindex: '0' });
  let drawn = '';

  node.addEventListener('keydown', (event) => {
    const current = node.querySelector('[aria-selected="true"]');
    const next = {
      ArrowUp: current?.previousElementSibling,
      ArrowDown: current?.nextElementSibling,
      Home: node.firstElementChild,
      End: node.lastElementChild,
    }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.click();
  });

  function show(runs: RunSummary[], selected: number): void {
    const wanted = JSON.stringify([selected, runs.map((run) => [run.id, run.state])]);
    if (wanted === drawn) return;
    drawn = wanted;
    node.hidden = runs.length < 2;
    node.replaceChildren(...runs.map((run) => option(run, run.id === selected)));
    node.setAttribute('aria-activedescendant', `run-${selected}`);
    node.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest' });
  }

  return { node, show };
}

function option(run: RunSummary, selected: boolean): HTMLElement {
  const look = STATES[run.state];
  const time = new Date(run.startedAt).toLocaleTimeString(undefined, { hourCycle: 'h23' });
  const label = `${run.task} of ${run.dagId}: ${look.word}, started at ${time}`;
  const node = element(
    'li',
    {
      id: `run-${run.id}`,
      role: 'option',
      title: label,
      'aria-label': label,
      'aria-selected': String(selected),
      'data-state': run.state,
    },
    icon(`${look.icon} mark`),
    element('span', { class: 'name' }, run.name),
    element('span', { class: 'time' }, time),
  );
  node.addEventListener('click', () => post({ type: 'select', run: run.id }));
  return node;
}
