export interface CodeInfo {
  severity: 'error' | 'warning' | 'info';
  /** It can't be silenced with `allow`, because there is no working DAG or run behind it. */
  fixed?: true;
  /** It is about the SQL itself, so it doesn't stop a run of its task alone: the server will say. */
  serverJudges?: true;
  /** Though it is no error, no DAG is generated while it stands. */
  stopsGenerate?: true;
}

/** The codes that loading, rendering and ordering report, and that checks share. Any other belongs to one check. */
export const COMMON_CODES = {
  'yaml-syntax': { severity: 'error', fixed: true },
  'unknown-key': { severity: 'error', fixed: true },
  'invalid-value': { severity: 'error', fixed: true },
  'ambiguous-boolean': { severity: 'warning' },
  'ignored-setting': { severity: 'warning' },
  'misplaced-header': { severity: 'error' },
  'unreadable-file': { severity: 'error', fixed: true },
  'unreadable-folder': { severity: 'error' },
  'unknown-task': { severity: 'error' },
  'ambiguous-task': { severity: 'error', fixed: true },
  'duplicate-id': { severity: 'error', fixed: true },
  'id-too-long': { severity: 'error', fixed: true },
  cycle: { severity: 'error', fixed: true },
  'data-cycle': { severity: 'error' },
  'sqlcmd-syntax': { severity: 'error' },
  'other-tool': { severity: 'error' },
  'undo-section': { severity: 'error', fixed: true },
  'not-in-runner': { severity: 'warning' },
  'doubtful-task': { severity: 'warning' },
  'no-tasks': { severity: 'warning' },
  'too-many-tasks': { severity: 'error', fixed: true },
  'too-many-uses': { severity: 'error' },
  'invalid-param': { severity: 'error', fixed: true },
  'template-syntax': { severity: 'error' },
  'unknown-name': { severity: 'error' },
  'unknown-param': { severity: 'error' },
  'missing-template': { severity: 'error' },
  'render-error': { severity: 'error' },
  'missing-conf': { severity: 'warning' },
  'value-breaks-out': { severity: 'warning' },
  'missing-parameter': { severity: 'error' },
  'parameter-count': { severity: 'error' },
  'invalid-parameter': { severity: 'error' },
  'unsafe-placeholder': { severity: 'error' },
  'cannot-preview': { severity: 'info' },
  'too-many-problems': { severity: 'info', fixed: true },
} as const satisfies Record<string, CodeInfo>;

export type CommonCode = keyof typeof COMMON_CODES;
