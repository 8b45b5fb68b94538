"""Answers the tests from inside real Airflow: a JSON line in on stdin, one out on descriptor 3.

    probe.py HOME MODULE

Each request calls a function of MODULE, which lies beside this file. It can import what is in HOME.
"""

import functools
import gc
import importlib
import json
import os
import sys
import traceback

import jsonschema
import rich.traceback

# Each time that Airflow reads a param, it checks that param's schema against the schema of schemas.
Validator = jsonschema.validators.validator_for({})
check_schema = Validator.check_schema
check_once = functools.cache(lambda text: check_schema(json.loads(text)))
Validator.check_schema = lambda schema: check_once(json.dumps(schema))
# Airflow 3's tracebacks keep their lines and locals, but lexing each frame's whole file for colours takes seconds.
rich.traceback.Traceback._guess_lexer = lambda *_: "text"

gc.disable()
sys.path.insert(0, sys.argv[1])
module = importlib.import_module(sys.argv[2])
# Every full collection would walk all of Airflow.
gc.freeze()
gc.enable()

replies = os.fdopen(3, "w")
for request in sys.stdin:
    name, arguments = json.loads(request)
    try:
        reply = {"value": getattr(module, name)(**arguments)}
    except Exception:  # noqa: BLE001
        reply = {"crash": traceback.format_exc()}
    print(json.dumps(reply), file=replies, flush=True)
