// The files of a pipeline, which are all that its queries depend on.
import { append, Input, ifSame, memoized, messageOf, parentOf, query } from '../../base';
import type { Schemas } from '../../config';

/** The only way files reach the core. Paths are from the pipeline's root, with forward slashes; '' is the root, and `..` its parent. */
export interface SourceFiles {
  /** Throws an Error that names the cause when the folder can't be read. */
  list(folder: string): { name: string; isFolder: boolean }[];
  /** Bytes as saved, or an editor's text; undefined if there is no such file. Throws when it can't be read. */
  read(path: string): Uint8Array | string | undefined;
}

export interface LoadOptions {
  /** The folder's name, which is the default `dag_id`. */
  name: string;
  /** For a file outside every pipeline: it is the one task, and its neighbours are there only to be included. */
  onlyFile?: string;
  /** For a folder with no manifest: the files in it that belong to pipelines that have one. */
  claimed?: Set<string>;
  /** Without one, nothing outside the pipeline's folder is reached. */
  repository?: Repository;
}

export interface Repository {
  /** The pipeline's folder, from the repository's top. */
  place: string;
  /** There is no git to say where the top is. */
  isGuessed: boolean;
}

/** A query that reads a path here is asked again once that path is reported as changed. */
export class PipelineFiles implements SourceFiles {
  /** While an editor is still reading a large folder: the files that count so far. */
  readonly readSoFar = new Input<Set<string> | undefined>(undefined);
  /** The paths that were reported since the table of traits last looked, and a count of all reports. */
  readonly reported = { paths: new Set<string>(), count: new Input(0) };
  private readonly below = new Map<string, string[]>();
  private readonly revisionOf = memoized((path: string): Input<number> => {
    if (path) {
      this.revisionOf(parentOf(path));
      append(this.below, parentOf(path), path);
    }
    return new Input(0);
  });

  constructor(
    private readonly disk: SourceFiles,
    readonly options: LoadOptions,
    readonly schemas: Schemas,
  ) {}

  list(folder: string): ReturnType<SourceFiles['list']> {
    const entries = entriesOf(this, folder);
    if (typeof entries === 'string') throw new Error(entries);
    return entries;
  }

  read(path: string): ReturnType<SourceFiles['read']> {
    return this.watched(path).read(path);
  }

  /** An editor has other text for this file. */
  edited(path: string): void {
    this.revisionOf(path).value++;
    this.reported.paths.add(path);
    this.reported.count.value++;
  }

  /** This file or folder was written, made or deleted. */
  changed(path: string): void {
    const paths = [path];
    for (const one of paths) for (const inner of this.below.get(one) ?? []) paths.push(inner);
    for (let at = path; at; at = parentOf(at)) paths.push(parentOf(at));
    for (const one of paths) this.edited(one);
  }

  /** Makes the running query depend on a path. */
  watched(path: string): SourceFiles {
    void this.revisionOf(path).value;
    return this.disk;
  }
}

/** The entries of a folder, or why there are none. */
const entriesOf = query((files: PipelineFiles, folder: string) => {
  try {
    return files.watched(folder).list(folder);
  } catch (error) {
    return messageOf(error);
  }
}, ifSame);
