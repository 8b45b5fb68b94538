import type { FileSpan } from '../jinja';
import { diagnostic } from './diagnostic';
import type { Diagnostic } from './model';
import type { KeyPath, YamlText } from './yaml-text';

/** A name of a task or group, where it was written. */
export interface Mention extends FileSpan {
  name: string;
}

/** Every one of `before` runs before every one of `after`. */
export interface FlowStep {
  before: Mention[];
  after: Mention[];
}

/** Reads one line of `flow`, such as `a >> [b, c] << d`. */
export function readFlowLine(line: string, yaml: YamlText, path: KeyPath): FlowStep[] | Diagnostic {
  const at = yaml.valueAt(path);
  const written = yaml.text.slice(at.span.start, at.span.end);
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
        const index = written.indexOf(name, searched);
        if (index < 0) return { name, ...at };
        searched = index + name.length;
        return { name, file: at.file, span: { start: at.span.start + index, end: at.span.start + searched } };
      }),
    );
  }
  return operands.slice(1).map((right, index) => {
    const left = operands[index] ?? [];
    return parts[index * 2 + 1] === '>>' ? { before: left, after: right } : { before: right, after: left };
  });
}
