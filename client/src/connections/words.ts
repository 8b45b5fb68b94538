/** Notifications and input boxes turn `[label](command:…)` into a link, and some of our text is a server's or a file's. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}
