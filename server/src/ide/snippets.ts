// The snippets have no prefix, so VS Code suggests them nowhere by itself. We do, in a pipeline, where they are valid.
import snippets from '../../../snippets/headers.json';
import { type Pipeline, tasksOfFile } from '../project';
import { type Completion, type Completions, wordAround } from './completion-item';
import type { FileOffset } from './snapshot';

const HEADERS = Object.entries(snippets).map(([title, rest]) => ({ name: title.replace('SQL DAG: ', ''), ...rest }));

/** Whole headers, for the first line of a task that has none, if that line holds one word at most. */
export function headerSnippets(pipeline: Pipeline, { file, offset }: FileOffset): Completions | undefined {
  const text = pipeline.text(file) ?? '';
  const line = /^[\w-]*(?=\r?\n|$)/.exec(text)?.[0];
  if (line === undefined || offset > line.length) return undefined;
  if (pipeline.lone || pipeline.yaml(file) || !tasksOfFile(pipeline, file).length) return undefined;
  return {
    span: wordAround(text, offset, /[\w-]/),
    items: HEADERS.map(({ name, description, body }) =>
      snippet(`sqldag-${name.replaceAll(' ', '-')}`, description, body.join('\n')),
    ),
  };
}

/** Each kind of check as one line, for a header or an entry in the manifest. */
export function checkSnippets(): Completion[] {
  return HEADERS.flatMap(({ name, description, body }) =>
    body.filter((line) => line.startsWith('check:')).map((line) => snippet(name, description, line)),
  );
}

function snippet(label: string, doc: string, text: string): Completion {
  return { label, kind: 'snippet', doc, text };
}
