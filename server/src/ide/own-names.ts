// The team's own macros and filters, among the names that are completed and explained.

import type { Macro } from '../config';
import { contextNames, dataToJson, FILTERS, GLOBALS, type MemberInfo, RENAMED } from '../jinja';
import type { Pipeline } from '../project';

/** What a template can name without defining it. A plugin's macros are members of `macros`. */
export function givenNames({ settings: { airflow, macros } }: Pipeline): MemberInfo[] {
  const own = [...macros.values()].filter(({ name }) => !name.includes('.')).map(infoOf);
  return [...contextNames(airflow), ...own, ...GLOBALS.filter(({ name }) => !macros.has(name))];
}

export function givenFilters({ settings: { filters } }: Pipeline): MemberInfo[] {
  const others = FILTERS.flatMap((info) => {
    if (!filters.has(info.name)) return info;
    const name = [...RENAMED].find(([, ours]) => ours === info.name)?.[0];
    return name ? { ...info, name, signature: `${name}()` } : [];
  });
  return [...[...filters.values()].map(infoOf), ...others];
}

function infoOf({ name, importPath, value, standIn }: Macro): MemberInfo {
  if (value !== undefined) return { name, kind: 'attribute', doc: 'A value from sqldag.yml.' };
  const preview = !standIn
    ? 'It has no stand-in for previews.'
    : `Previews show a stand-in: ${'file' in standIn ? `its macro in ${standIn.file}` : dataToJson(standIn.value)}.`;
  return {
    name,
    kind: 'attribute',
    doc: `${importPath ? `${importPath}, which only Airflow runs` : 'Airflow works it out'}. ${preview}`,
  };
}
