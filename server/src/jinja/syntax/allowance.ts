import { LIMITS } from '../limits';

/** Thrown to abandon a whole file, where a Problem abandons one tag. */
export const TOO_MANY_PARTS = Symbol('too many parts');

/** Bounds the time and the memory that parsing one file takes. */
export class Allowance {
  private left: number = LIMITS.templateParts;

  take(parts: number): void {
    this.left -= parts;
    if (this.left < 0) throw TOO_MANY_PARTS;
  }
}
