import type { Span } from '../base';
import type { Argument, Node } from '../jinja';
import { factsOf } from '../project';
import { definitionsOf, macroOf } from './bindings';
import { inTemplate } from './cursor';
import { infoOf } from './hover';
import type { Signature } from './markdown';
import type { FileOffset, Snapshot } from './snapshot';
import { executeSignature } from './sql/signature';

type Call = Extract<Node, { kind: 'call' | 'filter' | 'test' }>;

export function signature(snapshot: Snapshot, at: FileOffset): Signature | undefined {
  return callSignature(snapshot, at) ?? executeSignature(snapshot, at);
}

/** Of the macro, filter, test or method whose parentheses the cursor is in. */
function callSignature(snapshot: Snapshot, at: FileOffset): Signature | undefined {
  const { pipeline } = snapshot;
  const inside = inTemplate(pipeline, at);
  const template = inside && pipeline.template(inside.file);
  if (!inside || !template) return undefined;
  const { file, offset } = inside;
  const call = factsOf(template).nodes.findLast(
    (node): node is Call => 'args' in node && holds(template.text, node, offset),
  );
  if (!call) return undefined;
  const macro = call.kind === 'call' ? macroOf(pipeline, definitionsOf(pipeline, file, call.callee)[0]) : undefined;
  const info = macro ?? infoOf(snapshot, file, call.kind === 'call' ? call.callee : call);
  if (!info?.signature) return undefined;
  const label = info.signature;
  const parameters = parameterSpans(label);
  const names = parameters.map(({ start, end }) => label.slice(start, end).replace(/[=:].*/s, ''));
  return { label, doc: info.doc, parameters, active: activeParameter(template.text, call.args, offset, names) };
}

function holds(text: string, call: Call, offset: number): boolean {
  const nameEnd = call.kind === 'call' ? call.callee.span.end : call.name.span.end;
  if (offset <= nameEnd || !/^\s*\(/.test(text.slice(nameEnd, offset))) return false;
  const lastEnd = call.args.at(-1)?.value.span.end ?? text.indexOf('(', nameEnd) + 1;
  return offset <= lastEnd || /^[\s,]*$/.test(text.slice(lastEnd, offset));
}

function activeParameter(text: string, args: Argument[], offset: number, names: string[]): number {
  const index = args.filter(
    ({ value }) => value.span.end <= offset && text.slice(value.span.end, offset).includes(','),
  ).length;
  const argument = args[index];
  const found = argument?.kind === 'keyword' ? names.indexOf(argument.name.name) : index;
  const rest = names.findIndex((name) => /^\*\w/.test(name));
  if (argument?.kind !== 'keyword' && rest >= 0 && index >= rest) return rest;
  return found < 0 ? names.length : found;
}

/** Splits at the commas that stand directly inside the first parentheses. */
function parameterSpans(label: string): Span[] {
  const spans: Span[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of label.matchAll(/'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[([{]|[)\]}]|, */g)) {
    const opens = '([{'.includes(token);
    const closes = ')]}'.includes(token);
    if (depth === 1 && (closes || token.startsWith(',')) && start < index) spans.push({ start, end: index });
    depth += Number(opens) - Number(closes);
    if (depth === 1 && (opens || token.startsWith(','))) start = index + token.length;
    if (closes && depth === 0) break;
  }
  return spans;
}
