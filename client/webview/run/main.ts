import '@vscode/codicons/dist/codicon.css';
import '../base.css';
import './run.css';
import type { HostMessage, RunSummary } from '../../src/run/messages';
import { button, element } from '../dom';
import { STATES } from './format';
import { createHeader } from './header';
import { createOutput } from './output';
import { post } from './post';
import { createRunList } from './run-list';

const header = createHeader();
const runList = createRunList();
let output = createOutput(-1);
const transcript = element('main', { hidden: '' }, header.node, output.node);
const welcome = element(
  'div',
  { class: 'welcome', hidden: '' },
  element('p', {}, 'Run a task to see its messages, row counts and result sets here.'),
  button({ class: 'action primary large' }, () => post({ type: 'pickTask' }), 'Run Task'),
  element('p', { class: 'hint' }, 'You can also run one from the top of its file, the Pipelines view or the graph.'),
);
runList.node.hidden = true;
document.body.append(welcome, transcript, runList.node);

window.addEventListener('message', ({ data: message }: MessageEvent<HostMessage>) => {
  if (message.type === 'runs') {
    showRuns(message.runs, message.selected);
  } else if (message.type === 'entries' && message.run === output.run) {
    if (message.from === 0) restart(message.run);
    if (message.from === output.length()) output.append(message.entries);
  }
});
post({ type: 'ready' });

function showRuns(runs: RunSummary[], selected: number | undefined): void {
  const run = runs.find(({ id }) => id === selected);
  welcome.hidden = run !== undefined;
  transcript.hidden = run === undefined;
  document.body.dataset.ready = '';
  if (!run) return;
  if (run.id !== output.run) restart(run.id);
  output.node.dataset.placeholder = STATES[run.state].active ? 'No output yet.' : 'No messages or result sets.';
  header.show(run);
  runList.show(runs, run.id);
}

function restart(run: number): void {
  const next = createOutput(run);
  output.node.replaceWith(next.node);
  output = next;
}
