// A few lines that show how two texts differ.

const MOST_LINES = 12;
const WIDTH = 110;
/** Beyond it, all between the first and the last difference counts as changed. */
const MOST_PAIRS = 250_000;

export function diffOf(ours: string, theirs: string): string[] {
  const lines = aligned(ours.split('\n'), theirs.split('\n'));
  const isChange = (at: number) => /^[-+]/.test(lines[at] ?? '');
  const kept = lines.flatMap((line, at) => {
    if (isChange(at - 1) || isChange(at) || isChange(at + 1)) return [line];
    return isChange(at - 2) && lines.some((_, later) => later > at && isChange(later)) ? ['  ...'] : [];
  });
  const shown = cut(kept.slice(0, MOST_LINES));
  const rest = kept.slice(MOST_LINES).filter((line) => /^[-+]/.test(line)).length;
  return rest ? [...shown, `  ... and ${rest} more changed ${rest === 1 ? 'line' : 'lines'}`] : shown;
}

function aligned(a: string[], b: string[]): string[] {
  let start = 0;
  let end = 0;
  while (start < a.length && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middle = changes(a.slice(start, a.length - end), b.slice(start, b.length - end));
  const [before, after] = [start ? [a[start - 1]] : [], end ? [a.at(-end)] : []];
  return [...before.map((line) => `  ${line}`), ...middle, ...after.map((line) => `  ${line}`)];
}

function changes(a: string[], b: string[]): string[] {
  if (a.length * b.length > MOST_PAIRS) {
    const half = MOST_LINES / 2 - 1;
    const [ours, theirs] = [a.map((line) => `- ${line}`), b.map((line) => `+ ${line}`)];
    return [...ours.slice(0, half), ...theirs.slice(0, half), ...ours.slice(half), ...theirs.slice(half)];
  }
  // The length of the longest common subsequence of what follows each pair of lines.
  const width = b.length + 1;
  const common = new Uint32Array((a.length + 1) * width);
  const after = (i: number, j: number) => common[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i * width + j] = a[i] === b[j] ? after(i + 1, j + 1) + 1 : Math.max(after(i + 1, j), after(i, j + 1));
  const lines: string[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (i < a.length && a[i] === b[j]) {
      lines.push(`  ${a[i++]}`);
      j++;
    } else if (i < a.length && (j === b.length || after(i + 1, j) >= after(i, j + 1))) lines.push(`- ${a[i++]}`);
    else lines.push(`+ ${b[j++]}`);
  }
  return lines;
}

/** Long lines are shown from a little before their first difference. */
function cut(lines: string[]): string[] {
  const [ours = '', theirs = ''] = ['-', '+'].map((sign) => lines.find((line) => line.startsWith(sign)));
  let at = 2;
  while (at < ours.length && ours[at] === theirs[at]) at++;
  const from = at > WIDTH - 30 ? at - 30 : 2;
  return lines.map((line) => {
    if (line.length <= WIDTH) return line;
    const start = line === ours || line === theirs ? from : 2;
    const end = start + WIDTH - 2;
    return `${line.slice(0, 2)}${start > 2 ? '...' : ''}${line.slice(start, end)}${end < line.length ? '...' : ''}`;
  });
}
