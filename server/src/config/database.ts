// `database` as a template, so that it can differ from one environment to another.
import { type Diagnostic, diagnostic } from '../base';
import { isDatabaseTemplate } from './database-tags';
import type { Layer } from './layers';
import { type TextTemplate, textTemplateAt } from './parameters';

export interface DatabaseTemplate extends TextTemplate {
  /** What tells this database from others, whatever the environment: the text, with the task's own params filled in. */
  inGraph: string;
}

const NEEDS_MORE = /\{%[-+]?\s*(include|import|from|extends)\b|\bxcom_pull\b/;
const PARAM = /\bparams(?:\.(\w+)|\[['"](\w+)['"]\])/g;

export function readDatabaseTemplate(layers: Layer[], errors: Diagnostic[]): DatabaseTemplate | undefined {
  const layer = layers.findLast(({ keys }) => keys.database !== undefined);
  const text = layer?.keys.database;
  if (!layer || !text || !isDatabaseTemplate(text)) return undefined;
  const template = textTemplateAt(layer.yaml, [...layer.path, 'database'], text);
  if (NEEDS_MORE.test(text)) {
    const message = "The template of 'database' can't load a file or pull an XCom. Read a variable or a param.";
    errors.push(diagnostic('invalid-value', template.at, message));
  }
  const own = new Map(layers.flatMap(({ params }) => [...params]));
  const filled = text.replace(PARAM, (use, dotted, quoted) => {
    const value = own.get(dotted ?? quoted)?.default;
    return typeof value === 'string' ? JSON.stringify(value) : typeof value === 'bigint' ? String(value) : use;
  });
  const inGraph = filled.replace(
    /\{\{\s*(?:"([^"\\{]+)"|(\d+)|(.*?))\s*\}\}/g,
    (_, word, digits, other) => word ?? digits ?? `{{ ${other} }}`,
  );
  return { ...template, inGraph };
}
