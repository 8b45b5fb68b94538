import type { ContextEdit, ContextField } from '../../../server/src/ide';
import type { FormEdit } from '../../src/run-context/messages';
import { button, element, icon, setText } from '../dom';
import { createControl } from './control';
import { draftOf, keepDraft, submit } from './host';
import { createTyping } from './typing';

const LONGEST_QUOTED = 50;
let rowCount = 0;

/**
 * A row applies each valid keystroke. Refused text stays in its control, with the reason, until mended or discarded,
 * and the value from before the typing is in force again.
 */
export function createRow(name: string, first: ContextField) {
  const { key } = first;
  const id = `field-${++rowCount}`;
  let field = first;
  let kind = field.control;
  let control = newControl();
  let refusal: string | undefined;
  let unanswered = 0;
  /** The control has the user's own spelling, which the stored one mustn't replace under their caret. */
  let isTyping = false;
  /** From the first keystroke until the user leaves the control or presses Enter. */
  let attempt: { before: ContextField; typing: ReturnType<typeof createTyping> } | undefined;

  const detail = element('span', { class: 'detail' });
  const description = element('p', { class: 'description', id: `${id}-description` });
  const state = element('span', { class: 'badge', id: `${id}-state` });
  const nullBox = element('input', { type: 'checkbox', 'aria-label': `${field.label} is null` });
  const nullChoice = element('label', { class: 'tick' }, nullBox, element('span', {}, 'null'));
  const resetWord = key.kind === 'xcom' ? 'Clear' : 'Reset';
  const resetLabel = `${resetWord} ${field.label}`;
  const reset = button({ class: 'reset', title: resetWord, 'aria-label': resetLabel }, onReset, icon('discard'));
  const problemText = element('span', { id: `${id}-problem`, role: 'alert' });
  const problem = element('p', { class: 'problem' }, icon('error'), problemText);
  const notes = element('p', { class: 'notes', id: `${id}-notes` });
  const holder = element('div', { class: 'control' }, control.node);
  const node = element(
    'div',
    { class: 'row' },
    element('div', { class: 'name' }, element('label', { for: id }, field.label), detail, state),
    description,
    element('div', { class: 'value' }, element('div', { class: 'entry' }, holder, nullChoice, reset), problem, notes),
  );

  function newControl() {
    const made = createControl(kind, id, () => send({ key, action: 'enterSecret' }));
    const describers = ['problem', 'state', 'description', 'notes'].map((part) => `${id}-${part}`);
    made.input.setAttribute('aria-describedby', describers.join(' '));
    return made;
  }

  async function send(edit: FormEdit, fallbacks: ContextEdit[] = []): Promise<void> {
    unanswered++;
    const answer = await submit(edit, fallbacks);
    if (--unanswered) return;
    refusal = answer;
    keepDraft(name, refusal && edit.action === 'set' ? edit.text : undefined);
    draw();
  }

  function sendText(): void {
    void send({ key, action: 'set', text: control.read() }, waysBack());
  }

  function waysBack(): ContextEdit[] {
    if (!attempt) return [];
    const typed = attempt.typing.meant().map((text): ContextEdit => ({ key, action: 'set', text }));
    return [...typed, restoring(attempt.before)];
  }

  function discardDraft(): void {
    refusal = undefined;
    isTyping = false;
    attempt = undefined;
    keepDraft(name, undefined);
  }

  async function onReset(): Promise<void> {
    discardDraft();
    if (field.state === 'overridden') await send({ key, action: 'reset' });
    else draw();
    // The button has gone.
    (control.input.disabled ? nullBox : control.input).focus();
  }

  function drawControl(): void {
    if (kind !== field.control) {
      kind = field.control;
      control = newControl();
      holder.replaceChildren(control.node);
    }
    control.show(field);
    nullBox.checked = field.isNull ?? false;
    control.input.disabled = nullBox.checked;
  }

  function draw(): void {
    if (!isTyping && !unanswered && !refusal) drawControl();
    const words = refusal ? `${refusal} ${stillUsed(field)}`.trim() : field.problem;
    node.dataset.state = field.state;
    setText(detail, field.detail ?? '');
    setText(description, field.description ?? '');
    setText(state, stateWord(field));
    setText(notes, field.notes.join(' · '));
    setText(problemText, words ?? '');
    problem.hidden = !words;
    control.input.ariaInvalid = String(Boolean(words));
    nullChoice.hidden = field.isNull === undefined;
    reset.hidden = field.state !== 'overridden' && !refusal;
  }

  holder.addEventListener('input', (event) => {
    isTyping = kind !== 'checkbox' && kind !== 'select';
    if (isTyping) attempt ??= { before: field, typing: createTyping(field.text) };
    if (event instanceof InputEvent) attempt?.typing.note(control.read(), event.data ?? undefined);
    sendText();
  });
  holder.addEventListener('focusout', () => {
    isTyping = false;
    attempt = undefined;
    draw();
  });
  node.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && control.input instanceof HTMLInputElement) attempt = undefined;
    if (event.key !== 'Escape' || !(refusal || attempt)) return;
    const [first, ...others] = waysBack();
    discardDraft();
    if (first) void send(first, others).then(discardDraft).then(draw);
    else draw();
  });
  nullBox.addEventListener('change', () => {
    control.input.disabled = nullBox.checked;
    if (nullBox.checked) void send({ key, action: 'setNull' });
    else sendText();
  });

  draw();
  const draft = draftOf(name);
  if (draft !== undefined) {
    control.show({ ...field, text: draft });
    sendText();
  }

  return {
    node,
    show(next: ContextField): void {
      // Something else changed it, such as New Run.
      if (next.text !== field.text && !unanswered) discardDraft();
      field = next;
      draw();
    },
  };
}

function restoring({ key, state, isNull, text }: ContextField): ContextEdit {
  if (state === 'default' || state === 'unset') return { key, action: 'reset' };
  return isNull ? { key, action: 'setNull' } : { key, action: 'set', text };
}

function stateWord({ key, state }: ContextField): string {
  if (state === 'unset') return 'No value';
  return state === 'overridden' && (key.kind === 'param' || key.kind === 'variable') ? 'Overridden' : '';
}

function stillUsed({ state, text, isNull, control }: ContextField): string {
  if (state === 'unset') return '';
  const value = isNull ? 'null' : control === 'text' ? `'${text}'` : text;
  return `Runs still use ${value && value.length <= LONGEST_QUOTED ? value : 'the last valid value'}.`;
}
