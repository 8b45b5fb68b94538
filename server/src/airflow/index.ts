import path from 'node:path';
import { checkPipeline, type Pipeline } from '../pipeline';
import { dagFileOf, generateFiles, OPERATOR_FILE } from './files';
import { type Changes, type Refusal, refusal, updateOutput } from './output';

export { generateFiles } from './files';
export type { Refusal } from './output';

export interface GenerateOptions {
  /** From the working directory. Default: the manifest's `output`. */
  out?: string;
  /** Overwrite and remove files even if they were edited, or are not ours. */
  force?: boolean;
  /** Only say what would change. */
  check?: boolean;
}

/** `folder` and `dagFile` are absolute. */
export interface Generated extends Changes {
  folder: string;
  dagFile: string;
}

export function generate(root: string, pipeline: Pipeline, options: GenerateOptions = {}): Generated | Refusal {
  const errors = checkPipeline(pipeline).filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    const causes = errors.map(({ file, span, message }) => {
      const position = pipeline.position(file, span.start);
      return `${position.file}:${position.line}:${position.column}: ${message}`;
    });
    const count = errors.length === 1 ? 'an error' : `${errors.length} errors`;
    return refusal(`Nothing was generated, because the pipeline has ${count}:`, causes, false);
  }
  if (pipeline.tasks.size === 0) return { refusal: `There is no task in ${root}. Add a .sql file.`, forceable: false };
  const dagFile = dagFileOf(pipeline.dagId);
  if (dagFile.toLowerCase() === OPERATOR_FILE) {
    return { refusal: `${OPERATOR_FILE} holds the operators. Choose another dag_id.`, forceable: false };
  }
  const folder = options.out === undefined ? path.resolve(root, pipeline.settings.output) : path.resolve(options.out);
  try {
    const outcome = updateOutput(folder, pipeline.dagId, generateFiles(pipeline), options);
    return 'refusal' in outcome ? outcome : { folder, dagFile: path.join(folder, dagFile), ...outcome };
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    return refusal(`Can't write to ${folder}:`, [error.message], false);
  }
}
