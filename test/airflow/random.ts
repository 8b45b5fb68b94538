import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof seeded>;

/** The same seed gives the same draws. */
export function seeded(seed: string) {
  let draws = 0;
  const next = () => createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const shuffled = <T>(choices: readonly T[]) =>
    choices
      .map((choice) => [next(), choice] as const)
      .sort(([a], [b]) => a - b)
      .map(([, choice]) => choice);
  return {
    chance: (share: number) => next() < share,
    pick: <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)],
    some: <T>(choices: readonly T[], count: number) => shuffled(choices).slice(0, count),
    /** Deals every card before any comes again. */
    deck<T>(cards: readonly T[]) {
      const left: T[] = [];
      return () => {
        if (left.length === 0) left.push(...shuffled(cards));
        return left.pop() as T;
      };
    },
  };
}
