// The syntax tree, as plain data, and the ways through it.
export type * from './names';
export { firstSelectOf, textsOf } from './parts';
export type * from './queries';
export type * from './statements';
export { allStatements, eachChild, isStatement, pathAt, statementsHeldBy, type TreeNode } from './walk';
