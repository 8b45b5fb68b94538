// Follows a change from columns and tables to the tasks that use them, and on to what those write.
import { append, compareText, type FileSpan, groupBy, once } from '../../base';
import { type DataObject, spanOf, summaryOf, type Use, withLookalikes } from '../../catalog';
import { graphOf, reachOf } from '../../graph';
import type { Pipeline, Task } from '../../project';
import { OTHERS } from '../lineage/cells';
import { type Tables, tablesOf } from '../lineage/tables';
import { columnLineageOf } from '../lineage/task';
import { edgesAt } from '../lineage/trace';
import type { ColumnLineage, StoredColumn, UnknownSource } from '../lineage/types';
import { schemaOf } from '../schema';
import { type Output, outputsOf, subjectOf } from './outputs';
import type { AffectedData, AffectedTask, Impact, Subject } from './types';
import { type Unread, unreadTasksOf } from './unread';

type Reason = Omit<AffectedTask, 'task'>;

interface Reached extends Subject {
  isCertain: boolean;
  writers: Set<string>;
}

export class Spread {
  readonly tasks = new Map<string, AffectedTask>();
  private readonly reached = new Map<string, Reached>();
  /** What is certain goes first, so that a task gets its best reason. */
  private readonly waiting = { certain: [] as (() => void)[], doubtful: [] as (() => void)[] };
  /** The tasks that are affected with all that they write, and whether that is certain. */
  private readonly whole = new Map<string, boolean>();
  private readonly tables: Tables;
  private readonly unread: Map<string, Unread>;
  private readonly unreadLeft: Map<string, Unread>;
  private readonly asked = new Set<string>();
  private readonly pullers = once(() => pullersIn(this.pipeline));

  constructor(private readonly pipeline: Pipeline) {
    this.tables = tablesOf(pipeline);
    this.unread = unreadTasksOf(pipeline);
    this.unreadLeft = new Map(this.unread);
  }

  reach(subject: Subject, isCertain: boolean, writer?: string): void {
    const key = `${subject.table}\n${subject.column?.key ?? '\n'}`;
    const known = this.reached.get(key);
    const reached = known ?? { ...subject, isCertain, writers: new Set() };
    this.reached.set(key, reached);
    if (writer !== undefined) reached.writers.add(writer);
    this.later(false, () => this.reachUnread(subject, writer));
    if (known && (known.isCertain || !isCertain) && (known.isRedefined || !subject.isRedefined)) return;
    reached.isCertain ||= isCertain;
    reached.isRedefined ||= subject.isRedefined;
    this.later(isCertain, () => this.reachUsers(subject, isCertain));
  }

  /** The task alone: nothing that it writes is taken to differ. */
  list(task: string, reason: Reason): boolean {
    const known = this.tasks.get(task);
    if (known && (known.isCertain || !reason.isCertain)) return false;
    this.tasks.set(task, { task, ...reason });
    return true;
  }

  /** The task, and those that get its result or what it writes unseen. */
  touch(task: string, reason: Reason): void {
    this.list(task, reason);
    const { isCertain } = reason;
    if (!this.isNew(`${isCertain} touch ${task}`)) return;
    for (const { puller, at } of this.pullers().get(task) ?? [])
      this.later(isCertain, () => this.affect(puller, { isCertain, why: `it pulls the result of ${task}`, at }));
    const unread = this.unread.get(task);
    if (unread?.mayWrite && !unread.hasColumns) this.reachFollowers(task, task);
  }

  /** The task with all that it writes, or else with these outputs. */
  affect(id: string, reason: Reason, outputs?: Output[]): void {
    const task = this.pipeline.tasks.get(id);
    if (!task) return;
    this.touch(id, reason);
    if (!outputs && (this.whole.get(id) || this.whole.get(id) === reason.isCertain)) return;
    if (!outputs) this.whole.set(id, reason.isCertain);
    for (const output of outputs ?? outputsOf(this.pipeline, task))
      this.reach(output, reason.isCertain && !output.isGuess, id);
  }

  finish(): void {
    for (const { waiting } = this; waiting.certain.length || waiting.doubtful.length; ) {
      const work = waiting.certain.length ? waiting.certain.splice(0) : waiting.doubtful.splice(0);
      for (const next of work) next();
    }
  }

  result(): Impact {
    const { order } = graphOf(this.pipeline).sorted();
    const data = [...this.reached.values()].filter(({ writers }) => writers.size > 0);
    const listed = (some: Reached[]): AffectedData[] =>
      some
        .map((one) => ({ label: labelOf(one), isCertain: one.isCertain, tasks: [...one.writers].sort() }))
        .sort((a, b) => compareText(a.label.toLowerCase(), b.label.toLowerCase()));
    return {
      tasks: [...new Set([...order, ...this.tasks.keys()])].flatMap((id) => this.tasks.get(id) ?? []),
      columns: listed(data.filter(({ column }) => column)),
      objects: listed(data.filter(({ column }) => !column)),
    };
  }

  private reachUsers(subject: Subject, isCertain: boolean): void {
    const object = this.tables.objects.get(subject.table);
    for (const id of this.tables.dynamic) this.reachByColumn(id, [], subject, isCertain);
    for (const one of object ? withLookalikes(object) : []) {
      const own =
        one === object ? subject : { ...subject, table: schemaOf(this.pipeline).idOf(one), tableLabel: one.label };
      const isSure = isCertain && one === object;
      for (const [task, uses] of groupBy(one.uses, (use) => use.task)) {
        if (own.column) this.reachByColumn(task, uses, own, isSure);
        else this.reachByTable(task, uses, one, own, isSure);
      }
      for (const use of one.guesses)
        if (use.role === 'read' || use.role === 'call')
          this.affect(use.task, { isCertain: false, why: `it may read ${subject.tableLabel}`, at: this.placeOf(use) });
    }
  }

  private reachByTable(task: string, uses: Use[], object: DataObject, subject: Subject, isCertain: boolean): void {
    const isChange = ({ role, verb }: Use): boolean =>
      role === 'write' &&
      (subject.isRedefined
        ? verb !== 'drop' && verb !== 'alter'
        : verb === 'update' || verb === 'merge' || (verb === 'delete' && this.filtersBy(task, subject)));
    const use = uses.find(({ role }) => role === 'read' || role === 'call') ?? uses.find(isChange);
    if (use) {
      const action = use.role === 'write' ? 'changes' : object.kind === 'trigger' ? 'fires' : `${use.role}s`;
      const why = `it ${action} ${object.label}${use.through ? ` through ${use.through.label}` : ''}`;
      this.affect(task, { isCertain, why, at: this.placeOf(use) });
    }
    if (subject.isRedefined && /^(type|sequence|function)$/.test(object.kind ?? ''))
      this.reachBuiltOn(task, uses, object, isCertain);
    for (const { within, at, task: author } of object.mentions) {
      const view = author === task && within?.kind === 'view' ? within : undefined;
      const definer = view && this.pipeline.tasks.get(task);
      if (!view || !definer) continue;
      const id = schemaOf(this.pipeline).idOf(view);
      const reason = { isCertain, why: `it defines ${view.label} on ${object.label}`, at: spanOf(this.pipeline, at) };
      this.affectView(definer, id, reason);
    }
  }

  /** The task with one view that it defines. */
  private affectView(task: Task, view: string, reason: Reason): void {
    const outputs = outputsOf(this.pipeline, task).filter(({ table }) => table === view);
    this.affect(task.id, reason, outputs);
  }

  /** A type, a sequence or a function may be part of what a task defines: a parameter, a default, a computed column. */
  private reachBuiltOn(id: string, uses: Use[], object: DataObject, isCertain: boolean): void {
    const task = this.pipeline.tasks.get(id);
    const use = uses.find(({ role }) => role === 'need' || role === 'call');
    if (!task || !use) return;
    const reason = { isCertain, why: `it uses ${object.label}`, at: this.placeOf(use) };
    this.affect(id, reason);
    this.affect(id, { ...reason, isCertain: false }, outputsOf(this.pipeline, task, new Set()));
  }

  private filtersBy(id: string, { table }: Subject): boolean {
    const task = this.pipeline.tasks.get(id);
    const conditions = task ? columnLineageOf(this.pipeline, task).conditions : [];
    return conditions.some((one) => one.kind === 'unknown' || one.table === table);
  }

  private reachByColumn(id: string, uses: Use[], subject: Subject, isReached: boolean): void {
    const task = this.pipeline.tasks.get(id);
    if (!task || !subject.column) return;
    const { table, column } = subject;
    const lineage = columnLineageOf(this.pipeline, task);
    const isCertain = isReached && column.key !== OTHERS;
    const label = labelOf(subject);
    const read = uses.find(({ role }) => role === 'read');
    const first = read ?? uses[0];
    const at = first ? this.placeOf(first) : this.pipeline.locate(task.declaration);
    const isIt = (one: StoredColumn | UnknownSource): boolean =>
      one.kind === 'column' && one.table === table && (one.key === column.key || column.key === OTHERS);

    const filters = { isCertain, why: `it filters, joins or groups by ${label}`, at };
    if (lineage.conditions.some(isIt)) this.affect(id, filters);
    for (const { view, sources } of lineage.viewConditions)
      if (sources.some(isIt)) this.affectView(task, view, filters);
    const computed = new Set(lineage.computed.map((write) => write.column));
    for (const edge of edgesAt(lineage, 'from', { table, key: column.key })) {
      const written = subjectOf(edge.to);
      if (!computed.has(edge.to) || lineage.writes.some((write) => write.column === edge.to)) {
        const [only, other] = lineage.writes.find((write) => write.column === edge.to)?.places ?? [];
        const place = (other && !this.tasks.get(id)?.isCertain ? edge.steps().at(-1) : only) ?? at;
        this.touch(id, { isCertain, why: `it writes ${labelOf(written)} from ${label}`, at: place });
      }
      this.reach(written, isCertain, id);
      this.reachBehindView(id, edge.to, isCertain);
    }
    const isRead = lineage.reads.some(isIt);
    if (isRead) this.touch(id, { isCertain, why: `it reads ${label}`, at });
    if (uses.some(({ role }) => role === 'read' || role === 'need'))
      this.reachUnknowns(task, lineage, subject, isRead, read);
  }

  /** Where a task's lineage has gaps, the column may be in them. */
  private reachUnknowns(
    task: Task,
    lineage: ColumnLineage,
    subject: Subject,
    isRead: boolean,
    read: Use | undefined,
  ): void {
    const doubt = (why: string, at: FileSpan): Reason => ({
      isCertain: false,
      why: `it reads ${subject.tableLabel}, and ${why}`,
      at,
    });
    const [unfollowed] = lineage.unfollowed;
    const served = read && this.tables.usesBy(task.id).find(({ object }) => isServersCode(object));
    if (read && unfollowed) this.affect(task.id, doubt(unfollowed.why, unfollowed));
    else if (served) this.affect(task.id, doubt(`no file defines ${served.object.label}`, this.placeOf(served.use)));
    else if (read && 'span' in read.at) this.affect(task.id, doubt("'reads' names no columns", read.at));
    const object = this.tables.objects.get(subject.table);
    if (!isRead && object && !schemaOf(this.pipeline).finalObject(object).open) return;
    const condition = lineage.conditions.find((one) => one.kind === 'unknown');
    if (condition) this.affect(task.id, doubt(condition.why, condition));
    for (const { view, sources } of lineage.viewConditions) {
      const unknown = sources.find((one) => one.kind === 'unknown');
      if (unknown) this.affectView(task, view, doubt(unknown.why, unknown));
    }
    const [result] = lineage.unknownResults;
    if (result) this.touch(task.id, doubt(result.why, result));
    for (const { column, edges } of lineage.writes) {
      const unknown = edges.find(({ from }) => from.kind === 'unknown')?.from;
      if (unknown?.kind !== 'unknown') continue;
      this.touch(task.id, doubt(unknown.why, unknown));
      this.reach(subjectOf(column), false, task.id);
    }
  }

  /** What is written to a view lands in the columns that the view shows. */
  private reachBehindView(writer: string, column: StoredColumn, isCertain: boolean): void {
    const view = this.tables.objects.get(column.table);
    const creators = view?.kind === 'view' ? view.uses.filter(({ role }) => role === 'create') : [];
    if (creators.some(({ task }) => task === writer)) return;
    if (!creators.length || !this.isNew(`${isCertain} view ${writer}\n${column.table}\n${column.key}`)) return;
    for (const task of creators.flatMap((use) => this.pipeline.tasks.get(use.task) ?? [])) {
      for (const { from } of edgesAt(columnLineageOf(this.pipeline, task), 'to', column)) {
        if (from.kind !== 'column') continue;
        this.reach(subjectOf(from), isCertain, writer);
        this.reachBehindView(writer, from, isCertain);
      }
    }
  }

  /** Such a task may read anything, but not what is written only after it has run. */
  private reachUnread({ column }: Subject, writer: string | undefined): void {
    if (!this.unreadLeft.size || !this.isNew(`${!column} unread ${writer}`)) return;
    const { precedes } = reachOf(graphOf(this.pipeline));
    for (const [task, { why, at, hasColumns }] of this.unreadLeft) {
      const isEarlier = writer !== undefined && this.pipeline.tasks.has(writer) && precedes(task, writer);
      if (isEarlier || task === writer || (column && hasColumns)) continue;
      this.unreadLeft.delete(task);
      this.affect(task, { isCertain: false, why: `it may read anything, since ${why}`, at });
    }
  }

  private reachFollowers(task: string, cause: string): void {
    const why = `it runs after ${cause}, which may write anything`;
    this.later(false, () => {
      for (const { to, reasons } of graphOf(this.pipeline).outgoing().get(task) ?? []) {
        for (const id of to.tasks) {
          if (!reasons[0] || !this.isNew(`follows ${id}`)) continue;
          this.affect(id, { isCertain: false, why, at: spanOf(this.pipeline, reasons[0].at) });
          this.reachFollowers(id, cause);
        }
      }
    });
  }

  private later(isCertain: boolean, work: () => void): void {
    this.waiting[isCertain ? 'certain' : 'doubtful'].push(work);
  }

  private isNew(question: string): boolean {
    return !this.asked.has(question) && Boolean(this.asked.add(question));
  }

  private placeOf({ at }: Use): FileSpan {
    return spanOf(this.pipeline, at);
  }
}

function labelOf({ tableLabel, column }: Subject): string {
  return column ? `${tableLabel}.${column.name}` : tableLabel;
}

function isServersCode({ kind, onServer }: DataObject): boolean {
  return !kind && (onServer?.kind === 'view' || onServer?.kind === 'trigger');
}

function pullersIn(pipeline: Pipeline): Map<string, { puller: string; at: FileSpan }[]> {
  const pullers = new Map<string, { puller: string; at: FileSpan }[]>();
  for (const task of pipeline.tasks.values())
    for (const { name, at } of summaryOf(pipeline, task).pulls)
      append(pullers, pipeline.resolveTask(name) ?? name, { puller: task.id, at: spanOf(pipeline, at) });
  return pullers;
}
