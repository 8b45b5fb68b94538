// A task in the tree. The tree is made from outlines, so a task takes in its whole header only when it is asked for.
import { type Diagnostic, ifSame } from '../../base';
import type { Kind, Layer } from '../../config';
import { vanished } from '../files/decode';
import type { PipelineFiles } from '../files/inputs';
import { type FileTraits, traitsAmongAll } from '../files/traits';
import { type Candidate, withHeader } from './candidates';
import type { Folder, PlacedTask } from './folders';
import type { Task } from './task';
import { idleSchema, type Made } from './to-task';

/** How the tasks of one tree are made. */
export interface Maker {
  files: PipelineFiles;
  make(candidate: Candidate, own: Diagnostic[]): Made;
}

export class TaskInTree implements PlacedTask {
  readonly id: string;
  readonly name: string;
  readonly file: string | undefined;
  readonly scriptPath: string;
  readonly templatePath: string;
  readonly parent: Folder;
  readonly isSection: boolean;
  last: Task | undefined = undefined;
  private settled: (Made & { traits?: FileTraits; layers: Layer[] }) | undefined = undefined;

  /** `draft` is the task that the outline of its header gives. */
  constructor(
    private readonly maker: Maker,
    private readonly candidate: Candidate,
    draft: Task,
  ) {
    this.id = draft.id;
    this.name = draft.name;
    this.file = draft.file;
    this.scriptPath = draft.scriptPath;
    this.templatePath = draft.templatePath;
    this.parent = candidate.folder;
    this.isSection = !!candidate.section;
  }

  get task(): Task {
    return this.current().task;
  }

  get layers(): Layer[] {
    return this.current().layers;
  }

  get targets(): Kind['targets'] {
    return this.current().kind.targets;
  }

  get problems(): Diagnostic[] {
    const { task, kind, layers } = this.current();
    return [...problemsOfFile(this.maker.files, this.candidate), ...kind.errors, ...idleSchema(task, layers)];
  }

  private current(): Made & { layers: Layer[] } {
    const { maker, candidate, file } = this;
    const traits = file === undefined ? undefined : traitsAmongAll(maker.files, file);
    if (this.settled && this.settled.traits === traits) return this.settled;
    const whole = withHeader(maker.files, candidate);
    const { task, kind } = maker.make(whole, problemsOfFile(maker.files, candidate));
    this.last = this.last ? ifSame(this.last, task) : task;
    this.settled = { task: this.last, kind, traits, layers: whole.layers };
    return this.settled;
  }
}

export function problemsOfFile(files: PipelineFiles, { origin }: Candidate): Diagnostic[] {
  return 'file' in origin ? (traitsAmongAll(files, origin.file)?.problems ?? [vanished(origin.file)]) : [];
}
