// A DAG that was written in Python, as the team's own Airflow loads it.
export * from './format';
export * from './values';
