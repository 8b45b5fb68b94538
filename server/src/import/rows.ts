// The metadata tables as they are read. Ids are text, since a bigint need not fit a number.

/** What is read of each table, besides `id`. */
export const COLUMNS = {
  template: ['template_src'],
  dag: ['dag_id', 'dag_start_date', 'id_template'],
  task: ['name', 'cmd', 'id_template'],
  dag_task: ['id_dag', 'id_task', 'airflow_conn', 'config', 'active'],
  seq_dag_task: ['parent', 'child', 'depth'],
  schedule: ['id_dag', 'execute_at', 'active'],
} as const;

export type MetadataTable = keyof typeof COLUMNS;

/** Any value may be NULL, whatever the original tables declare: teams alter them, and put views in their place. */
export type Row<Name extends MetadataTable> = { id: string } & {
  [Column in (typeof COLUMNS)[Name][number]]: (Column extends 'active' ? boolean : string) | null;
};

/** Each table's rows, by rising id. */
export type Metadata = { [Name in MetadataTable]: Row<Name>[] };

/** Something that was not carried over, or not as it stood. `id` is the row that it is about, if it is about one. */
export interface Note {
  table: MetadataTable;
  id?: string;
  message: string;
}

/** Takes a note about a row that the caller knows. */
export type Report = (message: string) => void;

export function reporter(notes: Note[], table: MetadataTable, id?: string): Report {
  return (message) => void notes.push({ table, id, message });
}

export function noteText({ table, id, message }: Note): string {
  return `${id === undefined ? table : `${table} ${id}`}: ${message}`;
}
