// The shapes of Edit Run Context. Types only.

/** One value of the run context. An XCom's `name` is its key. */
export type FieldKey =
  | { kind: 'environment' | 'runId' | 'logicalDate' }
  | { kind: 'param' | 'variable'; name: string }
  | { kind: 'xcom'; task: string; name: string };

/** One row of Edit Run Context. It goes to a webview, so it holds no secret. */
export interface ContextField {
  key: FieldKey;
  label: string;
  /** A few words beside the label, such as the type. */
  detail?: string;
  description?: string;
  /** Where it is declared or used, and what it is without an override. */
  notes: string[];
  control: 'checkbox' | 'select' | 'number' | 'text' | 'multiline' | 'date' | 'datetime' | 'json' | 'secret';
  /** What the control holds. A checkbox holds `true` or `false`, and a select one of its choices' `text`. */
  text: string;
  placeholder?: string;
  /** All that a select allows; for other controls, suggestions. */
  choices?: { text: string; label: string }[];
  /** Present when the value may be null and the control can't say so. */
  isNull?: boolean;
  /** `own` has no default to go back to. */
  state: 'own' | 'default' | 'overridden' | 'unset';
  problem?: string;
}

export type ContextEdit = { key: FieldKey } & ({ action: 'set'; text: string } | { action: 'setNull' | 'reset' });
