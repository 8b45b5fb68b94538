// The Python package of operators, which is runtime/ as it stands.
//
// The number in its name changes when DAGs of the former one must not meet it, or builds that write the former one must
// not replace it. Under one name, REVISION in __init__.py goes up with each change, and runs all earlier DAGs.
import modules from './runtime/__init__.py?package';

export const OPERATOR_PACKAGE = 'sqldag_airflow_v2';

/** Between them these match every name, be they read as regular expressions (Airflow 2) or as globs (Airflow 3). */
export const IGNORE_EVERYTHING = '.*\n[^.]*\n';

/** By path from the output folder. Airflow honours an ignore file at any depth, so a team's own can be left alone. */
export const OPERATOR_FILES = new Map([
  [`${OPERATOR_PACKAGE}/__init__.py`, modules['__init__.py']],
  [`${OPERATOR_PACKAGE}/.airflowignore`, `# Operators, not DAGs.\n${IGNORE_EVERYTHING}`],
  ...Object.entries(modules).map(([name, text]) => [`${OPERATOR_PACKAGE}/${name}`, text] as const),
]);

export const revisionOf = (init: string): number => Number(/^REVISION = (\d+)\r*$/m.exec(init)?.[1] ?? 0);
export const REVISION = revisionOf(modules['__init__.py']);

/** A team's template may spell the name out, but its DAG is written for the operators of this build. */
export function withCurrentPackage(source: string): string {
  return source.replace(/\bsqldag_airflow_v\d+\b/g, OPERATOR_PACKAGE);
}
