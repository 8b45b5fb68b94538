// What is said of columns, in the drawing and in the pane.
import type { ColumnPath, PathColumn, PathSide } from '../../../../server/src/ide';
import { count, grouped } from '../../../src/words';

export function columnLabel(name: string): string {
  return name === '*' ? '* (unknown columns)' : name;
}

export function spokenColumn({ name, type }: { name: string; type?: string }): string {
  return [name === '*' ? 'unknown columns' : name, type].filter(Boolean).join(', ');
}

/** As in `Amount: 4 columns upstream, 2 downstream, 1 unknown`. */
export function pathStatus({ column, tables, upstream, downstream }: ColumnPath): string {
  const sources = [...upstream.links, ...downstream.links].flatMap(({ from }) => from);
  const unknown = sources.filter((source) => 'why' in source).length + upstream.moreUnknown + downstream.moreUnknown;
  const others = (ends: PathColumn[]) => {
    const away = ends.filter(({ table, name }) => table !== tables[0]?.id || name !== column);
    return new Set(away.map(({ table, name }) => `${table}\n${name}`)).size;
  };
  const before = others(upstream.links.flatMap(({ from }) => from.filter((source) => 'table' in source)));
  const after = others(downstream.links.map(({ to }) => to));
  const atLeast = ({ more }: PathSide) => (more ? 'at least ' : '');
  const parts = [
    `${atLeast(upstream)}${count(before, 'column')} upstream`,
    `${atLeast(downstream)}${grouped(after)} downstream`,
    unknown && `${grouped(unknown)} unknown`,
  ];
  return `${column}: ${parts.filter(Boolean).join(', ')}`;
}
