// What the extension shares with the language server. The files named main are processes, which nothing imports.
export type * from './protocol';

export { SERVER_NOTE } from './protocol';
export { wholeView } from './view-parts';
