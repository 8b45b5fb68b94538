// Airflow takes values that a manifest doesn't. Each is taken out and listed, so that the rest loads.
import { type Diagnostic, isError } from '../../base';
import { MANIFEST, type YamlText } from '../../config';
import { type Data, dataToJson } from '../../jinja';
import type { Findings } from './findings';
import { type Keys, keysAt } from './keys';
import { UNSETTLED_NAME } from './stand-ins';

const REFUSALS = ['invalid-value', 'unknown-key', 'invalid-param'];
/** Mappings whose entries can go one by one. */
const DIVISIBLE =
  /^(params(\n[^\n]*)?|macros|filters|dag_args|edge_labels|groups(\n[^\n]*(\ngroup_args)?)?|(defaults|tasks\n[^\n]*)(\n(args|params(\n[^\n]*)?))?|tasks)$/;
/** There would be no task without them. */
const ESSENTIAL = /^(tasks|groups)(\n[^\n]*(\n(file|sql|operator))?)?$|^(flow|discover)$/;

/** Changes `keys`, of which `yaml` is the text. False if there was nothing to take out. */
export function dropRefused(keys: Keys, yaml: YamlText, found: Diagnostic[], findings: Findings): boolean {
  const refusals = found.filter((one) => isError(one) && one.file === MANIFEST && REFUSALS.includes(one.code));
  const placed = refusals.map(({ span, message }) => ({ path: pathAt(yaml, span.start), message }));
  let hasDropped = false;
  for (const { path, message } of placed) {
    const holder = path.slice(0, -1).reduce(keysAt, keys);
    const value = holder.get(path.at(-1) ?? '');
    if (value === undefined || ESSENTIAL.test(path.join('\n'))) continue;
    const key = path.at(-1) ?? '';
    // Without it, a run would go to the default.
    if (/^(conn_id|database)$/.test(key) && !path.includes('params') && value !== UNSETTLED_NAME)
      holder.set(key, UNSETTLED_NAME);
    else holder.delete(key);
    hasDropped = true;
    const [subject, name] = findings.at(path);
    subject.leave(`${name} is ${shortened(value)} in the DAG, and is left out: ${message}`);
  }
  return hasDropped;
}

function pathAt(yaml: YamlText, offset: number, above: string[] = []): string[] {
  const data = yaml.dataAt(above);
  if (!(data instanceof Map) || (above.length && !DIVISIBLE.test(above.join('\n')))) return above;
  // The span of a key in quotes starts after the quote.
  const key = [...data.keys()].findLast((one) => yaml.keyAt([...above, one]).span.start <= offset + 1);
  return key === undefined || key.startsWith('$') ? above : pathAt(yaml, offset, [...above, key]);
}

function shortened(value: Data): string {
  const text = dataToJson(value);
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}
