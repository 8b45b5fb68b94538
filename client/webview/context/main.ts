import '@vscode/codicons/dist/codicon.css';
import '../base.css';
import './context.css';
import type { ContextField, FieldKey } from '../../../server/src/ide';
import type { ToForm } from '../../src/run-context/messages';
import { button, element, icon, setText } from '../dom';
import { keepPath, post, settle } from './host';
import { createRow } from './row';

const sections = [
  section(['environment', 'runId', 'logicalDate'], 'Run'),
  section(['param'], 'Params'),
  section(['variable'], 'Variables', 'A value here stands in for the Airflow variable, in every environment.'),
  section(
    ['xcom'],
    'XComs',
    'Running a task fills in its return_value. To do without that run, type the value as JSON.',
  ),
];
const rows = new Map<string, ReturnType<typeof createRow>>();
const title = element('h1');
const newRun = button(
  { class: 'action large', title: 'A new run id and logical date, default params and no XComs' },
  () => post({ type: 'newRun' }),
  icon('add'),
  'New Run',
);
const lead = element('p', {}, 'Hints, previews and runs use these values. A change applies at once.');
const head = element('header', {}, element('div', {}, title, lead), newRun);
const form = element('main', { hidden: '' }, head, ...sections.map(({ node }) => node));
const gone = element('p', { class: 'gone', hidden: '' }, 'This pipeline is not open.');
document.body.append(form, gone);

window.addEventListener('message', ({ data: message }: MessageEvent<ToForm>) => {
  if (message.type === 'edited') return settle(message.id, message.problem);
  if (message.type !== 'show') return;
  keepPath(message.path);
  form.hidden = !message.form;
  gone.hidden = !form.hidden;
  if (!message.form) return;
  setText(title, `Run context of ${message.form.dagId}`);
  showFields(message.form.fields);
  document.body.dataset.ready = '';
});
post({ type: 'ready' });

function showFields(fields: ContextField[]): void {
  for (const { kinds, node, list } of sections) {
    const nodes = fields.filter(({ key }) => kinds.includes(key.kind)).map((field) => rowFor(field).node);
    node.hidden = nodes.length === 0;
    // A row that is moved loses the focus, so those that stay are left in place.
    for (const child of [...list.children]) if (!nodes.includes(child as HTMLDivElement)) child.remove();
    for (const [index, row] of nodes.entries()) {
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    }
  }
}

function rowFor(field: ContextField) {
  const name = JSON.stringify(field.key);
  const row = rows.get(name) ?? createRow(name, field);
  rows.set(name, row);
  row.show(field);
  return row;
}

function section(kinds: FieldKey['kind'][], heading: string, about = '') {
  const list = element('div');
  const words = [element('h2', {}, heading), element('p', { class: 'about' }, about)];
  return { kinds, list, node: element('section', { 'aria-label': heading }, ...words, list) };
}
