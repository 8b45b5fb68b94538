// The text of an adopted manifest.
import { CST, Document, isCollection, isPair, isScalar, isSeq, Lexer, type Node, type Scalar, visit } from 'yaml';
import { type Data, dataToJson } from '../../jinja';
import type { Keys } from './keys';

const WIDTH = 120;
const LEXER_MARKS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
/** These have an entry to a line, however short they are. */
const SECTIONS = new Set<unknown>(
  'params macros filters dag_args defaults groups tasks flow edge_labels environments unsettled'.split(' '),
);

/** `remarks` stand after the top-level keys that a reader may wonder about. */
export function manifestText(keys: Keys, heading: string[], remarks: Record<string, string>): string {
  const parts = [...keys].map(([key, value], index, all) => {
    const text = yamlText(key, value, remarks[key]);
    const standsApart = (at: number): boolean => SECTIONS.has(all[at]?.[0]);
    return index > 0 && (standsApart(index) || standsApart(index - 1)) ? `\n${text}` : text;
  });
  return [...heading.map(comment), '\n', ...parts].join('');
}

function comment(text: string): string {
  const line = new RegExp(`\\S.{0,${WIDTH - 5}}(?= |$)|\\S+`, 'g');
  const lines = text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, ' ').match(line) ?? [];
  return lines.map((one, index) => `# ${index ? '  ' : ''}${one}\n`).join('');
}

function yamlText(key: string, value: Data, remark: string | undefined): string {
  const document = new Document(new Map([[key, value]]), { aliasDuplicateObjects: false, intAsBigInt: true });
  visit(document, {
    Scalar(role, node) {
      styleScalar(node, key === 'unsettled' && role !== 'key');
    },
    Collection(_, node, above) {
      const depth = above.filter(isCollection).length;
      const parent = above.at(-1);
      const name = isPair(parent) && isScalar(parent.key) ? String(parent.key.value) : '';
      const isSection = depth === 0 || (depth === 1 && SECTIONS.has(key));
      node.flow = !isSection && fitsOnLine(node, 2 * depth + name.length);
    },
  });
  // Folding is for sentences and chains. Elsewhere it would break up values that people search for.
  const lineWidth = key === 'unsettled' || key === 'flow' ? WIDTH : 0;
  const text = withTightLists(document.toString({ lineWidth }));
  return remark ? text.replace('\n', ` # ${remark}\n`) : text;
}

/** `[a]` beside `{ b: c }`, as in the manual. The library pads both or neither. */
function withTightLists(text: string): string {
  const lexemes = [...new Lexer().lex(text)];
  const isMark = (at: number, mark: string): boolean => lexemes[at] === mark && lexemes[at - 1] !== CST.SCALAR;
  const isPadding = (at: number): boolean => isMark(at, ' ') && (isMark(at - 1, '[') || isMark(at + 1, ']'));
  return lexemes.filter((lexeme, at) => !LEXER_MARKS.has(lexeme) && !isPadding(at)).join('');
}

function styleScalar(node: Scalar, isSentence: boolean): void {
  const { value } = node;
  if (typeof value === 'number' && Number.isInteger(value)) node.minFractionDigits = 1;
  if (typeof value !== 'string') return;
  // Other readers of YAML take the words for booleans, and a reader of the file can't see the characters.
  if (/^(y|n|yes|no|on|off|<<)$|(?![\n\t])[\p{C}\p{Zl}\p{Zp}]|(?! )\p{Zs}/iu.test(value)) node.type = 'QUOTE_DOUBLE';
  else if (isSentence) node.type = 'BLOCK_FOLDED';
  else if (value.includes('\n')) node.type = 'BLOCK_LITERAL';
}

function fitsOnLine(node: Node, taken: number): boolean {
  let length = taken;
  visit(node, (_, inner) => {
    if (isScalar(inner)) {
      const text = dataToJson(inner.value as Data);
      length += String(inner.value).includes('\n') ? WIDTH : text.length;
    } else if (isCollection(inner)) length += isSeq(inner) ? 2 : 4;
    return length > WIDTH ? visit.BREAK : undefined;
  });
  return length <= WIDTH - 10;
}
