// What `adopt` couldn't carry over from a written DAG.

import { type Diagnostic, type Fix, lineAround, reporter } from '../../base';
import type { YamlText } from '../../config';
import { manifestOf, type Pipeline } from '../../project';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  unsettled: { severity: 'warning', fixed: true, stopsGenerate: true },
});

export const unsettled: Check = { codes, pipeline: unsettledEntries };

function unsettledEntries({ files }: Pipeline): Diagnostic[] {
  const { keys, yaml } = manifestOf(files);
  const entries = keys.unsettled ?? [];
  return entries.map((entry, index) => {
    const message = `${entry.trim()} Then delete this entry of 'unsettled'.`;
    return diagnostic('unsettled', yaml.itemAt(['unsettled'], index), message, deletion(yaml, index));
  });
}

/** Only of an item that has its lines to itself. A key with nothing left after it is as if absent. */
function deletion({ file, text, itemAt }: YamlText, index: number): Fix[] {
  const { span } = itemAt(['unsettled'], index);
  if (!/^\s*- /.test(lineAround(text, span.start))) return [];
  const start = text.lastIndexOf('\n', span.start) + 1;
  const end = text.indexOf('\n', span.end - 1) + 1 || text.length;
  return [{ title: 'This is settled: delete the entry', edits: [{ file, span: { start, end }, text: '' }] }];
}
