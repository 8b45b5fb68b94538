// Which file a `:r` line means. Its path is that of the author's machine, or starts at a working directory.
import { baseName, groupBy, once } from '../../base';
import type { Listing } from '../files/listing';

/** The files that it could mean; `excluded` if the manifest leaves that one out. */
export type Found = string[] | 'excluded';

/** `from` are the folders that a relative path may start in, the likeliest first. With `onlyThere`, a bare name means no file elsewhere. */
export type FindScript = (path: string, from: string[], onlyThere?: boolean) => Found;

export function scriptFinder({ sqlFiles, excluded }: Listing, exists: (file: string) => boolean): FindScript {
  const byName = once(() => groupBy(sqlFiles, (file) => folded(baseName(file))));
  const isExcluded = (path: string): boolean =>
    excluded.some((one) => `${folded(path)}/`.startsWith(`${folded(one)}/`));
  return (path, from, onlyThere) => {
    const written = path.split(/[\\/]+/);
    // Of a path with a variable that is given on the command line, only the end is known.
    const known = written.slice(written.findLastIndex((part) => part.includes('$(')) + 1);
    const parts = known.filter((part) => !/^\.{0,2}$/.test(part));
    const namesakes = byName().get(folded(parts.at(-1) ?? '')) ?? [];
    const isRelative = !/^([\\/]|[a-z]:)/i.test(path);
    for (const folder of isRelative && parts.length ? from : []) {
      const inside = joined(folder, known);
      if (inside === undefined) continue;
      if (isExcluded(inside)) return 'excluded';
      const listed = namesakes.filter((file) => folded(file) === folded(inside));
      if (listed.length) return listed.includes(inside) ? [inside] : listed;
      if (!namesakes.length && exists(inside)) return [inside];
    }
    const scored = namesakes.map((file) => ({ file, score: sharedEnd(file.split('/'), parts) }));
    const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
    const ends = parts.map((_, index) => parts.slice(index).join('/'));
    if (ends.slice(0, parts.length - best).some(isExcluded)) return 'excluded';
    // Only the name of the folder that was checked out may differ, and a runner's neighbours share that.
    const fits = (file: string): boolean =>
      best > 1 ||
      (best === parts.length && !onlyThere) ||
      !file.includes('/') ||
      from.some((one) => file === joined(one, [baseName(file)]));
    const found = scored.filter(({ file, score }) => score === best && fits(file)).map(({ file }) => file);
    return found.length ? found : ends.filter((end) => !end.includes(':') && exists(end)).slice(0, 1);
  };
}

/** Windows tells no letter cases apart. */
export function folded(path: string): string {
  return path.normalize('NFC').toLowerCase();
}

/** Undefined if it leads out of the pipeline. */
export function joined(folder: string, parts: string[]): string | undefined {
  const path = folder ? folder.split('/') : [];
  for (const part of parts) {
    if (part === '..' && !path.length) return undefined;
    if (part === '..') path.pop();
    else if (part && part !== '.') path.push(part);
  }
  return path.join('/');
}

function sharedEnd(a: string[], b: string[]): number {
  let count = 0;
  while (count < Math.min(a.length, b.length) && folded(a.at(-1 - count) ?? '') === folded(b.at(-1 - count) ?? ''))
    count++;
  return count;
}
