// The text of an imported pipeline's manifest.

import { Document, visit } from 'yaml';
import { groupBy } from '../base';
import { type Note, noteText } from './rows';
import type { Keys } from './task-keys';
import type { ImportedTask } from './tasks';

export interface ManifestParts {
  /** The manifest's keys for the DAG itself. */
  keys: Keys;
  defaults: Keys;
  tasks: ImportedTask[];
  /** By task id, for those that wait for any. */
  upstream: Map<string, string[]>;
  notes: Note[];
}

export function manifestText({ keys, defaults, tasks, upstream, notes }: ManifestParts): string {
  const shared = sharedConnection(tasks);
  const entries = tasks
    .map(({ id, isActive, file, connection, keys: own }): [string, Keys] => [
      id,
      {
        ...(file && file.name !== `${id}.sql` && { file: file.name }),
        ...(!isActive && { enabled: false }),
        ...(connection && connection !== shared && { conn_id: connection }),
        ...own,
      },
    ])
    .filter(([, entry]) => Object.keys(entry).length);
  const sections = {
    defaults: { ...(shared && { conn_id: shared }), ...defaults },
    tasks: Object.fromEntries(entries),
    flow: flowLines(upstream),
  };
  const filled = Object.entries(sections).filter(([, section]) => Object.keys(section).length);
  const comments = notes.map((note) => `#   ${noteText(note).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, ' ')}\n`);
  return [
    ...(notes.length ? [`# What the import left out or changed:\n${comments.join('')}`] : []),
    `${yamlText(keys)}data_edges: false # the order is that of flow alone\n`,
    ...filled.map(([name, section]) => yamlText({ [name]: section })),
  ].join('\n');
}

/** The commonest. A default would also reach a task that has none, and another operator that takes a conn_id. */
function sharedConnection(tasks: ImportedTask[]): string | undefined {
  const users = groupBy(tasks, ({ connection }) => connection);
  return users.has(undefined) ? undefined : [...users].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

/** Tasks that wait for the same ones share a line. */
function flowLines(upstream: Map<string, string[]>): string[] {
  const operand = (ids: string[]) => (ids.length === 1 ? ids.join() : `[${ids.join(', ')}]`);
  const lines = groupBy(upstream, ([, parents]) => operand(parents));
  return [...lines].map(([parents, children]) => `${parents} >> ${operand(children.map(([id]) => id))}`);
}

function yamlText(keys: Keys): string {
  const document = new Document(keys, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // Other readers of YAML take the words for booleans, and a reader of the file can't see the characters.
      if (typeof node.value === 'string' && /^(y|n|yes|no|on|off)$|[\p{C}\p{Zl}\p{Zp}]/iu.test(node.value)) {
        node.type = 'QUOTE_DOUBLE';
      }
    },
  });
  return document.toString({ lineWidth: 0 });
}
