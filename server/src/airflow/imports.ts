// The names that a DAG file imports for `operator`, `$object` and `$import`.
import { INDENT, LINE_WIDTH } from './python';

export interface Imports {
  /** What the file calls the thing at this import path. */
  nameOf(path: string): string;
  lines(): string[];
}

/** `taken` are the names that the file already has a use for; it gains those of the imports. */
export function importsFor(taken: Set<string>): Imports {
  const names = new Map<string, string>();
  return {
    nameOf(path) {
      const name = names.get(path) ?? freeName(split(path).name, taken);
      names.set(path, name);
      return name;
    },
    lines: () =>
      [...names.keys()].sort().flatMap((path) => {
        const { module, name } = split(path);
        const imported = names.get(path) === name ? name : `${name} as ${names.get(path)}`;
        return importLines(module, [imported]);
      }),
  };
}

export function importLines(module: string, names: string[]): string[] {
  const oneLine = `from ${module} import ${names.join(', ')}`;
  if (oneLine.length <= LINE_WIDTH) return [oneLine];
  return [`from ${module} import (`, ...names.map((name) => `${INDENT}${name},`), ')'];
}

/** Takes the name, or else the first free one that has a number after it. */
export function freeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}_${count}`;
  taken.add(name);
  return name;
}

function split(path: string): { module: string; name: string } {
  const dot = path.lastIndexOf('.');
  return { module: path.slice(0, dot), name: path.slice(dot + 1) };
}
