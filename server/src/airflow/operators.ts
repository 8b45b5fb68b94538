// The Python package of operators, which is runtime/ as it stands.
//
// The number in its name changes when DAGs of the former one must not meet it, or builds that write the former one must
// not replace it. Under one name, REVISION in __init__.py goes up with each change, and runs all earlier DAGs.
import __init__ from './runtime/__init__.py?raw';
import advice from './runtime/advice.py?raw';
import batches from './runtime/batches.py?raw';
import breakouts from './runtime/breakouts.py?raw';
import checks from './runtime/checks.py?raw';
import compat from './runtime/compat.py?raw';
import connection from './runtime/connection.py?raw';
import dblib from './runtime/dblib.py?raw';
import driver from './runtime/driver.py?raw';
import driver_pymssql from './runtime/driver_pymssql.py?raw';
import driver_pyodbc from './runtime/driver_pyodbc.py?raw';
import dynamic from './runtime/dynamic.py?raw';
import extension from './runtime/extension.py?raw';
import failures from './runtime/failures.py?raw';
import filters from './runtime/filters.py?raw';
import inputs from './runtime/inputs.py?raw';
import masks from './runtime/masks.py?raw';
import odbc_login from './runtime/odbc_login.py?raw';
import operators from './runtime/operators.py?raw';
import results from './runtime/results.py?raw';
import seams from './runtime/seams.py?raw';
import session from './runtime/session.py?raw';

export const OPERATOR_PACKAGE = 'sqldag_airflow_v2';

/** Between them these match every name, be they read as regular expressions (Airflow 2) or as globs (Airflow 3). */
export const IGNORE_EVERYTHING = '.*\n[^.]*\n';

const MODULES = {
  advice,
  batches,
  breakouts,
  checks,
  compat,
  connection,
  dblib,
  driver,
  driver_pymssql,
  driver_pyodbc,
  dynamic,
  extension,
  failures,
  filters,
  inputs,
  masks,
  odbc_login,
  operators,
  results,
  seams,
  session,
};

/** By path from the output folder. Airflow honours an ignore file at any depth, so a team's own can be left alone. */
export const OPERATOR_FILES = new Map([
  [`${OPERATOR_PACKAGE}/__init__.py`, __init__],
  [`${OPERATOR_PACKAGE}/.airflowignore`, `# Operators, not DAGs.\n${IGNORE_EVERYTHING}`],
  ...Object.entries(MODULES).map(([name, text]) => [`${OPERATOR_PACKAGE}/${name}.py`, text] as const),
]);

export const revisionOf = (init: string): number => Number(/^REVISION = (\d+)\r*$/m.exec(init)?.[1] ?? 0);
export const REVISION = revisionOf(__init__);

/** A team's template may spell the name out, but its DAG is written for the operators of this build. */
export function withCurrentPackage(source: string): string {
  return source.replace(/\bsqldag_airflow_v\d+\b/g, OPERATOR_PACKAGE);
}
