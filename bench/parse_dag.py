"""Prints the CPU seconds of one parse of a DAG file, as JSON: parse_dag.py FILE [--serialize]

Airflow is loaded beforehand, as it is in the process that its DAG processor forks.
"""

import json
import os
import runpy
import sys
import time

import jsonschema  # noqa: F401
from airflow.serialization import serialized_objects


def seconds():
    """With those of the commands that it ran."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


Serializer = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
start = seconds()
dag = runpy.run_path(sys.argv[1])["dag"]
figures = {"import": seconds() - start, "tasks": len(dag.tasks)}
if "--serialize" in sys.argv:
    start = seconds()
    Serializer.to_dict(dag)
    figures["serialize"] = seconds() - start
print(json.dumps(figures))
