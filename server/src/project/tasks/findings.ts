import type { Diagnostic } from '../../base';
import type { Mention } from '../../config';

/** What is gathered while the tasks and their edges are worked out. */
export interface Findings {
  diagnostics: Diagnostic[];
  /** Each place in the manifest or a header that names a task, a folder or one of `groups`, with its id or path. */
  mentions: (Mention & { task?: string; folder?: string; group?: string })[];
}
