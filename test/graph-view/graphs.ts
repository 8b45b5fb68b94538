import type { GraphView } from '../../client/src/graph/messages';
import type { SceneNode } from '../../client/webview/graph/scene';
import { type ViewChoices, viewOf } from '../../client/webview/graph/view';
import { columnsView, type TableRef } from '../../server/src/ide';
import { viewOf as pipelineViewOf } from '../../server/src/lsp/checker/view';
import type { TaskView } from '../../server/src/lsp/protocol';
import { type Files, fixture, RUN } from '../support/fixture';

/** What the language server sends for these files. */
export function graphOfFiles(files: Files): GraphView {
  return pipelineViewOf({ path: '/demo', root: '/demo', pipeline: fixture(files).pipeline }, RUN);
}

/** What it answers when a table is opened. */
export function columnsOfFiles(files: Files, table: string | TableRef, column?: string) {
  const ref = typeof table === 'string' ? { label: table } : table;
  return columnsView(fixture(files).snapshot, { table: ref, column, limit: 50 });
}

export const ORDERS = {
  'sqldag.yml': '',
  'tables.sql': `CREATE TABLE dw.Sales (Id int, Amount decimal(18, 2), LoadedAt datetime2);
GO
CREATE PROCEDURE dw.Store AS INSERT dw.Sales SELECT Id, Total, SYSUTCDATETIME() FROM #work;`,
  'load/sales.sql': 'SELECT Id, Quantity * Price AS Total INTO #work FROM src.Orders;\nEXEC dw.Store;',
  'report.sql': 'WITH sums AS (SELECT SUM(Amount) AS Total FROM dw.Sales)\nSELECT Total INTO rpt.Totals FROM sums;',
  'other.sql': 'SELECT Id INTO rpt.Ids FROM dw.Sales;',
};

export function sceneFor(graph: GraphView, choices: Partial<ViewChoices> = {}) {
  return viewOf(graph, { folds: {}, showTables: false, ...choices }).scene;
}

/** A task or an open group by its name, and `[folded]`, `(table)` and `*` for a junction. */
export function nameOf({ type, name }: SceneNode): string {
  return { folded: `[${name}]`, table: `(${name})`, junction: '*' }[type] ?? name;
}

/** A graph from task ids, whose dots make groups, and chains such as `a >> g >> g.b,c`. */
export function graphOf(
  ids: string[],
  chains: string[] = [],
  changes: Record<string, Partial<TaskView>> = {},
): GraphView {
  const split = (id: string) => {
    const parts = id.split('.');
    return { name: parts.pop() as string, parent: parts.join('.') || undefined };
  };
  const groupsOf = (id: string): string[] => {
    const { parent } = split(id);
    return parent ? [...groupsOf(parent), parent] : [];
  };
  const tasks = ids.map(
    (id): TaskView => ({
      id,
      name: split(id).name,
      group: split(id).parent,
      location: { file: `${id.replaceAll('.', '/')}.sql`, line: 1, column: 1 },
      kind: 'script',
      sendsSql: true,
      hasUnknownTables: false,
      connId: 'warehouse',
      triggerRule: 'all_success',
      errors: 0,
      warnings: 0,
      ...changes[id],
    }),
  );
  const endOf = (end: string) =>
    end.split(',').every((id) => ids.includes(id))
      ? { tasks: end.split(',') }
      : { tasks: ids.filter((id) => id.startsWith(`${end}.`)), group: end };
  const edges = chains.flatMap((chain, index) => {
    const ends = chain.split(' >> ');
    const reason = {
      kind: 'written' as const,
      text: `flow has ${chain}`,
      file: 'sqldag.yml',
      line: index + 1,
      column: 1,
    };
    return ends.slice(1).map((to, at) => {
      const [from, into] = [endOf(ends[at]), endOf(to)];
      return { from: from.tasks, fromGroup: from.group, to: into.tasks, toGroup: into.group, reasons: [reason] };
    });
  });
  return {
    dagId: 'demo',
    tasks,
    groups: [...new Set(ids.flatMap(groupsOf))].map((id) => ({ id, ...split(id) })),
    edges,
    tables: [],
    errors: tasks.reduce((sum, task) => sum + task.errors, 0),
  };
}

export const LONG_CHAIN = graphOf(
  [
    ...['01_schemas', '02_tables', '03_procedures', '04_seed_rows'].map((name) => `deploy.${name}`),
    ...['start_run', 'extract.extract_orders', 'extract.extract_customers', 'check_staging'],
    ...['dimensions.load_dim_date', 'dimensions.load_dim_customer', 'facts.load_fact_sales'],
    ...['post_load.01_daily_sales', 'post_load.02_monthly_sales', 'quality_gate'],
    ...['publish.01_monthly_report', 'publish.02_watermarks', 'end_run', 'fail_run'],
  ],
  [
    'deploy.01_schemas >> deploy.02_tables >> deploy.03_procedures >> deploy.04_seed_rows',
    'deploy >> start_run >> extract >> check_staging >> dimensions >> facts >> post_load >> quality_gate >> publish',
    'post_load.01_daily_sales >> post_load.02_monthly_sales',
    'publish.01_monthly_report >> publish.02_watermarks',
    'publish >> end_run',
    'publish >> fail_run',
  ],
  { fail_run: { triggerRule: 'one_failed' } },
);
