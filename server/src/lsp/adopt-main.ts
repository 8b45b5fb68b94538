// The editor forks this to export a written DAG, or to adopt one from its export.
import { isError, messageOf } from '../base';
import { AdoptError, adopt, chooseDag, loadExport } from '../import';
import type { AdoptJob, AdoptResults } from './protocol';

const cancel = new AbortController();
// Python must end before this process does.
for (const event of ['SIGTERM', 'disconnect']) process.on(event, () => cancel.abort());

process.once('message', async (job: AdoptJob) => {
  const reply = (message: object) =>
    process.connected ? process.send?.(message, () => process.exit()) : process.exit();
  try {
    process.chdir(job.cwd);
    reply({ result: await carryOut(job) });
  } catch (error) {
    reply({ error: messageOf(error) });
  }
});

async function carryOut(job: AdoptJob): Promise<AdoptResults[AdoptJob['action']]> {
  if (job.action === 'export') return loadExport(job.file, { python: job.python, signal: cancel.signal });
  try {
    const dag = chooseDag(job.exported, job.dagId);
    const { manifest, pipeline, unsettled, diagnostics } = adopt(job.file, job.exported, dag, { force: job.force });
    return {
      manifest,
      tasks: pipeline.tasks.size,
      unsettled: unsettled.length,
      errors: diagnostics.filter(isError).length,
      missingEdges: diagnostics.filter(({ code }) => code === 'missing-edge').length,
    };
  } catch (error) {
    if (error instanceof AdoptError && error.existing) return { existing: error.existing };
    throw error;
  }
}
