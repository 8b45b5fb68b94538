// The scripts that the items of an MSBuild project name.
import picomatch from 'picomatch/posix.js';
import { type FileSpan, groupBy, parentOf, withinTimeLimit } from '../../base';
import { folded, joined } from '../runners/paths';

const ITEM =
  /<!--.*?(?:-->|$)|<(Build|PreDeploy|PostDeploy|None|EmbeddedResource|Content)\s[^<>]{0,500}?\b(Include|Remove)\s*=\s*(["'])(.*?)\3[^<>]*/dgs;
const EXCLUDE = /\sExclude\s*=\s*(["'])(.*?)\1/s;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&apos;': "'", '&quot;': '"' };

/** In the order of the text. `kind` is such as `Build Include`. */
export function itemsOf(
  project: string,
  text: string,
  scripts: string[],
): { kind: string; files: string[]; at: FileSpan }[] {
  const byPath = groupBy(scripts, folded);
  const filesAt = (written: string): string[] => {
    const path = folded(joined(parentOf(project), unescaped(written).trim().split(/[\\/]/)) ?? '');
    if (!path.includes('*')) return byPath.get(path) ?? [];
    const matches = picomatch(path.replace(/[()[\]{}!]/g, '\\$&'));
    return withinTimeLimit(() => scripts.filter((file) => matches(folded(file)))) ?? [];
  };
  const filesOf = (paths = ''): string[] => paths.split(/(?<!&\w+);/).flatMap(filesAt);
  return [...text.matchAll(ITEM)].flatMap(({ 0: item, 1: element, 2: attribute, 4: paths, indices }) => {
    if (!element) return [];
    const [start = 0, end = 0] = indices?.[4] ?? [];
    const excluded = new Set(filesOf(EXCLUDE.exec(item)?.[2]));
    const files = filesOf(paths).filter((file) => !excluded.has(file));
    return { kind: `${element} ${attribute}`, files, at: { file: project, span: { start, end } } };
  });
}

/** XML's escapes, and MSBuild's own. */
function unescaped(path: string): string {
  return path.replace(/&\w+;|%([\da-f]{2})/gi, (all, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ENTITIES[all] ?? all),
  );
}
