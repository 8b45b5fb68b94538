import type { Data } from '../data';
import { fail, unfaithful } from '../problem';
import { Dict, fromData } from '../values/collections';
import { isTrue, repr, toList } from '../values/protocols';
import { asInteger, asSequence, asText, LazyProxy, PyObject, type Value } from '../values/value';
import type { RunState } from './state';
import { pulledTuple } from './xcom-tuples';

const INCOMPLETE = 'sqldag_incomplete';
const WITHHELD_KEY = 'sqldag_withheld';

/** The XCom of a result with more rows than are kept. Whatever pulls it fails, as in Airflow. */
export function incompleteXcom(rows: Data[], total: number): Data {
  return new Map<string, Data>(Object.entries({ [INCOMPLETE]: true, total: BigInt(total), rows }));
}

/** Stands in a stored row for a cell that holds a secret. Whatever reads that cell fails. */
export const WITHHELD: Data = new Map([[WITHHELD_KEY, true]]);

/** The evaluator has already turned a task's literal name into its id, as the generated templates have it. */
export function xcomPull(
  run: RunState,
  taskIds: Value,
  dagId: Value,
  key: Value,
  includesPrior: Value,
  fallback: Value,
  options: Dict,
): Value {
  for (const option of options.names()) unfaithful(`xcom_pull() with '${option}'`);
  if (isTrue(includesPrior) || (dagId !== null && dagId !== run.context.dagId)) {
    unfaithful('xcom_pull() from another run or DAG');
  }
  // Airflow 3 then reads the task's own XComs, which it clears before each try; Airflow 2 reads any task's.
  if (taskIds === null) return run.isAirflow3 ? null : unfaithful('xcom_pull() with no task in Airflow 2');
  const name = asText(key) ?? unfaithful('xcom_pull() with a key that is not text');
  const id = asText(taskIds);
  if (id !== undefined) {
    const value = stored(run, id, name);
    // Airflow 3 takes the default but, for a task that is not mapped, never uses it.
    return value === undefined ? (run.isAirflow3 ? null : fallback) : value;
  }
  const ids = toList(taskIds).map((item) => asText(item) ?? unfaithful("A task's id that is not text"));
  if (run.isAirflow3) return ids.map((item) => stored(run, item, name) ?? null);
  if (!asSequence(taskIds) || new Set(ids).size < ids.length) unfaithful('xcom_pull() of these tasks in Airflow 2');
  const values = ids.map((item) => stored(run, item, name)).filter((value) => value !== undefined);
  return new LazyXComs(values, run.context.airflow.minor >= 10 ? 'LazySelectSequence' : 'LazyXComAccess');
}

/** What Airflow 2 gives for several tasks. It leaves out those with no XCom, and does only part of what a list does. */
class LazyXComs extends PyObject {
  constructor(
    private readonly values: Value[],
    readonly typeName: 'LazySelectSequence' | 'LazyXComAccess',
  ) {
    super();
  }

  override attribute(name: string): undefined {
    if (/^(index|count|build_from_xcom_query|from_select)$/.test(name)) unfaithful(`${this.typeName}.${name}`);
  }

  override item(key: Value): Value | undefined {
    const index = asInteger(key) ?? -1n;
    return index < 0n ? unfaithful('This index into the XComs of several tasks') : this.values[Number(index)];
  }

  override iterate(): Iterable<Value> {
    return this.values;
  }

  override size(): number {
    return this.values.length;
  }

  override str(): string {
    const { typeName, values } = this;
    if (typeName === 'LazyXComAccess') return repr(values);
    return `${typeName}([${values.length} ${values.length === 1 ? 'item' : 'items'}])`;
  }

  override equals(): boolean {
    return unfaithful('Comparing the XComs of several tasks', "add '| list'");
  }
}

/** A row with a cell that is `WITHHELD`. No test or default takes that cell for absent. */
class PartialRow extends Dict {
  private readonly withheld = new Map<Value | undefined, string>();

  constructor(
    row: Map<string, Data>,
    private readonly taskId: string,
  ) {
    super([...row].map(([column, cell]) => [column, fromData(cell)]));
    for (const [column, cell] of row) if (isWithheld(cell)) this.withheld.set(super.get(column), column);
  }

  override get(key: Value): Value | undefined {
    return this.kept(super.get(key));
  }

  override item(key: Value): Value | undefined {
    return this.kept(super.item(key));
  }

  override *entries(): Iterable<[Value, Value]> {
    for (const [key, value] of super.entries()) yield [key, this.kept(value)];
  }

  private kept<Cell extends Value | undefined>(cell: Cell): Cell {
    const column = this.withheld.get(cell);
    return column === undefined ? cell : notKept(this.taskId, column);
  }
}

function notKept(taskId: string, column: string): never {
  return unfaithful(
    `The column '${column}' in the XCom of '${taskId}'`,
    `it held a secret, so it wasn't kept. Run both tasks in one call (add --task ${taskId}), or give it a value in the run context`,
  );
}

function pulledRow(run: RunState, taskId: string, row: Data): Value {
  const withheld = (column: string, cell: Data) =>
    isWithheld(cell) ? new LazyProxy(() => notKept(taskId, column)) : undefined;
  return pulledTuple(run, row, withheld) ?? (hasWithheld(row) ? new PartialRow(row, taskId) : fromData(row));
}

export function hasWithheld(row: Data): row is Map<string, Data> {
  return row instanceof Map && [...row.values()].some(isWithheld);
}

function isWithheld(cell: Data): boolean {
  return cell instanceof Map && cell.get(WITHHELD_KEY) === true;
}

function stored(run: RunState, taskId: string, key: string): Value | undefined {
  const data = run.context.xcoms.get(taskId)?.get(key);
  if (data instanceof Map && data.get(INCOMPLETE) === true) {
    const why = `is not its whole result, which has ${data.get('total')} rows`;
    fail('runtime', `The XCom of '${taskId}' ${why}. Pass such a result in a table.`);
  }
  if (Array.isArray(data)) return data.map((row) => pulledRow(run, taskId, row));
  if (data !== undefined) return fromData(data);
  const subject = key === 'return_value' ? `The XCom of '${taskId}'` : `The XCom '${key}' of '${taskId}'`;
  if (!run.context.tasksOfRun?.has(taskId))
    run.requireComplete(subject, 'run that task first, or give it a value in the run context');
  return undefined;
}
