// Keeps the XComs of SQL tasks in the form that whoever pulls them expects.
import type { WrittenTask } from '../written';
import type { Context } from './context';

const IDLE = /\.(Empty|Dummy)Operator$/;

/** Gives the `xcom` key of a task that runs SQL, and tells where no form is Airflow's. */
export function xcomForms({ dag, findings, renderingsOf }: Context, isOurs: (task: WrittenTask) => boolean) {
  const written = JSON.stringify([dag.tasks.map(({ args, sql, mapped }) => [args, sql, mapped]), dag.files]);
  const pulls = written.match(/xcom_pull\(.{0,300}?\)|"type":"output","task":"[^"]*"/g) ?? [];
  const named = new Set(pulls.flatMap((pull) => pull.match(/[\p{L}\p{N}_.-]+/gu) ?? []));
  // Any code of the team's own may pull, as may a template whose call is too odd to read.
  const hasCode =
    /"type":"(import|local)"/.test(JSON.stringify([dag.args, dag.macros, dag.tasks.map(({ settings }) => settings)])) ||
    dag.tasks.some((task) => !isOurs(task) && !(task.class.type === 'import' && IDLE.test(task.class.path)));
  const mayBePulled = hasCode || written.includes('xcom_pull');

  return ({ id, sql, settings }: WrittenTask): 'tuples' | undefined => {
    if (!sql || !mayBePulled) return undefined;
    const isSplit = !!sql.args.split_statements && renderingsOf(id).some((text) => /;\s*\S/.test(text));
    if ((sql.scripts.length > 1 || isSplit || sql.args.return_last === false) && settings.do_xcom_push !== false) {
      const what = "its XCom is one result set here, and Airflow's depends on how the SQL is split.";
      if (named.has(id)) findings.task(id).leave(`${what} Change what pulls it to fit.`);
      else if (hasCode) findings.task(id).note(`${what} That matters only if your Python pulls it.`);
    }
    return 'tuples';
  };
}
