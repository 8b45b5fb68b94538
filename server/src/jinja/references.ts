import type { Span } from '../base';
import { alternatives, type Identifier, type Template, walk } from './tree';

export interface TemplateReference {
  /** From the pipeline's root; undefined when it is not a literal. */
  path: string | undefined;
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
      found.templates.push({ path, span: choice.span, optional });
    }
  }
  if (!template.text.includes('xcom_pull')) return found;
  walk(template.body, (node) => {
    if (node.kind === 'string' && node.namesTask) found.xcomTasks.push({ name: node.value, span: node.span });
  });
  return found;
}

/** A template's name as Jinja's loader reads it. A `..` stays, and names no file. */
export function templatePath(name: string): string {
  if (!/(?:^|\/)\.?(?:\/|$)/.test(name)) return name;
  const parts = name.split('/');
  return parts.filter((part) => part !== '' && part !== '.').join('/');
}
