// Random templates from a grammar. `$name` stands for any production of the rule of that name.
import { createHash } from 'node:crypto';
import { CONTEXT_RULES } from './context-rules';
import { DATE_RULES } from './date-rules';
import { EXPRESSION_RULES } from './expression-rules';
import { STATEMENT_RULES } from './statement-rules';

/** Productions are parted by ` ¦ ` or by a line break. The `leaves` must lead to an end. */
export type Rules = Record<string, { leaves: string; branches?: string }>;

export interface Case {
  template: string;
  files?: Record<string, string>;
}

const RULES = new Map(
  Object.entries({ ...EXPRESSION_RULES, ...STATEMENT_RULES, ...DATE_RULES, ...CONTEXT_RULES }).map(
    ([name, { leaves, branches = leaves }]) => [name, { leaves: productions(leaves), branches: productions(branches) }],
  ),
);

const STARTS = productions(`
  {{ $str }} ¦ {{ $str }} ¦ {{ $number }} ¦ {{ $list }} ¦ {{ $any }} ¦ {{ $bool }}
  $script ¦ $script ¦ $script ¦ $script ¦ $script
  {{ $dateUse }} ¦ {{ $dateUse }} ¦ {{ $dateUse }} ¦ {{ $dateUse }} ¦ {{ $contextUse }}`);
const FILES = { 'part.sql': '$body', 'lib/macros.sql': '$library', 'base.sql': '$layout' };
const VALUE_RULES = new Set(['str', 'int', 'number', 'list', 'words', 'ints', 'dict', 'bool']);
/** How often a value is of any type at all, as in a template with a mistake. */
const MISTAKES = 0.015;
const LINE_BREAKS = { '⏎': '\n', '␍': '\r', '⇥': '\t', '␣': ' ', '∅': '' };

/** The same seed gives the same cases. */
export function generate(seed: string, count: number, starts = STARTS): Case[] {
  let draws = 0;
  const random = () => createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const pick = (choices: string[]) => choices[Math.floor(random() * choices.length)];

  function expand(text: string, depth: number): string {
    return text.replace(/\$([a-zA-Z]+)/g, (_, name) => {
      const rule = RULES.get(VALUE_RULES.has(name) && random() < MISTAKES ? 'any' : name);
      if (!rule) throw new Error(`There is no rule '${name}'`);
      const isLeaf = depth <= 0 || random() < 0.2;
      return expand(pick(isLeaf ? rule.leaves : rule.branches), depth - 1);
    });
  }

  const write = (start: string) =>
    expand(start, 2 + Math.floor(random() * 3)).replace(/[⏎␍⇥␣∅]/g, (mark) => LINE_BREAKS[mark]);

  return Array.from({ length: count }, () => {
    const template = write(pick(starts));
    const named = Object.entries(FILES).filter(([name]) => template.includes(name));
    return { template, files: Object.fromEntries(named.map(([name, start]) => [name, write(start)])) };
  });
}

function productions(text: string): string[] {
  return text
    .split(/ ¦ |\n/)
    .map((it) => it.trim())
    .filter(Boolean);
}
