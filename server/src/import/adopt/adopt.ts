// Writes the manifest of a DAG that has been exported.
import fs from 'node:fs';
import path from 'node:path';
import { checkPipeline } from '../../analysis';
import { type Diagnostic, isError, memoized, messageOf } from '../../base';
import { MANIFEST, WARNABLE_CODES } from '../../config';
import { boundaryOf, diskFiles, isFolder, loadHome, pathFrom, replaceFile } from '../../disk';
import type { Pipeline } from '../../project';
import { branchesOf } from '../../render';
import type { DagExport, WrittenDag } from '../written';
import type { Context } from './context';
import { dagFiles } from './files';
import { newFindings } from './findings';
import type { Keys } from './keys';
import { leaveLocalPaths } from './local-paths';
import { manifestKeys } from './manifest';
import { dropRefused } from './refusals';
import { defaultFolder, outputFor, type Repository, relativePath, repositoryOf } from './repository';
import { manifestText } from './text';
import { localVariables } from './variables';

export interface AdoptOptions {
  /** The manifest's folder. */
  out?: string;
  /** Replace a manifest that is there. */
  force?: boolean;
}

export interface Adopted {
  folder: string;
  manifest: string;
  pipeline: Pipeline;
  /** What was left behind, as the manifest lists it. */
  unsettled: string[];
  notes: string[];
  /** What `check` finds besides. */
  diagnostics: Diagnostic[];
  /** Those that an environment must still be given, for previews and local runs. */
  variables: string[];
}

/** Nothing was written. `existing` is the manifest that `force` would replace. */
export class AdoptError extends Error {
  constructor(
    message: string,
    readonly existing?: string,
  ) {
    super(message);
  }
}

const REMARKS = {
  discover: 'the tasks and edges are just those below',
  data_edges: 'an order that the tables need and flow lacks is reported as missing-edge',
  typed_params: "as in the written DAG, a param's default doesn't limit its type",
  output: "not in Airflow's folder, where the written DAG has the same id",
  warn: 'the written DAG has this fault too. Mend it, and delete this line',
  environments: "for local runs. The variables have the defaults of the DAG's code",
  unsettled: 'generate stops until you have dealt with each of these, and deleted it',
};

/** `source` is the DAG's file, or the export. */
export function adopt(source: string, exported: DagExport, dag: WrittenDag, options: AdoptOptions = {}): Adopted {
  const out = options.out === undefined ? undefined : path.resolve(options.out);
  const repository = repositoryOf(path.resolve(source), exported, dag, out);
  const folder = out ?? defaultFolder(repository, dag.id);
  const manifest = path.join(folder, MANIFEST);
  refuseFolder(folder, repository, dag, options);
  try {
    fs.mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new AdoptError(`Can't make the folder ${folder}: ${messageOf(error)}`);
  }
  const { text, ...adopted } = settled(exported, dag, repository, folder);
  try {
    if (options.force) replaceFile(manifest, text);
    else fs.writeFileSync(manifest, text, { flag: 'wx' });
  } catch (error) {
    throw new AdoptError(`Can't write ${manifest}: ${messageOf(error)}`);
  }
  return {
    ...adopted,
    variables: [...localVariables(dag)].flatMap(([name, value]) => (value === undefined ? name : [])),
  };
}

function refuseFolder(folder: string, { dagFile, top }: Repository, dag: WrittenDag, { force }: AdoptOptions): void {
  const manifest = path.join(folder, MANIFEST);
  if (fs.existsSync(folder) && !isFolder(folder)) throw new AdoptError(`${folder} is a file. Name a folder.`);
  if (!force && fs.lstatSync(manifest, { throwIfNoEntry: false }))
    throw new AdoptError(`${manifest} exists already, and was left as it is.`, manifest);
  if (dagFile && dag.files.length && pathFrom(boundaryOf(folder).top, dagFile) === undefined)
    throw new AdoptError(`A manifest in ${folder} couldn't reach the DAG's files. Choose a folder inside ${top}.`);
}

/** Loads each draft, since only the analysis can tell what a task's SQL is, and what a manifest refuses. */
function settled(exported: DagExport, dag: WrittenDag, repository: Repository, folder: string) {
  const manifest = path.join(folder, MANIFEST);
  const load = (text: string): Pipeline =>
    loadHome(
      { root: folder },
      diskFiles(folder, (file) => (file === manifest ? text : undefined)),
    );
  const output = outputFor(repository, folder);
  const wanted = dag.tasks.flatMap(
    ({ sql }) => sql?.scripts.flatMap((script) => ('file' in script ? [script.file] : [])) ?? [],
  );

  function draft(renderingsOf: Context['renderingsOf']) {
    const findings = newFindings(dag.tasks.length);
    const files = dagFiles(dag, wanted, repository, folder, findings.dag);
    if (output === null)
      findings.dag.note('Airflow reads this whole repository, so remove the written DAG when you generate this one.');
    const keys = manifestKeys({ exported, dag, files, findings, macros: new Map(), renderingsOf }, output ?? undefined);
    leaveLocalPaths(keys, repository.top, findings);
    const origin = repository.dagFile ? relativePath(folder, repository.dagFile) : exported.file;
    const textOf = (): string => {
      const unsettled = findings.unsettled();
      const all: Keys = unsettled.length ? new Map([['unsettled', unsettled], ...keys]) : keys;
      return manifestText(all, [`Adopted from ${origin}.`, ...findings.notes()], REMARKS);
    };
    return { keys, findings, textOf };
  }

  const first = load(draft(() => []).textOf());
  const { keys, findings, textOf } = draft(
    memoized((id) => {
      const task = first.tasks.get(id);
      return task && !task.operator
        ? branchesOf(first, { ...task, check: undefined }).renderings.map(({ sql }) => sql)
        : [];
    }),
  );
  for (const { id } of dag.tasks)
    if (!first.tasks.has(id)) findings.task(id).leave("a manifest can't have that id. Rename it.");
  for (;;) {
    const text = textOf();
    const pipeline = load(text);
    const found = checkPipeline(pipeline);
    const yaml = pipeline.yaml(MANIFEST);
    if (yaml && dropRefused(keys, yaml, found, findings)) continue;
    const faults = WARNABLE_CODES.filter((code) => found.some((one) => one.code === code && isError(one)));
    if (faults.length && !keys.has('warn')) {
      insertAfter(keys, 'data_edges', 'warn', faults);
      continue;
    }
    const diagnostics = found.filter(({ code }) => code !== 'unsettled');
    return { text, folder, manifest, pipeline, unsettled: findings.unsettled(), notes: findings.notes(), diagnostics };
  }
}

function insertAfter(keys: Keys, earlier: string, key: string, value: string[]): void {
  const entries = [...keys];
  entries.splice(entries.findIndex(([name]) => name === earlier) + 1, 0, [key, value]);
  keys.clear();
  for (const entry of entries) keys.set(...entry);
}
