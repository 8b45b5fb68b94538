// What the text of a view, procedure, function or trigger tells. Only names leave this file.
import { dependsOnRun, type ServerObject, type ServerUse } from '../../catalog';
import { type Effect, effectsOf, parse } from '../../tsql';

export interface ModuleFacts {
  uses: (Omit<ServerUse, 'name'> & { parts: string[] })[];
  unknown: ServerObject['unknown'];
  /** The parameters that have a default, in lower case. Undefined if that can't be told. */
  defaults: Set<string> | undefined;
}

const KINDS = ['table', 'view', 'procedure', 'function', 'trigger', 'synonym', 'type', 'sequence'] as const;

export function moduleFacts(text: string | undefined): ModuleFacts {
  const unreadable: ModuleFacts = { uses: [], unknown: 'unreadable', defaults: undefined };
  if (text === undefined) return unreadable;
  const script = parse(text);
  const { effects, dynamic, unread } = effectsOf(script);
  const own = effects.find((effect) => effect.kind === 'create');
  if (!own) return unreadable;
  const { batches, errors } = script;
  const [head] = batches[0]?.statements ?? [];
  const inner = effects.filter((effect) => effect.body === own);
  const known = inner.filter(({ parts }) => !parts.some(dependsOnRun));
  // The server took this text, so where we find fault with it, or cut it at a GO, we may have lost names.
  const isPartial = unread || errors.length > 0 || batches.length > 1;
  return {
    uses: known.flatMap(useOf),
    unknown: isPartial ? 'unreadable' : dynamic.length || known.length < inner.length ? 'dynamic' : undefined,
    defaults:
      head?.kind === 'create routine' && !errors.some(({ start }) => start < head.headEnd)
        ? new Set(head.parameters.filter(({ value }) => value).map(({ name }) => name.text.toLowerCase()))
        : undefined,
  };
}

function useOf(effect: Effect): ModuleFacts['uses'] {
  const { database, conditional } = effect;
  const isLocal = effect.parts.length > 2 || !database;
  const parts = isLocal ? effect.parts : [database, effect.parts.at(-2) ?? '', ...effect.parts.slice(-1)];
  if (effect.kind === 'call') return [{ action: 'call', parts, conditional }];
  if (effect.kind === 'read')
    return [{ action: effect.foreignKey ? 'need' : 'read', parts, conditional, aside: effect.aside }];
  const kind = KINDS.find((one) => one === effect.object);
  if (effect.object && !kind) return [];
  const named = { parts, kind: kind === 'table' ? undefined : kind, conditional };
  return [
    effect.kind === 'write'
      ? { action: effect.verb, ...named, literal: effect.literal }
      : { action: effect.kind, ...named },
  ];
}
