import { UNKNOWN } from '../syntax/unknown';
import type { ObjectKind } from '../tree';
import type { BareEffect, Effect } from './script';

/** Names in lower case, unquoted and qualified as they are written. Each list is sorted. */
export interface ObjectNames {
  reads: string[];
  writes: string[];
  creates: string[];
  calls: string[];
}

const WRITTEN: ObjectKind[] = ['table', 'view', 'procedure', 'function'];

/** The union over the whole text: every branch, and the bodies of procedures, views, functions and triggers. */
export function objectNamesIn({ effects }: { effects: BareEffect[] }): ObjectNames {
  const listed = effects.filter(isListed);
  const names = (kind: Effect['kind']) =>
    [...new Set(listed.filter((one) => one.kind === kind).map(({ parts }) => parts.join('.').toLowerCase()))].sort();
  return { reads: names('read'), writes: names('write'), creates: names('create'), calls: names('call') };
}

function isListed(effect: BareEffect): boolean {
  if (effect.kind === 'need' || effect.implied || effect.parts.some((part) => part.includes(UNKNOWN))) return false;
  if (effect.kind === 'read') return true;
  const object = effect.kind === 'call' ? 'procedure' : effect.object;
  // With no schema, these are taken for the server's own.
  if (object === 'procedure' && effect.parts.length === 1 && /^[sx]p_/i.test(effect.parts[0] ?? '')) return false;
  return WRITTEN.includes(object) || (effect.kind === 'create' && object === 'trigger' && !effect.alters);
}
