// The pipeline of a file or folder that a command names.
import path from 'node:path';
import { MANIFEST } from '../config';
import {
  type Opened,
  openPipeline,
  openPipelines,
  pathBetween,
  pipelinesBelow,
  spelledOnDisk,
  withoutClaimed,
} from '../disk';
import { isReached } from '../project';
import { UsageError } from './options';
import { printable, printLines, shownPath } from './output';

export const DIR_HELP = "the pipeline's folder, if it has no sqldag.yml or several use the file";

/** A folder with no manifest leaves out the files that pipelines use. With no others, it stands for their pipeline. */
export function openFolder(target: string): Opened {
  const opened = openPipeline(target);
  const { rest, users } = withoutClaimed(opened, []);
  const [user, another] = users;
  if (rest.pipeline.tasks.size) return rest;
  if (another) throw new UsageError(`The SQL in ${target} is that of several pipelines. Name one: ${folders(users)}.`);
  if (user) return user;
  const below = rest.pipeline.text(MANIFEST) === undefined ? pipelinesBelow(rest.root, rest) : [];
  if (!below.length) return rest;
  throw new UsageError(`${rest.root} is no pipeline. Name one of those in it: ${folders(below)}.`);
}

function folders(pipelines: Opened[]): string {
  return pipelines.map(({ root }) => shownPath(root) || '.').join(', ');
}

/** Of several that use it, `dir` chooses. Otherwise it is the first, which a command that changes data must not settle for. */
export function openFile(target: string, dir: string | undefined, { mustChoose = false } = {}): Opened {
  if (dir !== undefined) return openPipeline(dir);
  const [first, ...others] = openPipelines(target);
  if (!others.length) return first;
  const [own, ...more] = [first, ...others].map(({ root }) => shownPath(root) || '.');
  if (mustChoose)
    throw new UsageError(`Choose a pipeline of ${target} with --dir. It is used by ${[own, ...more].join(', ')}.`);
  printLines([printable(`This is as ${own} uses it. --dir chooses another: ${more.join(', ')}.`)], process.stderr);
  return first;
}

/** Its path from the pipeline's folder. */
export function fileIn({ root, pipeline }: Opened, target: string): string {
  const file = pathBetween(root, spelledOnDisk(path.resolve(target)));
  if (!isReached(pipeline.files, file) || pipeline.text(file) === undefined)
    throw new UsageError(`There is no file ${target} in ${root}.`);
  return file;
}
