"""Answers the tests from inside real Airflow: a JSON line in on stdin, one out on descriptor 3.

    probe.py HOME MODULE

Each request calls a function of MODULE, which lies beside this file. It can import what is in HOME.
"""

import importlib
import json
import os
import sys
import traceback

sys.path.insert(0, sys.argv[1])
module = importlib.import_module(sys.argv[2])

replies = os.fdopen(3, "w")
for request in sys.stdin:
    name, arguments = json.loads(request)
    try:
        reply = {"value": getattr(module, name)(**arguments)}
    except Exception:  # noqa: BLE001
        reply = {"crash": traceback.format_exc()}
    print(json.dumps(reply), file=replies, flush=True)
