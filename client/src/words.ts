// Wording that the extension and its webviews share.

export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function grouped(amount: number): string {
  return amount.toLocaleString('en-US');
}

/** A Quick Pick would show `$(name)`, which sqlcmd scripts are full of, as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

/** Notifications and input boxes turn `[label](command:…)` into a link, and some of our text is a server's or a file's. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}
