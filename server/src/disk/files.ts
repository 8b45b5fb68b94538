import fs from 'node:fs';
import path from 'node:path';
import { MANIFEST, messageOf, type SourceFiles } from '../pipeline';

/** The files under `root`. `openText` gives an editor's text for an absolute path, which wins over the saved one. */
export function diskFiles(root: string, openText: (file: string) => string | undefined = () => undefined): SourceFiles {
  return {
    list(folder) {
      const absolute = path.join(root, folder);
      return inPlainWords(() => {
        if (leadsBack(root, folder)) throw new Error('it is a symbolic link to a folder that holds it');
        return fs.readdirSync(absolute, { withFileTypes: true }).map((entry) => ({
          name: entry.name,
          isFolder: entry.isSymbolicLink() ? isFolder(path.join(absolute, entry.name)) : entry.isDirectory(),
        }));
      });
    },
    read(file) {
      const absolute = path.join(root, file);
      const open = openText(absolute);
      if (open !== undefined) return inPlainWords(() => wellDecoded(open, absolute));
      return inPlainWords(() => {
        if (!statOf(absolute)?.isFile()) return undefined;
        // A cloned repository could otherwise show, and copy into a DAG, any file of the machine.
        if (pathFrom(fs.realpathSync(root), fs.realpathSync(absolute)) === undefined) {
          throw new Error('a symbolic link leads outside the pipeline');
        }
        return fs.readFileSync(absolute);
      });
    },
  };
}

/** `file` as a path from `root` with forward slashes; undefined if it lies outside. */
export function pathFrom(root: string, file: string): string | undefined {
  const relative = path.relative(root, file);
  const parts = relative.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(relative) ? undefined : parts.join('/');
}

export function isFolder(absolute: string): boolean {
  try {
    return fs.statSync(absolute).isDirectory();
  } catch {
    return false;
  }
}

/** An editor shows bytes that don't fit its encoding as U+FFFD, and a run would send that to the server. */
function wellDecoded(text: string, absolute: string): string {
  if (!text.includes('\ufffd') || !statOf(absolute)) return text;
  const saved = fs.readFileSync(absolute);
  if (saved.includes('\ufffd') || saved.includes('\ufffd', 0, 'utf16le')) return text;
  throw new Error(
    `the editor opened it in the wrong encoding. Use Reopen with Encoding, and set 'encoding' in ${MANIFEST}`,
  );
}

function statOf(absolute: string): fs.Stats | undefined {
  return isFolder(path.dirname(absolute)) ? fs.statSync(absolute, { throwIfNoEntry: false }) : undefined;
}

function leadsBack(root: string, folder: string): boolean {
  if (!folder || !fs.lstatSync(path.join(root, folder)).isSymbolicLink()) return false;
  const target = fs.realpathSync(path.join(root, folder));
  const parts = folder.split('/');
  return parts.some(
    (_, depth) => pathFrom(target, fs.realpathSync(path.join(root, ...parts.slice(0, depth)))) !== undefined,
  );
}

/** Node words it as "EACCES: permission denied, open '/a/long/path'". */
function inPlainWords<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new Error(messageOf(cause).replace(/^E[A-Z]+: ([^,]+),.*/s, '$1'), { cause });
  }
}
