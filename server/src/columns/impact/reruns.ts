// The tasks that must run with the affected ones, or a table would lose rows or get them twice.
import { groupBy } from '../../base';
import { allUses, type DataObject, spanOf, type Use } from '../../catalog';
import { graphOf, reachOf } from '../../graph';
import type { Pipeline } from '../../project';
import { tablesOf } from '../lineage/tables';
import type { AffectedTask } from './types';

const empties = ({ verb }: Use): boolean => verb === 'truncate' || verb === 'delete';
const drops = ({ verb }: Use): boolean => verb === 'drop';

export function rerunsFor(pipeline: Pipeline, affected: AffectedTask[]): AffectedTask[] {
  const { precedes } = reachOf(graphOf(pipeline));
  const running = new Map(affected.map((one) => [one.task, one]));
  for (const { task, isCertain } of running.values()) {
    const add = (use: Use, why: string): void => {
      if (!running.has(use.task))
        running.set(use.task, { task: use.task, isCertain, why, at: spanOf(pipeline, use.at) });
    };
    for (const [object, own] of usesByObject(pipeline, task)) {
      const { label } = object;
      // A model keeps its table's indexes and grants.
      const isRemade = own.some(drops) && !pipeline.tasks.get(task)?.model;
      const isCleared = own.some(empties) || own.some(drops);
      const isAppended = !isCleared && own.some(({ verb, minor }) => verb === 'insert' && !minor);
      for (const use of isCleared || isAppended ? allUses(object) : []) {
        const isUndone =
          (use.role === 'write' && use.verb !== 'truncate' && !drops(use)) ||
          (isRemade && (use.role === 'need' || use.role === 'create'));
        if (isCleared && isUndone && precedes(task, use.task))
          add(use, `${task} ${isRemade ? 'drops' : 'takes rows from'} ${label}, which undoes its work`);
        // A DROP is nearly always under a test of whether the table is there.
        if (isAppended && (drops(use) || (empties(use) && !use.conditional)) && precedes(use.task, task))
          add(use, `it ${drops(use) ? 'drops' : 'takes rows from'} ${label} before ${task} adds to it`);
      }
    }
  }
  return [...running.values()].slice(affected.length);
}

function usesByObject(pipeline: Pipeline, task: string): [DataObject, Use[]][] {
  const groups = groupBy(tablesOf(pipeline).usesBy(task), ({ object }) => object);
  return Array.from(groups, ([object, uses]) => [object, uses.map(({ use }) => use)]);
}
