// Users' text stays text in a hover.

export function plainText(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '\\$&');
}

export function codeBlock(code: string, language = 'python'): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
