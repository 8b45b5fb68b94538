// The files that are no tasks because another loads them.
import { codeOnly } from '../../tsql';
import type { Templates } from '../templates/templates';
import { TASKS_A_SLICE } from './candidates';

const SCRIPT_START =
  /^[\s;]*(select|with(?!\s*\()|insert|update|delete|merge|truncate|bulk|exec(ute)?|create|alter|drop|declare|set\s+(@|\w+\s+(on|off)\b)|if|while|begin|use|print|grant|deny|revoke|dbcc|backup|copy)(?!\w(?<!@\w))/i;

/** For each template that another loads, one that does. */
export function* includersOf(paths: string[], templates: Templates): Generator<void, Map<string, string>> {
  const includers = new Map<string, string>();
  const all = new Set(paths);
  let done = 0;
  for (const path of all) {
    if (++done % TASKS_A_SLICE === 0) yield;
    for (const loaded of templates.loads(path).paths) {
      if (!loaded || loaded === path) continue;
      includers.set(loaded, path);
      all.add(loaded);
    }
  }
  if (!paths.some((path) => includers.has(path))) return includers;
  // Files that only include each other stay tasks, so that their recursion is reported.
  const reached = templates.closure(paths.filter((path) => !includers.has(path)));
  for (const path of includers.keys()) if (!reached.has(path)) includers.delete(path);
  return includers;
}

/** Whether it could run by itself, as a file of macros, a layout with blocks or a list of columns couldn't. */
export function isWholeScript(sql: string): boolean {
  if (/\{%[-+\s]*block\b/.test(sql)) return false;
  const withoutMacros = sql.replace(/\{%[-+\s]*macro\b.*?(endmacro[-+\s]*%\}|$)/gs, '');
  return SCRIPT_START.test(codeOnly(withoutMacros.replace(/\{%.*?(%\}|$)|\{#.*?(#\}|$)/gs, '')));
}
