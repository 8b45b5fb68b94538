// The editor forks this to generate a pipeline or compare it with its output. Either takes seconds in a large one,
// for which the language server would answer no keystroke.
import { generate, outputState } from '../airflow';
import { messageOf } from '../base';
import { openPipeline } from '../disk';
import type { OutputJob, OutputResults } from './protocol';

process.once('message', (job: OutputJob) => {
  const reply = (message: object) => process.send?.(message, () => process.exit());
  try {
    reply({ result: carryOut(job) });
  } catch (error) {
    reply({ error: messageOf(error) });
  }
});

function carryOut(job: OutputJob): OutputResults[OutputJob['action']] {
  const { root, pipeline } = openPipeline(job.path, job.unsaved);
  if (job.action === 'check') return outputState(root, pipeline);
  const outcome = generate(root, pipeline, { force: job.force });
  return 'refusal' in outcome
    ? outcome
    : { dagFile: outcome.dagFile, written: outcome.written.length, warnings: outcome.warnings };
}
