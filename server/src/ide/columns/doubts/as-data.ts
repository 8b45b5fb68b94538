// Where the name is a value: in XML or JSON, in an XCom, or in the rows that PIVOT reads and UNPIVOT makes.
import type { Span } from '../../../base';
import { pulledTasks } from '../../../render';
import { pathAt, type RowSource, type TreeNode } from '../../../tsql';
import type { Use } from '../reading';
import { textOf } from '../strings';
import type { Doubt, Subject } from './doubt';

type StarExposure = Span & { outlet: string | undefined; isUnlisted?: true };

export function asData(subject: Subject): Doubt[] {
  const { found, reading } = subject;
  const exposures = reading.exposures.filter(({ entity }) => found.entities.has(entity));
  const declarations = reading.uses.filter(
    ({ entity, reference }) => reference?.role === 'declaration' && found.entities.has(entity),
  );
  return [
    ...[...exposures, ...unlistedStars(subject)].flatMap((exposure): Doubt[] => {
      const [at, why] = [reading.placeOf(exposure), ofExposure(subject, exposure)];
      if (why) return [{ at, why }];
      return exposure.outlet === 'result' ? [{ at, note: 'The result of this * gets the new name' }] : [];
    }),
    ...declarations.flatMap((use): Doubt[] => {
      const why = ofDeclaration(subject, use);
      return why ? [{ at: reading.placeOf(use), why }] : [];
    }),
  ];
}

/** Those that may pass the column on though it isn't among the known ones. */
function unlistedStars({ search, reading, isOurs, mayBeOurs }: Subject): StarExposure[] {
  return reading.binding.stars.flatMap(({ star, sources }) => {
    const mayHave = (source: RowSource): boolean =>
      source.open &&
      !source.columns.some(({ key }) => key === search.key) &&
      (isOurs(source, star.start) || (source.object?.home.kind === 'temporary' && mayBeOurs(source, star.start)));
    return sources.some(mayHave) ? [{ ...star, outlet: reading.outlets.get(star), isUnlisted: true as const }] : [];
  });
}

function ofExposure(subject: Subject, { start, outlet, isUnlisted }: StarExposure): string | undefined {
  if (outlet === 'unpivot')
    return 'has it in UNPIVOT, which makes its name a value. Give it an alias in a derived table first';
  const isStored = () =>
    outlet === 'object' || pathAt(subject.reading.script, start).some((node) => node.kind === 'select' && node.into);
  if (isUnlisted && isStored())
    return "passes it on with *, among columns that aren't known. List them, or take a snapshot of the server";
  const why = ofOutlet(subject, outlet);
  return why && `${why}. List the columns in the place of * first`;
}

function ofDeclaration(subject: Subject, { start, entity }: Use): string | undefined {
  const { script, outlets } = subject.reading;
  const path = pathAt(script, start + 1);
  const node = path.at(-1);
  if (node?.kind === 'value') return ofOutlet(subject, outlets.get(node));
  if (node?.kind === 'pivot' && node.names.some((name) => name.start === start))
    return 'has it in PIVOT, where the name is a value to look for';
  // As in OPENJSON's `WITH (Amount money '$.amount')`.
  const end = node?.kind === 'function' ? node.shape?.find(({ name }) => name.start === start)?.type.end : undefined;
  if (end && !/^\s*N?'/i.test(script.sql.slice(end, end + 200)))
    return 'finds its value by this name. Give it a path first';
  const namesElements = (one: TreeNode) =>
    one.kind === 'query' && one.format && /\bFOR\s+(XML|JSON)\s+AUTO\b/i.test(textOf(subject.reading, one));
  return entity.kind === 'source' && path.some(namesElements) ? ofOutlet(subject, 'data') : undefined;
}

function ofOutlet({ search, reading }: Subject, outlet: string | undefined): string | undefined {
  if (outlet === 'data') return 'makes its name a part of XML or JSON';
  const isPulled = outlet === 'result' && pulledTasks(search.pipeline).has(reading.task.id);
  return isPulled ? 'makes its name a key of an XCom that another task pulls' : undefined;
}
