// Values that arrive in the SQL as something other than what was meant.

import { type Diagnostic, type Fix, insideQuotes, replacement, reporter, weaklyMemoized } from '../../base';
import { expectedTypes, isParameterPath, isQuotedPart, type Param, typeOfData } from '../../config';
import { type Binding, type Data, dataToJson, type Expression, type StatementOf, ungrouped } from '../../jinja';
import { type Facts, stepAfter } from '../../project';
import type { Check, TemplateSubject } from '../check';
import { at, textOf } from './subject';

const { codes, diagnostic, misspelling } = reporter({
  'param-type': { severity: 'warning' },
  'python-literal': { severity: 'warning' },
  'unescaped-param': { severity: 'warning' },
});

export const values: Check = { codes, template: lintValues };

type Output = StatementOf<'output'>;

const HOLDERS = /^(dag_run\.conf|(dag|task)\.params)$/;
const PYTHON_TYPES = new Map([
  ['boolean', 'bool'],
  ['array', 'list'],
  ['object', 'dict'],
]);
const PRINTED_AS = new Map([
  ['bool', 'True or False'],
  ['NoneType', 'None'],
  ['list', 'a Python list, in square brackets'],
  ['dict', 'a Python dict'],
]);
/** Filters and methods after which a quote in the text is still there. */
const KEEPS_TEXT = new Set(
  'upper lower title capitalize trim strip lstrip rstrip string default d join first last'.split(' '),
);

// A param that may be null is often printed only under a test of that, so a null counts only once it is printed.
const pythonTypesOf = weaklyMemoized((param: Param) =>
  expectedTypes(param).flatMap((type) => PYTHON_TYPES.get(type) ?? []),
);
const takesFreeText = weaklyMemoized((param: Param) => isFreeText(param.keywords, param.default));

function lintValues(subject: TemplateSubject): Diagnostic[] {
  if (isQuotedPart(subject.file) || isParameterPath(subject.file)) return [];
  const uses = paramUses(subject);
  const found: Diagnostic[] = [];
  for (const output of subject.facts.outputs) {
    const mistake = pythonLiteral(subject, output, uses) ?? unescaped(subject, output, uses);
    if (mistake && !subject.facts.regionAround(output.span.start)?.kind.endsWith('Comment')) found.push(mistake);
  }
  uses.forEach(({ param }, node) => {
    if (param) found.push(...impossibleComparison(subject, node, param));
  });
  return found;
}

/** Expressions that are one param, or an undeclared key of the run's conf. */
type ParamUses = Map<Expression, { name: string; param?: Param }>;

function paramUses({ facts, params }: TemplateSubject): ParamUses {
  const uses: ParamUses = new Map();
  const holders = new Map<Expression, string>();
  for (const { root, steps } of facts.accesses) {
    if (root.name === 'params') holders.set(root, root.name);
    else if (steps[0] && HOLDERS.test(`${root.name}.${steps[0].name}`)) holders.set(steps[0].node, root.name);
  }
  for (const [holder, root] of holders) {
    const step = stepAfter(holder, facts.parents);
    const param = step && params.get(step.name);
    if (step && (param || root === 'dag_run')) uses.set(step.node, { name: step.name, param });
    if (!step) for (const alias of aliasesOf(facts, holder)) holders.set(alias, root);
  }
  return uses;
}

/** The expressions that stand for the same dict: the one around it, or the variable that is given nothing else. */
function aliasesOf(facts: Facts, holder: Expression): Expression[] {
  const parent = facts.parents.get(holder);
  if (parent?.kind === 'group' || (parent?.kind === 'logical' && parent.operator === 'or')) return [parent];
  if (parent?.kind === 'filter')
    return parent.input === holder && /^d(efault)?$/.test(parent.name.name) ? [parent] : [];
  if (parent?.kind !== 'set' && parent?.kind !== 'with') return [];
  const isAlias = (binding: Binding): boolean => assignedValue(binding) === holder;
  return [...facts.bindingsOf].flatMap(([name, bindings]) => (bindings.every(isAlias) ? [name] : []));
}

function pythonLiteral(subject: TemplateSubject, output: Output, uses: ParamUses): Diagnostic | undefined {
  const { expression } = output;
  const param = uses.get(ungrouped(expression))?.param;
  const seen = subject.types.get(expression) ?? [];
  const type = (param ? seen.concat(pythonTypesOf(param)) : seen).find(
    // In a string, 'True' converts to a bit, and a list of numbers is JSON.
    (candidate) =>
      PRINTED_AS.has(candidate) && (candidate === 'NoneType' || !subject.facts.regionAround(output.span.start)),
  );
  if (!type) return undefined;
  const place = at(subject, expression.span);
  const problem = `This prints ${PRINTED_AS.get(type)}, which is not T-SQL.`;
  if (expression.kind === 'call' && /\.(append|extend|update|insert)$/.test(textOf(subject, expression.callee.span))) {
    const fix = replacement('Use {% do %}', at(subject, output.span), `{% do ${textOf(subject, expression.span)} %}`);
    return diagnostic('python-literal', place, `${problem} Use {% do %} for a call that gives nothing.`, [fix]);
  }
  if (type === 'dict') return diagnostic('python-literal', place, `${problem} Pick a key, or write | tojson | sql.`);
  const result = { bool: '1 or 0', NoneType: 'NULL', list: 'its items with commas' }[type];
  const fixes = filterFixes(subject, output).filter(({ title }) => title.endsWith('sql'));
  return diagnostic('python-literal', place, `${problem} Add | sql to write ${result}.`, fixes);
}

function unescaped(subject: TemplateSubject, output: Output, uses: ParamUses): Diagnostic | undefined {
  const name = uses.size ? freeTextIn(subject, output.expression, uses) : undefined;
  if (name === undefined) return undefined;
  const message =
    `'${name}' is free text, so a quote or bracket in it would change this SQL. ` +
    "Write it with | sql as a value or | ident as a name, or limit the param with 'enum' or 'pattern'.";
  return diagnostic('unescaped-param', at(subject, output.expression.span), message, filterFixes(subject, output));
}

/** The name of a param whose text reaches the result with its quotes as they were. */
function freeTextIn(subject: TemplateSubject, printed: Expression, uses: ParamUses): string | undefined {
  const seen = new Set<Expression>();
  const waiting = [printed];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const use = uses.get(node);
    if (use && (!use.param || takesFreeText(use.param))) return use.name;
    if (use || seen.has(node)) continue;
    seen.add(node);
    for (const source of textSources(subject, node).toReversed()) waiting.push(source);
  }
  return undefined;
}

function textSources({ facts }: TemplateSubject, node: Expression): Expression[] {
  switch (node.kind) {
    case 'group':
      return [node.inner];
    case 'filter':
      return KEEPS_TEXT.has(node.name.name) ? [node.input] : [];
    case 'call':
      return node.callee.kind === 'attribute' && KEEPS_TEXT.has(node.callee.name.name) ? [node.callee.object] : [];
    case 'concat':
      return node.items;
    case 'binary':
      return node.operator === '+' ? [node.left, node.right] : [];
    case 'logical':
      return node.operator === 'or' ? [node.left, node.right] : [node.right];
    case 'conditional':
      return node.ifFalse ? [node.ifTrue, node.ifFalse] : [node.ifTrue];
    case 'name':
      return (facts.bindingsOf.get(node) ?? []).map(assignedValue).filter((value) => value !== undefined);
    default:
      return [];
  }
}

function assignedValue({ statement, kind, name }: Binding): Expression | undefined {
  if (statement.kind === 'with')
    return statement.bindings.find(({ target }) => target.kind === 'variable' && target.name === name)?.value;
  if (statement.kind === 'set' && statement.target.kind === 'variable') return statement.value;
  const isItem = kind === 'for' && statement.kind === 'for' && statement.target.kind === 'variable';
  return isItem ? statement.iterable : undefined;
}

function isFreeText(keywords: Map<string, Data>, example: Data | undefined): boolean {
  const isLimited = ['enum', 'const', 'pattern'].some((keyword) => keywords.has(keyword));
  if (isLimited || /^(date|date-time|time)$/.test(String(keywords.get('format')))) return false;
  const types = [keywords.get('type') ?? (example == null ? 'string' : typeOfData(example))].flat();
  if (types.includes('string')) return true;
  const items = keywords.get('items');
  const item = Array.isArray(example) ? example[0] : undefined;
  return types.includes('array') && isFreeText(items instanceof Map ? items : new Map(), item);
}

/** Ways to pass an output through a filter, given the quotes or brackets around it. */
function filterFixes(subject: TemplateSubject, { expression, span }: Output): Fix[] {
  const isTight = ['name', 'attribute', 'item', 'call', 'filter', 'group'].includes(expression.kind);
  const operand = isTight ? textOf(subject, expression.span) : `(${textOf(subject, expression.span)})`;
  const isAlias = textOf(subject, span).startsWith('<<');
  const opener = isAlias ? '{{ ' : textOf(subject, { start: span.start, end: expression.span.start });
  const closer = isAlias ? ' }}' : textOf(subject, { start: expression.span.end, end: span.end });
  const fix = (name: string, replaced = span): Fix => {
    // The team's own filter of that name may do anything.
    const filter = subject.pipeline.settings.filters.has(name) ? `sqldag_${name}` : name;
    return replacement(`Write it with | ${filter}`, at(subject, replaced), `${opener}${operand} | ${filter}${closer}`);
  };

  const region = subject.facts.regionAround(span.start);
  if (!region) return [fix('sql'), fix('ident')];
  const isString = region.kind === 'string';
  if (region.start + 1 < span.start || span.end < region.end - 1) {
    const quote = subject.template.text[region.end - 1];
    return [fix(isString ? `replace("'", "''")` : `replace('${quote}', '${quote}${quote}')`)];
  }
  const hasPrefix =
    isString && /(^|\W)N$/i.test(textOf(subject, { start: Math.max(0, region.start - 2), end: region.start }));
  return [fix(isString ? 'sql' : 'ident', { start: region.start - Number(hasPrefix), end: region.end })];
}

/** `params.flag == 'true'` is never so. */
function impossibleComparison(subject: TemplateSubject, node: Expression, param: Param): Diagnostic[] {
  const parent = subject.facts.parents.get(node);
  if (parent?.kind !== 'compare') return [];
  const [comparison, ...more] = parent.rest;
  if (!comparison || more.length || comparison.operator.endsWith('in')) return [];
  const other = parent.first === node ? comparison.operand : parent.first;
  if ((other.kind !== 'string' && other.kind !== 'constant') || other.value === null) return [];
  const types = expectedTypes(param);
  const place = at(subject, other.span);
  const isPossible =
    other.kind === 'string' ? types.includes('string') : types.some((type) => /integer|number|boolean/.test(type));
  if (types.length && !isPossible) {
    const bare = /^(true|false|-?\d+(\.\d+)?)$/i.test(String(other.value)) && String(other.value).toLowerCase();
    const meant = other.kind === 'string' ? bare : `'${textOf(subject, other.span)}'`;
    const message = `'${param.name}' is of type ${types.join(' or ')}, and ${textOf(subject, other.span)} is not.`;
    return [diagnostic('param-type', place, message, meant ? [replacement(`Use ${meant}`, place, meant)] : [])];
  }
  const choices = param.keywords.get('enum');
  if (
    other.kind !== 'string' ||
    !/[=!]=/.test(comparison.operator) ||
    !Array.isArray(choices) ||
    choices.includes(other.value)
  )
    return [];
  const message = `'${param.name}' is never '${other.value}': it is one of ${choices.map(dataToJson).join(', ')}.`;
  return [
    misspelling(
      'param-type',
      { name: other.value, ...at(subject, insideQuotes(other.span)) },
      choices.map(String),
      message,
    ),
  ];
}
