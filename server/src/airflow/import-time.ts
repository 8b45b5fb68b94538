export const sizeWarning = (..._: unknown[]): string | undefined => undefined;
