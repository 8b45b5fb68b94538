// How a pipeline and a written DAG differ.
export { compare } from './compare';
export type { Comparison, Difference, Subject, Uncompared } from './report';
