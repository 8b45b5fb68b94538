// The Python variables of tasks and groups, and the statements that join them.
import { groupBy } from '../../base';
import type { LinkEnd } from '../../graph';
import type { Pipeline } from '../../project';
import type { FreeName } from './imports';
import { type Block, needsLoop } from './outline';
import { fits, flat, INDENT, list, type PythonCode, prefixed, statement } from './python';

/** The tasks and groups that an edge names. */
export function linkedIds(block: Block): string[] {
  return [
    ...block.members.flatMap((member) => ('members' in member ? linkedIds(member) : [])),
    ...block.chains.flat().flatMap(idsIn),
  ];
}

/** Each one's name without a leading number, or its full id if that is shared. */
export function variableNames(pipeline: Pipeline, ids: string[], freeName: FreeName): Map<string, string> {
  const shortNames = ids.map((id) => {
    const name = (pipeline.tasks.get(id) ?? pipeline.groups.get(id))?.name ?? id;
    return [id, identifier(name.replace(/^\d[\d.]*[a-z]?[_-]+(?=[A-Za-z])/, ''))] as const;
  });
  const uses = groupBy(shortNames, ([, name]) => name);
  return new Map(shortNames.map(([id, name]) => [id, freeName(uses.get(name)?.length === 1 ? name : identifier(id))]));
}

/** `a >> b >> c`, to be indented `depth` times. */
export function edgeStatement(chain: LinkEnd[], variables: Map<string, string>, depth: number): string {
  const ends = chain.map((end): PythonCode => {
    const names = idsIn(end).map((id) => variables.get(id) as string);
    return names.length === 1 ? (names[0] as string) : list(names);
  });
  const [first = '', ...rest] = ends;
  const inner = (code: PythonCode) => statement(code, depth + 1).replace(/^/gm, INDENT);
  if (needsLoop(chain)) {
    const targets = rest.map((end) => inner(prefixed('upstream >> ', end)));
    return [statement(prefixed('for upstream in ', first), depth, ':'), ...targets].join('\n');
  }
  const line = ends.map(flat).join(' >> ');
  if (fits(line, depth)) return line;
  return ['(', ...[first, ...rest.map((end) => prefixed('>> ', end))].map(inner), ')'].join('\n');
}

function idsIn(end: LinkEnd): string[] {
  return end.group === undefined ? end.tasks : [end.group];
}

/** ASCII only: Python treats some other letters as one and the same. */
export function identifier(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[A-Za-z\d]+/g) ?? [];
  return (/^[A-Za-z]/.test(words[0] ?? '') ? words : ['task', ...words]).join('_');
}
