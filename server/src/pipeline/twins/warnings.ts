// The warnings on one template's tags, placed on those of its twins.
import { isError } from '../diagnostic';
import type { Diagnostic } from '../model';
import { moved, type Stencil, tagAround } from './stencil';

/** They have no fixes: those are most of a warning's size, and no command shows them. */
export type Warnings = (file: string, to: Stencil) => Diagnostic[];

/** Undefined unless each is a warning that lies around a tag of `file`. */
export function movableWarnings(found: Diagnostic[], file: string, from: Stencil): Warnings | undefined {
  const placed = found.map((warning) => ({ warning, tag: warning.file === file ? tagAround(from, warning.span) : -1 }));
  if (placed.some(({ warning, tag }) => tag < 0 || isError(warning) || warning.task)) return undefined;
  return (twin, to) =>
    placed.map(({ warning: { code, severity, span, message }, tag }) => ({
      code,
      severity,
      file: twin,
      span: moved(span, tag, from, to),
      message,
    }));
}
