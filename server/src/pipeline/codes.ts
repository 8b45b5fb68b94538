/**
 * Every diagnostic's stable code; docs/diagnostics.md explains each. `fixed` ones can't be silenced with `allow`,
 * because there is no working DAG or run behind them.
 */
export const CODES = {
  'yaml-syntax': { severity: 'error', fixed: true },
  'unknown-key': { severity: 'error', fixed: true },
  'unsupported-key': { severity: 'error', fixed: true },
  'invalid-value': { severity: 'error', fixed: true },
  'ambiguous-boolean': { severity: 'warning' },
  'misplaced-header': { severity: 'error' },
  'unreadable-file': { severity: 'error', fixed: true },
  'unreadable-folder': { severity: 'error' },
  'unknown-task': { severity: 'error' },
  'ambiguous-task': { severity: 'error', fixed: true },
  'duplicate-id': { severity: 'error', fixed: true },
  'id-too-long': { severity: 'error', fixed: true },
  cycle: { severity: 'error', fixed: true },
  'no-tasks': { severity: 'warning' },
  'invalid-param': { severity: 'error', fixed: true },
  'template-syntax': { severity: 'error' },
  'unknown-name': { severity: 'error' },
  'unknown-param': { severity: 'error' },
  'missing-template': { severity: 'error' },
  'render-error': { severity: 'error' },
  'unused-param': { severity: 'warning' },
  'missing-conf': { severity: 'warning' },
  'value-breaks-out': { severity: 'warning' },
  'cannot-preview': { severity: 'info' },
  'alias-near-miss': { severity: 'warning' },
  'alias-or-shift': { severity: 'error' },
} as const satisfies Record<string, { severity: 'error' | 'warning' | 'info'; fixed?: true }>;

export type Code = keyof typeof CODES;

export const SILENCEABLE_CODES = (Object.keys(CODES) as Code[]).filter((code) => !('fixed' in CODES[code]));
