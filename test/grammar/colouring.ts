// What the injected grammars must do on top of any SQL grammar.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';
import manifest from '../../package.json';
import { ALL_CONTEXT_NAMES } from '../../server/src/jinja/context/names';
import { ROOT } from '../support/prerequisites';

/** Jinja stands between « and ». */
const TEMPLATES = [
  'SELECT «{{ params.top }}» FROM «{{- table -}}» WHERE 1 = 1',
  "«{% if params.full %}»TRUNCATE TABLE t«{%- endif +%}» «{# it's gone #}» SELECT 1",
  "WHERE a = '«{{ ds }}»' AND b = N'x «{{ var.value.get('b') }}» it''s «<< run_id >>»' AND c = 1",
  "PRINT 'C:\\«{{ ds }}»\\' SELECT 1",
  "EXEC('SELECT 1\nFROM «{{ t }}»\n') SELECT 1",
  'SELECT [«{{ params[\'c\'] }}»], [a«<<ds_nodash>>»], "«{{ c }}»" FROM #«{{ t }}»',
  '-- as of «{{ ds }}»\n/* run «<< dag_run.run_id >>»\nand «{% if a %}» */ SELECT 1',
  "SELECT «{{ f({'a': {'b': '}}'}}) }}», COUNT(«{{ c }}»), «{{ d }}»",
  "«{% set tables = [\n  'a;',\n\n  {'b': {'c': 1}},\n] %}»\nSELECT 1",
  "SELECT «{{ f({'a': {'b': 1}},\n  select = 2,\n) }}» FROM t",
  "«{# One.\nSelect isn't SQL here.\n\nTwo. #}» SELECT 1",
  '«{#\nSELECT {{ old }}\nFROM t;\n#}»\nSELECT 1',
  "PRINT '«{% raw %}»{{ a }} << ds >>«{% endraw %}» «{{ b }}»'",
  "«{% raw %}»\nSELECT {{ a }}, '{{ b }}' {# c #}\n«{%- endraw %}» «{{ d }}»",
];

const PLAIN_SQL = [
  'SELECT 1 << 4 >> 2, flags << bits >> 2, a << runid >> b',
  "PRINT '<<< ds >>>' PRINT '<< DROPPED >>' -- <<<< run_id >>>>",
  "WHERE a LIKE '{%' OR b LIKE '%}'",
  "WHERE a LIKE N'{%if'",
  "SELECT FORMAT(a, '{#,##0}'), REPLACE(b, '{{', ''), '{{1,2},{3,4}}' AS [{{]",
  '-- {{ or {% if or {#\n/* {# */',
  '{#}',
  '/* sqldag runs this nightly: at 6 */',
  "PRINT '\n/* sqldag\na: 1\n*/'",
];

const HALF_TYPED = [
  '{{',
  '{{ params.',
  "{{ f({'a': ",
  "{{ 'a",
  '{%',
  '{% if a',
  '{% set a = [',
  '{# note',
  '{% raw %}',
];
const REST = "\n\nSELECT a, 'b' FROM t; -- c\nGO\n";

export function testColouring(sqlGrammar: () => textmate.IRawGrammar) {
  let plain: textmate.IGrammar;
  let injected: textmate.IGrammar;
  beforeAll(async () => {
    await oniguruma.loadWASM(fs.readFileSync(path.join(ROOT, 'node_modules/vscode-oniguruma/release/onig.wasm')));
    plain = await load(sqlGrammar(), []);
    injected = await load(sqlGrammar(), manifest.contributes.grammars);
  });

  test.each(TEMPLATES)('finds the Jinja in %j', (marked) => {
    const text = marked.replace(/[«»]/g, '');
    expect(markJinja(injected, text)).toBe(marked);
    expect(tokenize(injected, text + REST).slice(-3)).toEqual(tokenize(plain, REST).slice(-3));
  });

  test('knows every name of the template context between << and >>', () => {
    expect(ALL_CONTEXT_NAMES.filter((name) => markJinja(injected, `<< ${name} >>`) !== `«<< ${name} >>»`)).toEqual([]);
  });

  test.each(PLAIN_SQL)('leaves %j as it was', (text) => {
    const byCharacter = (grammar: textmate.IGrammar) =>
      tokenize(grammar, text + REST)
        .flat()
        .flatMap((token) => [...token.text].map((character) => `${character} ${token.scopes}`));
    expect(byCharacter(injected)).toEqual(byCharacter(plain));
  });

  test.each(HALF_TYPED)('colours the SQL after an unclosed %j as before', (tag) => {
    const lines = tokenize(injected, tag + REST).map((line) =>
      line.map((token) => ({ ...token, scopes: token.scopes.filter((scope) => scope !== 'meta.raw.jinja') })),
    );
    expect(lines.slice(2)).toEqual(tokenize(plain, REST).slice(2));
  });

  test('tells the parts of a tag apart, and goes back to the string around it', () => {
    const [tokens] = tokenize(injected, "'{%- for a in f(1.5, 'b') | sort if none %}x'");
    const parts = tokens.map(({ text, scopes }) => [text, scopes.at(-1)]);
    expect(parts).toEqual(
      expect.arrayContaining([
        ['{%-', 'punctuation.definition.template-expression.begin.string.jinja'],
        ['for', 'keyword.control.jinja'],
        ['a', 'variable.other.jinja'],
        ['in', 'keyword.control.jinja'],
        ['f', 'entity.name.function.jinja'],
        ['1.5', 'constant.numeric.jinja'],
        ["'b'", 'string.quoted.jinja'],
        ['sort', 'support.function.filter.jinja'],
        ['none', 'constant.language.jinja'],
        ['%}', 'punctuation.definition.template-expression.end.string.jinja'],
        ['x', 'string.quoted.single.sql'],
      ]),
    );
  });

  test.each([
    ['/* sqldag', '*/'],
    ['---', '---'],
  ])('colours a header that opens with %s as YAML, with no Jinja in it', (opener, closer) => {
    const yaml = "depends_on:\n- a # why\ncheck: { type: value, pass_value: 1 }\ndoc: it's {{ b }}";
    const lines = tokenize(injected, [opener, yaml, closer, REST].join('\n'));
    const scoped = (scope: string) =>
      lines.flat().flatMap(({ text, scopes }) => (scopes.at(-1).startsWith(scope) ? text.trim() : []));
    expect(scoped('entity.name.tag')).toEqual(['depends_on', 'check', 'type', 'pass_value', 'doc']);
    expect(scoped('comment.line.number-sign')).toEqual(['# why']);
    expect(scoped('meta.embedded.block')).toContain(": it's {{ b }}");
    expect(lines.slice(-3)).toEqual(tokenize(plain, REST).slice(-3));
  });

  test('takes a first line of --- with no key below it for a comment', () => {
    const text = `---\n  SELECT 1${REST}`;
    expect(tokenize(injected, text).slice(1)).toEqual(tokenize(plain, text).slice(1));
  });

  test("leaves Better Jinja's files to it", async () => {
    const grammar = await load({ ...sqlGrammar(), scopeName: 'source.sql.jinja' }, manifest.contributes.grammars);
    const text = "SELECT {{ a }}, '{{ b }}' {% if\nc %}";
    expect(markJinja(grammar, text)).toBe(text);
  });
}

async function load(sql: textmate.IRawGrammar, injections: { scopeName: string; path: string }[]) {
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    getInjections: () => injections.map(({ scopeName }) => scopeName),
    async loadGrammar(scope) {
      const file = injections.find(({ scopeName }) => scopeName === scope)?.path;
      if (file) return JSON.parse(fs.readFileSync(path.join(ROOT, file), 'utf8'));
      return scope === sql.scopeName ? sql : undefined;
    },
  });
  return (await registry.loadGrammar(sql.scopeName)) as textmate.IGrammar;
}

function tokenize(grammar: textmate.IGrammar, text: string) {
  let state = textmate.INITIAL;
  return text.split('\n').map((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({ text: line.slice(startIndex, endIndex), scopes }));
  });
}

function markJinja(grammar: textmate.IGrammar, text: string): string {
  const isJinja = (scope: string) => /(?<!^meta\.raw|^source\.sql)\.jinja$/.test(scope);
  return tokenize(grammar, text)
    .map((line) => line.map(({ text, scopes }) => (scopes.some(isJinja) ? `«${text}»` : text)).join(''))
    .join('\n')
    .replaceAll('»\n«', '\n')
    .replaceAll('»«', '');
}
