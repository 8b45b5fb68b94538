import { type Diagnostic, diagnostic, type FileSpan } from '../base';
import type { YamlText } from './yaml/text';

/** A name of a task or group, where it was written. */
export interface Mention extends FileSpan {
  name: string;
}

/** Every one of `before` runs before every one of `after`. */
export interface FlowStep {
  before: Mention[];
  after: Mention[];
}

/** How far from the name before it a name is looked for. */
const FARTHEST = 2000;

/** Reads one line of `flow`, such as `a >> [b, c] << d`, which stands `at` a place in `text`. */
export function readFlowLine(line: string, at: FileSpan, text: string): FlowStep[] | Diagnostic {
  const written = text.slice(at.span.start, at.span.end);
  const parts = line.split(/(>>|<<)/);
  const refuse = (why: string): Diagnostic =>
    diagnostic('invalid-value', at, `${why} A line of 'flow' looks like: a >> [b, c] >> d`);
  if (parts.length < 3) return refuse('This line has no >> or <<.');

  const operands: Mention[][] = [];
  // A folded or escaped string differs from its source, so each name is looked for after the one before it.
  let searched = 0;
  for (const operand of parts.filter((_, index) => index % 2 === 0)) {
    const list = /^\[(.*)\]$/s.exec(operand.trim())?.[1];
    const names = (list?.replace(/,\s*$/, '').split(',') ?? [operand]).map((name) => name.trim());
    const bad = names.find((name) => !/^[^[\],<>]+$/.test(name));
    if (bad !== undefined) return refuse(bad ? `'${bad}' is not a name or a list of names.` : 'A name is missing.');
    operands.push(
      names.map((name) => {
        const index = written.slice(searched, searched + name.length + FARTHEST).indexOf(name);
        if (index < 0) return { name, ...at };
        searched += index + name.length;
        const end = at.span.start + searched;
        return { name, file: at.file, span: { start: end - name.length, end } };
      }),
    );
  }
  return operands.slice(1).map((right, index) => {
    const left = operands[index] ?? [];
    return parts[index * 2 + 1] === '>>' ? { before: left, after: right } : { before: right, after: left };
  });
}

/** What the manifest's `edge_labels` says, one pair of names at a time. */
export function edgeLabels(yaml: YamlText, diagnostics: Diagnostic[]): { from: Mention; to: Mention; label: string }[] {
  const labels = yaml.dataAt(['edge_labels']);
  return [...(labels instanceof Map ? labels : [])].flatMap(([line, written]) => {
    const path = ['edge_labels', line];
    const label = typeof written === 'string' ? written : (yaml.bareTextAt(path) ?? '');
    const steps = readFlowLine(line, yaml.keyAt(path), yaml.text);
    if (!Array.isArray(steps)) diagnostics.push(steps);
    return (Array.isArray(steps) ? steps : []).flatMap(({ before, after }) =>
      before.flatMap((from) => after.map((to) => ({ from, to, label }))),
    );
  });
}
