import { select } from 'd3-selection';
import type { Graph } from '../../src/graph/messages';
import { count } from '../../src/graph/outline';
import { type IconName, icon } from './icons';

export interface Tool {
  icon: IconName;
  label: string;
  /** The first is shown to the user. */
  keys: string[];
  use(): void;
}

export function createHeader(tools: Tool[], showProblems: () => void) {
  const header = select(document.body).insert('header', ':first-child');
  const title = header.append('h1');
  const summary = header.append('span').attr('class', 'summary');
  const errors = header.append('button').attr('class', 'errors').attr('title', 'Show Problems');
  errors.on('click', showProblems).append(() => icon('error'));
  const errorCount = errors.property('hidden', true).append('span');

  const outcome = header.append('span').attr('class', 'outcome').attr('aria-live', 'polite');
  let timer: number | undefined;

  const toolbar = header.append('div').attr('class', 'tools').attr('role', 'group').attr('aria-label', 'View');
  for (const tool of tools) {
    const button = toolbar.append('button').attr('class', tool.icon).attr('aria-label', tool.label);
    button.attr('title', `${tool.label} (${tool.keys[0]})`).on('click', tool.use);
    button.append(() => icon(tool.icon));
  }

  return {
    show(graph: Graph | undefined) {
      title.text(graph?.dagId ?? '');
      summary.text(graph ? count(graph.tasks.length, 'task') : '');
      errors.property('hidden', !graph?.errors);
      errorCount.text(count(graph?.errors ?? 0, 'error'));
    },
    say(text: string) {
      outcome.text(text);
      clearTimeout(timer);
      timer = setTimeout(() => outcome.text(''), 4000);
    },
    showWrapping: (isOn: boolean) => void toolbar.select('.wrap').attr('aria-pressed', isOn),
  };
}
