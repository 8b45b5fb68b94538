// The templates that a DAG file is written from: ours, and those that a team puts in their place.
import path from 'node:path';
import { closestName, insidePath, lineIndex, memoized, messageOf } from '../../base';
import { diskFiles } from '../../disk';
import { fail, parseTemplate, renderWith, type Value } from '../../jinja';
import { decode } from '../../project';
import { withCurrentPackage } from '../operators';
import { Refused } from '../refusal';
import dagTemplate from '../templates/dag.py.j2?raw';
import taskTemplate from '../templates/task.py.j2?raw';

export const BUILT_IN_TEMPLATES = new Map([
  ['dag.py.j2', dagTemplate],
  ['task.py.j2', taskTemplate],
]);

/** A team's template finds ours under this, to extend it. */
const BUILT_IN_PREFIX = 'sqldag/';

export type HouseStyle = ReturnType<typeof loadHouseStyle>;

/** `folder` is absolute. Without one, the style is ours. */
export function loadHouseStyle(folder?: string) {
  const files = folder === undefined ? undefined : diskFiles(folder);
  const attempt = <T>(file: string, read: () => T): T => {
    try {
      return read();
    } catch (error) {
      throw new Refused(`Can't read the templates in ${folder}:`, [`${file}: ${messageOf(error)}.`]);
    }
  };
  const ownText = (file: string): string | undefined =>
    attempt(file, () => {
      const content = insidePath(file) === file ? files?.read(file) : undefined;
      const text = content instanceof Uint8Array ? decode(content) : content;
      return text && withCurrentPackage(text);
    });
  const listed = attempt('The folder', () => files?.list('').map(({ name }) => name) ?? []);
  const own = { dag: templateAmong(listed, 'dag', folder), task: templateAmong(listed, 'task', folder) };
  if (files && !own.dag && !own.task) {
    throw new Refused(`${folder} has neither dag.py.j2 nor task.py.j2. \`sqldag templates\` writes both.`);
  }

  const template = memoized((file: string) => {
    const isBuiltIn = file.startsWith(BUILT_IN_PREFIX);
    const text = isBuiltIn ? BUILT_IN_TEMPLATES.get(file.slice(BUILT_IN_PREFIX.length)) : ownText(file);
    return text === undefined ? undefined : parseTemplate(text);
  });
  const underWay = new Set<string>();
  const ourNames = new Set(namesIn([...BUILT_IN_TEMPLATES.values()]));
  const ownTexts = listed.filter((name) => name.endsWith('.j2')).map((name) => template(name)?.text ?? '');

  return {
    /** Of the DAG file: what stands between `dag.` and `.j2` in its template's name. */
    extension: own.dag?.split('.')[1] ?? 'py',
    /** The Python names that the team added, such as that of a callback, which no task's variable may hide. */
    addedNames: namesIn(ownTexts).filter((name) => !ourNames.has(name)),
    render(part: 'dag' | 'task', names: Map<string, Value>): string {
      if (underWay.has(part)) fail('runtime', "The task template gives a task's code, so it can't read that.");
      underWay.add(part);
      const { sql, problems } = renderWith(own[part] ?? `${BUILT_IN_PREFIX}${part}.py.j2`, names, template);
      underWay.delete(part);
      if (problems.length === 0) return sql;
      const causes = problems.map(({ file, span, message, candidates = [] }) => {
        const text = template(file)?.text ?? '';
        const { line, column } = lineIndex(text)(span.start);
        const nearest = closestName(text.slice(span.start, span.end), candidates);
        const shown = folder && !file.startsWith(BUILT_IN_PREFIX) ? path.join(folder, file) : file;
        return `${shown}:${line}:${column}: ${message}${nearest ? ` Did you mean '${nearest}'?` : ''}`;
      });
      throw new Refused(`Nothing was generated, because the ${part === 'dag' ? 'DAG' : part} template failed:`, causes);
    },
  };
}

function templateAmong(names: string[], part: string, folder: string | undefined): string | undefined {
  const found = names.filter((name) => /^(\w+)\.\w+\.j2$/.exec(name)?.[1] === part).sort();
  if (found.length > 1) throw new Refused(`${folder} has ${found.join(' and ')}. Keep one of them.`);
  return found[0];
}

/** What is imported, defined or assigned. */
function namesIn(texts: string[]): string[] {
  const bindings = /\bimport (\([^)]*|.*)|^(?:def|class) (\w+)|^(\w+)(?= *=)/gm;
  return texts.flatMap((text) =>
    [...text.matchAll(bindings)].flatMap((match) => match.slice(1).join(' ').match(/\w+/g) ?? []),
  );
}
