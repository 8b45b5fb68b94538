/** Which stand-ins a render has met, and what has come of them. */
export class StandIns {
  /** Those that it has met, whether it could use them or not. */
  readonly names = new Set<string>();
  /** The statement under way has read one, or a variable that was made from one. */
  isInUse = false;
  private readonly variables = new Set<string>();

  noteAssigned(name: string): void {
    if (this.isInUse) this.variables.add(name);
    else this.variables.delete(name);
  }

  noteRead(name: string): void {
    this.isInUse ||= this.variables.has(name);
  }
}
