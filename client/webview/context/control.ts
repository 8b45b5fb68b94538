import type { ContextField } from '../../../server/src/ide';
import { button, element, setText } from '../dom';

export interface Control {
  node: HTMLElement;
  /** What takes the focus and the label. */
  input: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | HTMLButtonElement;
  read(): string;
  show(field: ContextField): void;
}

const INPUT_TYPES: Partial<Record<ContextField['control'], Record<string, string>>> = {
  number: { type: 'number', step: 'any' },
  date: { type: 'date', max: '9999-12-31' },
  datetime: { type: 'datetime-local', step: '1', max: '9999-12-31T23:59:59' },
};

export function createControl(kind: ContextField['control'], id: string, enterSecret: () => void): Control {
  if (kind === 'checkbox') return checkbox(id);
  if (kind === 'select') return select(id);
  if (kind === 'secret') return secret(id, enterSecret);
  return kind === 'json' || kind === 'multiline' ? area(id) : line(id, INPUT_TYPES[kind] ?? { type: 'text' });
}

function checkbox(id: string): Control {
  const input = element('input', { id, type: 'checkbox' });
  const word = element('span', { 'aria-hidden': 'true' });
  input.addEventListener('input', () => setText(word, String(input.checked)));
  return {
    node: element('label', { class: 'tick' }, input, word),
    input,
    read: () => String(input.checked),
    show({ text }) {
      input.checked = text === 'true';
      input.indeterminate = text === '';
      setText(word, text);
    },
  };
}

function select(id: string): Control {
  const input = element('select', { id });
  let drawn = '';
  return {
    node: input,
    input,
    read: () => input.value,
    show({ text, choices = [] }) {
      const isListed = choices.some((choice) => choice.text === text);
      const wanted = JSON.stringify([choices, isListed || text]);
      // Replacing the options would close a list that is open.
      if (wanted !== drawn) {
        input.replaceChildren(...choices.map((choice) => new Option(choice.label, choice.text)));
        if (!isListed) input.prepend(element('option', { value: text, disabled: '' }, text || 'Choose a value'));
      }
      drawn = wanted;
      input.value = text;
    },
  };
}

function secret(id: string, enter: () => void): Control {
  const mask = element('span', { class: 'mask', role: 'img', 'aria-label': 'Hidden value' }, '••••••••');
  const input = button({ id, class: 'action' }, enter, 'Enter Value…');
  return {
    node: element('span', { class: 'secret' }, mask, input),
    input,
    read: () => '',
    show({ state, label }) {
      mask.hidden = state === 'unset';
      input.ariaLabel = `Enter Value of ${label}`;
    },
  };
}

function area(id: string): Control {
  const input = element('textarea', { id, spellcheck: 'false' });
  return { node: input, input, read: () => input.value, show: (field) => fill(input, field) };
}

function line(id: string, attributes: Record<string, string>): Control {
  const input = element('input', { id, spellcheck: 'false', autocomplete: 'off', ...attributes });
  const suggestions = element('datalist', { id: `${id}-list` });
  return {
    node: element('span', { class: 'line' }, input, suggestions),
    input,
    read: () => input.value,
    show(field) {
      fill(input, field);
      if (!field.choices) return;
      input.setAttribute('list', suggestions.id);
      suggestions.replaceChildren(...field.choices.map((choice) => new Option(choice.label, choice.text)));
    },
  };
}

function fill(input: HTMLInputElement | HTMLTextAreaElement, { text, placeholder = '' }: ContextField): void {
  // Setting even the same text moves the caret.
  if (input.value !== text) input.value = text;
  input.placeholder = placeholder;
}
