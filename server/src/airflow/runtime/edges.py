"""`>>` in time that doesn't grow with the DAG."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .compat import BaseOperator, TaskGroup

if TYPE_CHECKING:
    OperatorMixin = BaseOperator
else:
    # Airflow merges the defaults and copies the params once for each operator class.
    OperatorMixin = object


class QuickEdges(OperatorMixin):
    """Airflow hashes every id of the DAG for each edge, to see that there's one DAG."""

    def set_downstream(self, task_or_task_list: Any, edge_modifier: Any = None) -> None:
        if edge_modifier or not self._link(task_or_task_list, upstream=False):
            super().set_downstream(task_or_task_list, edge_modifier)

    def set_upstream(self, task_or_task_list: Any, edge_modifier: Any = None) -> None:
        if edge_modifier or not self._link(task_or_task_list, upstream=True):
            super().set_upstream(task_or_task_list, edge_modifier)

    def _link(self, given: Any, *, upstream: bool) -> bool:
        """False, with nothing done, unless all are tasks or groups of this DAG."""
        others = given if isinstance(given, Sequence) else [given]
        dag = self.get_dag()
        if dag is None or any(dag_of(other) is not dag for other in others):
            return False
        for other in others:
            other.update_relative(self, not upstream)
            for task in other.leaves if upstream else other.roots:
                first, second = (task, self) if upstream else (self, task)
                first.downstream_task_ids.add(second.task_id)
                second.upstream_task_ids.add(first.task_id)
        return True


def dag_of(node: object) -> object:
    if isinstance(node, BaseOperator):
        return node.get_dag()
    return node.dag if isinstance(node, TaskGroup) else None
