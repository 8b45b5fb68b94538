// What a task's SQL does. `At` says where: a span while it is scanned, and a place in its summary.

import type { FileSpan } from '../base';
import type { Task } from '../project';
import { type BareEffect, UNKNOWN } from '../tsql';

type Anchored = { at: Place };

export type Occurrence<At = Anchored> = At & {
  /** The definition that holds it. */
  body?: Site<At>;
  conditional: boolean;
};

/** One place that names an object. */
export type Site<At = Anchored> = Occurrence<At> & {
  effect: BareEffect;
  /** The table of a trigger, or what a synonym stands for. */
  target?: Site<At>;
  /** The schema that it looks in first, if it is a model's. */
  ownSchema?: string;
  /** How the template writes a name that holds a value of the run. */
  spelling?: string;
  /** It is named only if a param has another value than its default. */
  guessed?: true;
};

export interface Effects<At = Anchored> {
  sites: Site<At>[];
  /** SQL that can't be read. Unless it has another cause, it is put together at run time. */
  dynamic: (Occurrence<At> & { cause?: 'limit' | 'size' })[];
  raises: (Occurrence<At> & { avoidable: boolean })[];
  /** `isLookedAtLater`: it sets a variable or jumps, and an error is raised after it. */
  silentCatches: (Occurrence<At> & { calls: Site<At>[]; returnsCode: boolean; isLookedAtLater: boolean })[];
}

/** A span of a task's SQL by its number, which stays the same while text is typed around it. */
export interface Anchor {
  file: string;
  task: Task;
  index: number;
}

/** A setting has its span. `spanOf` gives that of either. */
export type Place = Anchor | FileSpan;

/** False for a name that holds a value of the run. */
export function isKnown({ effect }: { effect: BareEffect }): boolean {
  // Whichever database is dropped, it is reported.
  if (effect.kind === 'write' && effect.object === 'database') return true;
  return !effect.database?.includes(UNKNOWN) && !effect.parts.some(dependsOnRun);
}

export function dependsOnRun(part: string): boolean {
  return part.includes(UNKNOWN);
}
