// What went wrong while the files were read, and while their lineage and edges were worked out.

import { type Diagnostic, diagnostic, startOf } from '../../base';
import { MANIFEST } from '../../config';
import { edgeProblemsOf, unclearDates } from '../../graph';
import { lineageOf } from '../../lineage';
import { loadProblemsOf, type Pipeline, taskTreeOf } from '../../project';
import type { Check } from '../check';

export const loading: Check = { pipeline: loadingProblems };

const EXPLAINS_NO_TASKS = new Set(['too-many-tasks', 'other-tool', 'undo-section']);

function loadingProblems(pipeline: Pipeline): Diagnostic[] {
  const problems = loadProblemsOf(pipeline);
  const isEmpty = !pipeline.tasks.size && !problems.some(({ code }) => EXPLAINS_NO_TASKS.has(code));
  const advice = pipeline.settings.discover ? 'Add a .sql file.' : "Add an entry to 'tasks'.";
  return [
    ...problems,
    ...(pipeline.settings.discover ? unclearDates(taskTreeOf(pipeline.files).root) : []),
    ...(isEmpty ? [diagnostic('no-tasks', startOf(MANIFEST), `There is no task here. ${advice}`)] : []),
    ...edgeProblemsOf(pipeline),
    ...lineageOf(pipeline).problems,
  ];
}
