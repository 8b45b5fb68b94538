import type { Command } from 'commander';
import { capped } from '../analysis';
import { counted, type Diagnostic, groupBy, isError } from '../base';
import { MANIFEST } from '../config';
import { AdoptError, type Adopted, type AdoptOptions, adopt, ExportError, loadWrittenDag } from '../import';
import { doesNothing } from '../project';
import { UsageError } from './options';
import { formatDiagnostic, printable, printLines, shownCall, shownPath } from './output';

interface Options extends AdoptOptions {
  python?: string;
  dag?: string;
}

export function registerAdopt(program: Command): void {
  program
    .command('adopt')
    .description(`write the ${MANIFEST} of a DAG that was written in Python. It runs the DAG's file`)
    .argument('<file>', "the DAG's .py file, or the JSON that the exporter wrote of it")
    .option('--python <path>', 'the Python that has your Airflow (default: the active one)')
    .option('--dag <id>', 'which DAG, if the file has several')
    .option('--out <dir>', "the manifest's folder (default: pipelines/DAG_ID, beside the folder of DAGs)")
    .option('--force', 'replace a manifest that is there')
    .action(async (file: string, options: Options) => {
      try {
        const { exported, dag } = await loadWrittenDag(file, options);
        const adopted = adopt(file, exported, dag, options);
        const choice = [
          ...(exported.dags.length > 1 ? ['--dag', dag.id] : []),
          ...(options.python ? ['--python', options.python] : []),
        ];
        printLines([...report(adopted), '', ...nextSteps(adopted, [file, ...choice])]);
        if (adopted.unsettled.length) process.exitCode = 1;
      } catch (error) {
        if (!(error instanceof AdoptError || error instanceof ExportError)) throw error;
        const advice =
          error instanceof AdoptError && error.existing && ' Choose another --out, or replace it with --force.';
        throw new UsageError(error.message + (advice || ''));
      }
    });
}

function report(adopted: Adopted): string[] {
  const { manifest, pipeline, unsettled, notes } = adopted;
  const tasks = [...pipeline.tasks.values()];
  const others = tasks.filter((task) => task.operator && !doesNothing(task)).length;
  const section = (heading: string, lines: string[]) =>
    lines.length ? ['', heading, ...lines.map((line) => `  ${line}`)] : [];
  return [
    `Wrote ${printable(shownPath(manifest))}: ${counted(tasks.length, 'task')}` +
      (others ? `, of which ${others} can run only in Airflow.` : '.'),
    ...section('Left behind, and listed under unsettled:', unsettled.map(printable)),
    ...section('Notes:', notes.map(printable)),
    ...section('Found in the DAG and its SQL:', findings(adopted)),
  ];
}

/** Missing edges come first, and what is said of many places is said once. */
function findings({ folder, pipeline, diagnostics }: Adopted): string[] {
  const rank = (found: Diagnostic): number => (found.code === 'missing-edge' ? 0 : isError(found) ? 1 : 2);
  const sorted = capped(diagnostics).sort((a, b) => rank(a) - rank(b));
  return [...groupBy(sorted, ({ message }) => message).values()].map(
    ([first, ...more]) =>
      formatDiagnostic(pipeline, first, folder) +
      (more.length ? ` (and in ${counted(more.length, 'more place')})` : ''),
  );
}

function nextSteps({ folder, unsettled, diagnostics, variables }: Adopted, written: string[]): string[] {
  const dir = shownPath(folder) || '.';
  const steps = [
    `See the graph: ${shownCall('graph', dir)}`,
    variables.length > 0 && `For previews and local runs, give an environment these variables: ${variables.join(', ')}`,
    diagnostics.some(isError) &&
      `Mend the errors above, or list their codes under 'allow'. They stop runs and generate.`,
    unsettled.length > 0 && 'Settle what was left behind, before you generate. Previews and runs work already.',
    `Prove that nothing changed: ${shownCall('compare', dir, ...written)}`,
  ];
  return ['Next:', ...steps.flatMap((step) => (step ? `  ${printable(step)}` : []))];
}
