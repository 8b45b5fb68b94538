// What a parse-time DAG is told about its folder. runtime/parse_time.py reads it.
import { diskFiles, loadHome, type Reads, withReads } from '../disk';
import { lineageFile } from './dag/lineage';
import { scriptsOf } from './dag/scripts';
import { dagSource } from './dag/source';
import { OPERATOR_PACKAGE, REVISION } from './operators';
import { refuseErrors, styleOf } from './preconditions';
import { unlessRefused } from './refusal';

export type Build = {
  /** Those that the DAG needs. Later revisions run it too. */
  operators: { package: string; revision: number };
  /** All that the answer depends on. */
  inputs: Reads;
} & ({ source: string; templates: Record<string, string>; fingerprints: Record<string, string> } | { refusal: string });

/** `root` is absolute, and is the pipeline's own folder. */
export function buildDag(root: string): Build {
  const { result, reads } = withReads(() =>
    unlessRefused(() => {
      const opened = { root, pipeline: loadHome({ root }, diskFiles(root)) };
      const { pipeline } = opened;
      refuseErrors([opened]);
      const scripts = scriptsOf(pipeline, pipeline.settings.inline);
      const { source, fingerprints } = dagSource(pipeline, scripts, styleOf(opened, 'parse_time'), 'parse_time');
      return {
        source,
        templates: scripts.inline ? {} : Object.fromEntries([...scripts.texts, ...lineageFile(pipeline)]),
        fingerprints: fingerprints(),
      };
    }),
  );
  const answer = 'refusal' in result ? { refusal: result.refusal } : result;
  return { operators: { package: OPERATOR_PACKAGE, revision: REVISION }, ...answer, inputs: reads };
}
