export { quickFixes } from './actions';
export { contextFields, editContext } from './context-form';
export { hints } from './hints';
export { inactiveSpans } from './inactive';
export { preview } from './preview';
export type { FileOffset, Snapshot } from './snapshot';
