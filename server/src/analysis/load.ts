import { SCHEMAS } from '../checks';
import { type LoadOptions, type Pipeline, PipelineFiles, pipelineOf, type SourceFiles } from '../project';

/**
 * Nothing is read until it is asked for. No query throws: whatever is wrong is a diagnostic, and the rest of the
 * pipeline is still there. Whoever keeps it reports changes to its `files`.
 */
export function loadPipeline(files: SourceFiles, options: LoadOptions): Pipeline {
  return pipelineOf(new PipelineFiles(files, options, SCHEMAS));
}
