// From the text of sqldag.catalog.json to a snapshot, or to the reason why it is none.
import { type Diagnostic, messageOf, query, reporter, type Span } from '../../base';
import { type Pipeline, readText } from '../../project';
import { SNAPSHOT, SNAPSHOT_VERSION, snapshotSchema } from './format';
import { Snapshot } from './snapshot';

const { codes, diagnostic } = reporter({ 'invalid-catalog': { severity: 'error' } });
export const SNAPSHOT_CODES = codes;

const AGAIN = "Run 'sqldag catalog' to write it again.";

/** Undefined if there is none, or if it can't be used. */
export const snapshotOf = query((pipeline: Pipeline): Snapshot | undefined => readingOf(pipeline).snapshot);

export function snapshotProblemOf(pipeline: Pipeline): Diagnostic | undefined {
  return readingOf(pipeline).problem;
}

/** Apart from `readingOf`, so that saving the same text again changes nothing. */
const textOf = query((pipeline: Pipeline): string | Diagnostic | undefined => {
  const read = pipeline.lone ? undefined : readText(pipeline.files, SNAPSHOT, 'utf-8');
  return read?.unreadable ?? read?.text;
});

const readingOf = query((pipeline: Pipeline): { snapshot?: Snapshot; problem?: Diagnostic } => {
  const text = textOf(pipeline);
  if (typeof text !== 'string') return { problem: text };
  const refused = (why: string, span: Span = { start: 0, end: 0 }, advice = AGAIN) => ({
    problem: diagnostic(
      'invalid-catalog',
      { file: SNAPSHOT, span },
      `${why}, so it gives no edges and no columns. ${advice}`,
    ),
  });
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const conflict = text.search(/^<{7}/m);
    if (conflict >= 0) return refused('This snapshot has a merge conflict', { start: conflict, end: conflict + 7 });
    const at = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? 0);
    return refused('This snapshot is not valid JSON', { start: at, end: at });
  }
  const version = (data as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > SNAPSHOT_VERSION) {
    const why = `This snapshot has version ${version} of the format, and this SQL DAG reads version ${SNAPSHOT_VERSION}`;
    return refused(why, undefined, 'Update SQL DAG.');
  }
  const { data: file, error } = snapshotSchema().safeParse(data, { jitless: true });
  if (file) return { snapshot: new Snapshot(file, text) };
  const [{ path = [], message = '' } = {}] = error.issues;
  return refused(`This snapshot has a mistake${path.length ? ` at ${path.join(' > ')}` : ''} (${message})`);
});
