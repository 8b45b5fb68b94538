"""What a DAG can say of its tasks only through Airflow's methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .compat import BaseOperator, TaskGroup


def mapped(operator: type[BaseOperator]) -> Callable[..., Any]:
    """Makes a mapped task in one call, as a template makes any other."""

    def make(expand: Any = None, expand_kwargs: Any = None, **kwargs: Any) -> Any:
        partial = operator.partial(**kwargs)
        if expand is None:
            return partial.expand_kwargs(expand_kwargs)
        return partial.expand(**expand)

    return make


def label_edge(upstream: Any, downstream: Any, label: str) -> None:
    """Unlike `>> Label() >>`, it never adds an edge."""

    def id_of(node: Any, join: str) -> str:
        return str(getattr(node, join) if isinstance(node, TaskGroup) else node.task_id)

    upstream.dag.set_edge_info(
        id_of(upstream, "downstream_join_id"),
        id_of(downstream, "upstream_join_id"),
        {"label": label},
    )
