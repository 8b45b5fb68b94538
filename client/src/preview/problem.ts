const WIDTH = 72;

/**
 * What the preview holds while a task can't be rendered. Half-typed text is mostly in that state, so the last good SQL
 * stays in view. All of it is comments, so that nobody runs it by mistake.
 */
export function problemText(task: string, problem: string, lastSql: string | undefined): string {
  const lines = [`${task} can't be rendered.`, '', ...linesOf(problem).flatMap(wrapped)];
  if (lastSql) lines.push('', 'It last rendered as:', '', ...linesOf(lastSql.trimEnd()));
  return lines.map((line) => `-- ${line}`.trimEnd()).join('\n');
}

function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

function wrapped(line: string): string[] {
  return line.match(new RegExp(`.{1,${WIDTH}}(?: |$)|\\S+ ?`, 'g')) ?? [''];
}
