// What a change reaches.
import type { FileSpan } from '../../base';

export interface Impact {
  /** In the order in which they run. */
  tasks: AffectedTask[];
  columns: AffectedData[];
  /** The tables and views that are affected as a whole, and the routines that have changed. */
  objects: AffectedData[];
}

export interface AffectedTask {
  task: string;
  /** False if something on the way to it can't be followed. */
  isCertain: boolean;
  /** The end of a sentence, such as `it filters, joins or groups by stg.Orders.Status`. */
  why: string;
  at: FileSpan;
}

export interface AffectedData {
  /** Such as `dw.Sales.Amount`. */
  label: string;
  isCertain: boolean;
  /** Those that write it. */
  tasks: string[];
}

/** A column, or with no `column` a whole table, view or routine. */
export interface Subject {
  /** The `home.id` of the object. */
  table: string;
  tableLabel: string;
  column?: { name: string; key: string };
  /** Its definition has changed, which bears on those who write it too. */
  isRedefined?: boolean;
}
