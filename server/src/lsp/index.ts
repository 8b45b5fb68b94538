// What the extension shares with the language server. main.ts and output-main.ts are processes, which nothing imports.
export type * from './protocol';

export { SERVER_NOTE } from './protocol';
export { wholeView } from './view-parts';
