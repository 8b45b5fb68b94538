"""Tells OpenLineage what `sqldag generate` found in a task's SQL.

Only Airflow's provider calls `facets_of`, so nothing here is imported without it.
"""

from __future__ import annotations

import json
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import jinja2

from .connection import Login
from .masks import hidden
from .placement import GroupPlacement, Placed

# Among the templates: a line of JSON for each task that has tables.
LINEAGE_FILE = "_sqldag_lineage.jsonl"


def record_for(task: Placed, is_inline: bool) -> dict[str, Any]:
    """None was generated for a task that has no tables."""
    placement = task.placement
    ids = placement.ids if isinstance(placement, GroupPlacement) else {}
    own_id = next((it for it in ids if ids[it] == task.task_id), task.task_id)
    start = f'{{"task":{json.dumps(own_id, ensure_ascii=False)},'
    lines = inline_lines(task) if is_inline else file_lines(task)
    found = (json.loads(line) for line in lines.split("\n") if line.startswith(start))
    return next(found, {"inputs": [], "outputs": []})


def file_lines(task: Placed) -> str:
    try:
        return task.sql_loader().get_source(jinja2.Environment(), LINEAGE_FILE)[0]
    except jinja2.TemplateNotFound:
        return ""


def inline_lines(task: Placed) -> str:
    """They are on the pipeline's own group or DAG. Events list a task's attributes."""
    holder: Any = task.task_group
    while holder is not None and not hasattr(holder, "sqldag_lineage"):
        holder = holder.parent_group
    return getattr(task.dag if holder is None else holder, "sqldag_lineage", "")


def facets_of(record: dict[str, Any], login: Login, sql: str | None) -> Any:
    """Tables are named as Airflow's mssql provider names them."""
    client = client_classes()
    namespace = namespace_of(login)

    def name_of(table: list[str]) -> str:
        database, schema, name = table
        return ".".join(filter(None, [database or login.database, schema, name]))

    inputs = [name_of(table) for table in record["inputs"]]
    outputs: dict[str, dict[str, list[Any]]] = {}
    # Two names are one table if one of them spells out the connection's database.
    for output in record["outputs"]:
        columns = outputs.setdefault(name_of(output["table"]), {})
        for column, sources in output["columns"].items():
            columns.setdefault(column, []).extend(
                client.source(namespace=namespace, name=inputs[index], field=field)
                for index, field in sources
            )

    def written(name: str, columns: dict[str, list[Any]]) -> Any:
        fields = {
            column: client.column(
                inputFields=sources, transformationDescription="", transformationType=""
            )
            for column, sources in columns.items()
        }
        facets = {"columnLineage": client.columns(fields=fields)} if fields else {}
        return client.dataset(namespace=namespace, name=name, facets=facets)

    return import_module("airflow.providers.openlineage.extractors").OperatorLineage(
        inputs=[client.dataset(namespace, name) for name in dict.fromkeys(inputs)],
        outputs=[written(name, columns) for name, columns in outputs.items()],
        job_facets={"sql": client.sql(query=hidden(sql))} if sql else {},
    )


def namespace_of(login: Login) -> str:
    """The port of a named instance is known only once it has been asked for."""
    if login.address is None:
        return f"mssql://{login.extra('dsn')}".lower()
    return f"mssql://{login.address}".lower()


def client_classes() -> SimpleNamespace:
    try:
        facets = import_module("openlineage.client.facet_v2")
    except ImportError:
        facets = import_module("openlineage.client.facet")
        prefix = "ColumnLineageDatasetFacet"
        return SimpleNamespace(
            dataset=import_module("openlineage.client.run").Dataset,
            sql=facets.SqlJobFacet,
            columns=getattr(facets, prefix),
            column=getattr(facets, f"{prefix}FieldsAdditional"),
            source=getattr(facets, f"{prefix}FieldsAdditionalInputFields"),
        )
    return SimpleNamespace(
        dataset=import_module("openlineage.client.event_v2").Dataset,
        sql=facets.sql_job.SQLJobFacet,
        columns=facets.column_lineage_dataset.ColumnLineageDatasetFacet,
        column=facets.column_lineage_dataset.Fields,
        source=facets.column_lineage_dataset.InputField,
    )
