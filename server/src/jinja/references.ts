import type { Span } from '../base';
import { alternatives, type Expression, type Identifier, type Template, walk } from './tree';

export interface TemplateReference {
  /** Undefined when it is not a literal. */
  path: string | undefined;
  /** If it is not: it begins with one of these. */
  starts?: string[];
  span: Span;
  /** Rendering goes on without it: `ignore missing`, or one of a list to choose from. */
  optional: boolean;
}

export interface References {
  /** What `include`, `import`, `from` and `extends` name. */
  templates: TemplateReference[];
  /** Literal task names in calls of `xcom_pull`; a span includes the quotes. */
  xcomTasks: Identifier[];
}

/** What a template names outside itself, in every branch. */
export function references(template: Template): References {
  const found: References = { templates: [], xcomTasks: [] };
  for (const load of template.loads) {
    const choices = alternatives(load.template);
    const optional = choices.length > 1 || (load.kind === 'include' && load.ignoreMissing);
    for (const choice of choices) {
      const path = choice.kind === 'string' ? templatePath(choice.value) : undefined;
      found.templates.push({
        path,
        span: choice.span,
        optional,
        ...(path === undefined && { starts: startsOf(choice) }),
      });
    }
  }
  if (!template.text.includes('xcom_pull')) return found;
  walk(template.body, (node) => {
    if (node.kind === 'string' && node.namesTask) found.xcomTasks.push({ name: node.value, span: node.span });
  });
  return found;
}

/** Whatever name the expression gives begins with one of these, which is '' where nothing is known. */
export function startsOf(expression: Expression): string[] {
  return textsStarting(expression).map((text) => templatePath(`${text}*`).slice(0, -1));
}

function textsStarting(node: Expression | undefined): string[] {
  const upTo = (pattern: Expression, mark: string) => textsStarting(pattern).map((text) => text.split(mark)[0] ?? '');
  switch (node?.kind) {
    case 'string':
      return [node.value];
    case 'group':
      return textsStarting(node.inner);
    case 'concat':
      return textsStarting(node.items[0]);
    case 'list':
    case 'tuple':
      return node.items.flatMap(textsStarting);
    case 'conditional':
      return [...textsStarting(node.ifTrue), ...(node.ifFalse ? textsStarting(node.ifFalse) : [])];
    case 'binary':
      if (node.operator === '%') return upTo(node.left, '%');
      return node.operator === '+' && node.left.kind !== 'list' ? textsStarting(node.left) : [''];
    case 'filter':
      return node.name.name === 'format' ? upTo(node.input, '%') : [''];
    case 'call':
      return node.callee.kind === 'attribute' && node.callee.name.name === 'format'
        ? upTo(node.callee.object, '{')
        : [''];
    default:
      return [''];
  }
}

/** A template's name as Jinja's loader reads it. A `..` stays, and names no file. */
export function templatePath(name: string): string {
  if (!/(?:^|\/)\.?(?:\/|$)/.test(name)) return name;
  const parts = name.split('/');
  return parts.filter((part) => part !== '' && part !== '.').join('/');
}
