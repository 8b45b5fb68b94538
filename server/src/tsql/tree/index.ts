// The syntax tree, as plain data.
export type * from './names';
export type * from './queries';
export type * from './statements';
