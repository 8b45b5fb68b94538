// What the common built-in functions must be given, in any version of the server.
import type { Call } from '../tree';
import type { Binder } from './binder';

const taking = (least: number, most: number, names: string) =>
  names.split(' ').map((name) => [name, { least, most }] as const);

const COUNTS = new Map([
  ...taking(0, 0, 'getdate getutcdate sysdatetime sysutcdatetime newid row_number rank dense_rank'),
  ...taking(1, 1, 'abs avg ceiling day floor len lower max min month sum upper year'),
  ...taking(1, 2, 'eomonth ltrim rtrim'),
  ...taking(1, 3, 'lag lead'),
  ...taking(2, 2, 'datename datepart datetrunc hashbytes isnull left nullif patindex replicate right string_agg'),
  ...taking(2, 3, 'charindex format round substring'),
  ...taking(2, Infinity, 'coalesce concat'),
  ...taking(3, 3, 'dateadd datediff datediff_big datefromparts iif replace'),
  ...taking(4, 4, 'stuff'),
]);

const NEEDS_WINDOW = new Set(
  'row_number rank dense_rank ntile lag lead first_value last_value percent_rank cume_dist'.split(' '),
);

export function checkBuiltIn(binder: Binder, { name, args, over, within }: Call, key: string): void {
  // LAST_VALUE is also an aggregate, WITHIN GROUP (GRAPH PATH).
  if (!over && !within && NEEDS_WINDOW.has(key) && binder.isWhole)
    binder.report('wrong-arguments', name, `${key.toUpperCase()} needs an order. Add OVER (ORDER BY …) after it.`);
  const count = COUNTS.get(key);
  if (!count || (args.length >= count.least && args.length <= count.most) || !binder.isWhole) return;
  const { least, most } = count;
  const range = most === Infinity ? `at least ${least}` : least === most ? `${least}` : `${least} to ${most}`;
  const message = `${key.toUpperCase()} takes ${range} argument${most === 1 ? '' : 's'}, and is given ${args.length}.`;
  binder.report('wrong-arguments', name, message);
}
