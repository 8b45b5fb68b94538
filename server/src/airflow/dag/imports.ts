// The names that a DAG file imports for `operator`, `$object` and `$import`.
import { withCurrentPackage } from '../operators';
import { fits, INDENT } from './python';

export type Imports = ReturnType<typeof importsFor>;

/** Takes the name, or else the first free one that has a number after it. */
export type FreeName = (wanted: string) => string;

export function importsFor(freeName: FreeName) {
  const names = new Map<string, string>();
  return {
    /** What the file calls the thing at this import path. */
    nameOf(path: string): string {
      const name = names.get(path) ?? freeName(split(path).name);
      names.set(path, name);
      return name;
    },
    statements: (isUsed: (name: string) => boolean) =>
      [...names.keys()]
        .filter((path) => isUsed(names.get(path) ?? ''))
        .sort()
        .map((path) => {
          const { module, name } = split(path);
          const imported = names.get(path) === name ? name : `${name} as ${names.get(path)}`;
          return module ? importStatement(module, [imported]) : `import ${imported}`;
        }),
  };
}

export function importStatement(module: string, names: string[]): string {
  const oneLine = `from ${module} import ${names.join(', ')}`;
  if (fits(oneLine, 0)) return oneLine;
  return [`from ${module} import (`, ...names.map((name) => `${INDENT}${name},`), ')'].join('\n');
}

export function freeNames(reserved: string[]): FreeName {
  // With each name, the last number that was tried after it.
  const taken = new Map(reserved.map((name) => [name, 1]));
  return (wanted) => {
    let [name, count] = [wanted, taken.get(wanted) ?? 1];
    while (taken.has(name)) name = `${wanted}_${++count}`;
    taken.set(name, 1).set(wanted, count);
    return name;
  };
}

function split(path: string): { module: string; name: string } {
  const dot = path.lastIndexOf('.');
  return { module: withCurrentPackage(path.slice(0, Math.max(0, dot))), name: path.slice(dot + 1) };
}
