// Which of a pipeline's files have other diagnostics than the editor was last sent.

import { capped, foundByFile, ownDiagnostics, pipelineDiagnostics, tidied } from '../../analysis';
import { type Diagnostic, groupBy } from '../../base';
import { tasksOfFile, traitsOf } from '../../project';
import { converterFor } from '../convert';
import type { Project } from '../project';
import { FEW_TASKS } from '../threads';
import type { Problems } from './problems';

export interface FileReports {
  edited(file: string): void;
  /**
   * For a task's file, ahead of a long check: its own problems as they are now, with the columns that the last check
   * found. Those that take other tasks to tell stay as they were, until `sendAll` has them anew.
   */
  sendEarly(file: string): void;
  /** Once the check has ended. `first` are sent without waiting. */
  sendAll(first: string[]): Generator<Promise<void> | undefined>;
}

/** Diagnostics, and the text that they are about. */
interface Report {
  found: Diagnostic[];
  text: string;
}

const NONE: Diagnostic[] = [];

export function fileReports(project: Project, problems: Problems): FileReports {
  const { pipeline } = project;
  /** Undefined for a file of which the editor may have anything. */
  const sent = new Map<string, Report | undefined>();
  let acrossTasks = new Map<string, Report>();
  let secretsFrom: unknown[] = [];
  const reportOf = (file: string, found: Diagnostic[]): Report => ({ found, text: pipeline.text(file) ?? '' });
  const show = (file: string, found: Diagnostic[]) =>
    problems.show(project, file, found.length ? capped(tidied(found)).map(converterFor(project).diagnostic) : []);

  function send(file: string, found = NONE): Promise<void> | undefined {
    const [last, report] = [sent.get(file), reportOf(file, found)];
    if (last?.found === found && last.text === report.text) return undefined;
    if (found.length) sent.set(file, report);
    else sent.delete(file);
    return show(file, found);
  }

  return {
    edited(file) {
      problems.edited(project, file);
      sent.set(file, undefined);
    },
    sendEarly(file) {
      const { length } = tasksOfFile(pipeline, file);
      if (!length || length > FEW_TASKS) return;
      const earlier = acrossTasks.get(file);
      const kept = earlier ? movedTo(pipeline.text(file) ?? '', earlier) : [];
      sent.set(file, undefined);
      void show(file, [...kept, ...ownDiagnostics(pipeline, file, project.context, project.known.schema)]);
    },
    *sendAll(first) {
      const byFile = foundByFile(pipeline, project.context);
      const isOfHeader = (one: Diagnostic) => traitsOf(pipeline.files, one.file)?.problems.includes(one);
      const across = groupBy(
        pipelineDiagnostics(pipeline).filter((one) => !isOfHeader(one)),
        ({ file }) => file,
      );
      acrossTasks = new Map([...across].map(([file, found]) => [file, reportOf(file, found)]));
      // Messages are masked as they are sent.
      const sources = [project.context, pipeline.environments, pipeline.params, pipeline.tasks];
      if (sources.some((one, index) => one !== secretsFrom[index]))
        for (const file of sent.keys()) sent.set(file, undefined);
      secretsFrom = sources;
      for (const file of first) if (sent.has(file) || byFile.has(file)) void send(file, byFile.get(file));
      for (const file of new Set([...sent.keys(), ...byFile.keys()])) yield send(file, byFile.get(file));
    },
  };
}

/** Takes all that differs between the two texts for one edit. */
function movedTo(after: string, { found, text: before }: Report): Diagnostic[] {
  const growth = after.length - before.length;
  let [start, end] = [0, before.length];
  while (start < end && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  while (end > start && end + growth > start && before.charCodeAt(end - 1) === after.charCodeAt(end + growth - 1))
    end--;
  const moved = (offset: number): number => (offset < end ? Math.min(offset, start) : offset + growth);
  return found.map((one) =>
    one.span.end <= start ? one : { ...one, span: { start: moved(one.span.start), end: moved(one.span.end) } },
  );
}
