import { testColouring } from './colouring';

const quote = {
  begin: { name: 'punctuation.definition.string.begin.sql' },
  end: { name: 'punctuation.definition.string.end.sql' },
};

// A stand-in with the habit that matters: strings and bracketed names on one line are taken in one match.
// test/editor/grammar.test.ts runs the same cases on VS Code's own grammar.
testColouring(() => ({
  scopeName: 'source.sql',
  repository: {},
  patterns: [
    { name: 'text.bracketed', match: '\\[.*?\\]' },
    { name: 'comment.line.sql', begin: '--', end: '$' },
    { name: 'comment.block.sql', begin: '/\\*', end: '\\*/' },
    { name: 'string.quoted.single.sql', match: "N?(').*?(')", captures: { 1: quote.begin, 2: quote.end } },
    { name: 'string.quoted.single.sql', begin: "'", end: "'" },
    { name: 'string.quoted.double.sql', match: '".*?"' },
    { name: 'keyword.other.sql', match: '\\b[A-Z]{2,}\\b' },
  ],
}));
