// Compares params.
import { type Param, rulesOf } from '../../config';
import type { Arguments, WrittenParam } from '../written';
import type { Report } from './report';
import { argumentsOf, asValue } from './values';
import { judge } from './verdict';

/** A task's params are its own, and the DAG's for the rest. */
export function compareParams(ours: Map<string, Param>[], theirs: WrittenParam[][], report: Report): void {
  const names = new Set([...(ours[0]?.keys() ?? []), ...(theirs[0] ?? []).map(({ name }) => name)]);
  for (const name of names) {
    const param = ours.map((params) => params.get(name)).find(Boolean);
    const written = theirs.flat().find((other) => other.name === name);
    if (!param || !written) {
      report.differs(`params.${name}`, param ? 'declared' : null, written ? 'declared' : null);
      continue;
    }
    const given = param.reference ?? param.default;
    const value = given === undefined ? undefined : asValue(given);
    report.value(`params.${name}`, value, written.default, judge(value, written.default, { isData: true }));
    const keywords: Arguments = { ...written.schema, description: written.description || '' };
    report.values(`params.${name}.`, argumentsOf(rulesOf(param)), keywords, { description: '' }, (a, b) =>
      judge(a, b, { isData: true }),
    );
  }
}
