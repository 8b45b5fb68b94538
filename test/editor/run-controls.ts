// The run panel, the wizard and their dialogs, as the tests of running reach them.
import type { Session } from './session';

/** One line for each block of the transcript; a grid is its rows. */
export const transcript = (panel) =>
  panel.locator('.entry > :last-child').evaluateAll((blocks) =>
    blocks.map((block) => {
      const partsOfError = [...block.querySelectorAll('div.text, .details > *')].map((part) => part.textContent);
      if (!block.matches('.result')) return partsOfError.join(' | ') || block.textContent;
      return [...block.querySelectorAll('tbody tr')].map((row) =>
        [...row.querySelectorAll('td')].map((cell) => cell.textContent),
      );
    }),
  );

/** `editor` is a function, since a suite starts its editor later. */
export function runControls(editor: () => Session) {
  const input = () => editor().picker.locator('input:not([type=checkbox])');
  const asking = (hasText: string | RegExp) => editor().picker.locator('.quick-input-message', { hasText }).waitFor();
  const dialog = () => editor().page.locator('.monaco-dialog-box');
  return {
    input,
    asking,
    dialog,
    choose: (name: string) => dialog().getByRole('button', { name, exact: true }).click(),
    /** Waits for the notification, then clears it away. */
    async notified(words: string) {
      const toast = editor().toast(words);
      await toast.hover();
      await toast.getByRole('button', { name: /^Clear Notification/ }).click();
      await toast.waitFor({ state: 'hidden' });
    },
    async answer(question: string | RegExp, text?: string) {
      await asking(question);
      if (text !== undefined) await input().fill(text);
      await input().press('Enter');
    },
    async run(file: string) {
      await editor().openFile(file);
      await editor().clickCodeLens('Run Task');
    },
    /** The panel, once its selected run is of this task and in this state. */
    panelShowing: (task: string, state: string) =>
      editor().webview(`body[data-ready] header:has(.task:text-is("${task}")):has(.state:text-is("${state}"))`),
  };
}
