"""Writes an Airflow DAG as JSON, for `sqldag adopt` and `sqldag compare`.

    python export_dag.py DAG.py > dag.json

Run it with the Python of your Airflow, 2.7 or later. It needs nothing else, changes
nothing, and writes no value of a Variable, a connection or the environment.
"""
