"""What a task needs to know when its DAG is not the file beside its SQL."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2.nativetypes import NativeEnvironment

from .compat import DAG
from .edges import OperatorMixin

# On a group's environment, and so on the overlays of it.
OWN_MARK = "sqldag_group"
AS_TEXT = SimpleNamespace(render_template_as_native_obj=False)


def text_loader(texts: Mapping[str, str]) -> jinja2.BaseLoader:
    """As in a folder, `./a.sql` and `/a.sql` are `a.sql`."""
    parts = jinja2.loaders.split_template_path
    return jinja2.FunctionLoader(lambda path: texts.get("/".join(parts(path))))


class Placement:
    """Shared by the tasks of a pipeline. `loader` has their SQL."""

    def __init__(self, loader: jinja2.BaseLoader) -> None:
        self.loader = loader

    # Airflow copies a DAG to clear some of its tasks.
    def __deepcopy__(self, memo: object) -> Placement:
        return self


class GroupPlacement(Placement):
    """Of a task group, whose templates render as in the pipeline's own DAG."""

    def __init__(
        self,
        loader: jinja2.BaseLoader,
        host: DAG,
        dag_id: str,
        templating: Mapping[str, Any],
    ) -> None:
        super().__init__(loader)
        # The full id of each task, by the id that the pipeline knows.
        self.ids: dict[str, str] = {}
        self.last_id = ""
        self._host = host
        self._dag_id = dag_id
        self._templating = templating

    @cached_property
    def own_dag(self) -> DAG:
        """Has no tasks, and Airflow never sees it."""
        arguments = {**self._templating}
        for name in ("user_defined_macros", "user_defined_filters"):
            hosts = getattr(self._host, name) or {}
            arguments[name] = {**hosts, **(arguments.get(name) or {})}
        dag = DAG(self._dag_id, schedule=None, **arguments)
        dag.fileloc = self._host.fileloc
        return dag

    def environment(self, as_text: bool) -> jinja2.Environment:
        env = self.own_dag.get_template_env(force_sandboxed=as_text)

        def reading(get: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
            def read(holder: Any, key: Any) -> Any:
                value = get(holder, key)
                is_pull = key == "xcom_pull" and callable(value)
                return self._pulling(value) if is_pull else value

            return read

        vars(env).update(getattr=reading(env.getattr), getitem=reading(env.getitem))
        setattr(env, OWN_MARK, True)
        return env

    def full_ids(self, ids: Any) -> Any:
        """An id or several. One that isn't the pipeline's may be the host's."""
        if isinstance(ids, str):
            return self.ids.get(ids, ids)
        return [*map(self.full_ids, ids)] if isinstance(ids, Iterable) else ids

    def _pulling(self, xcom_pull: Callable[..., Any]) -> Callable[..., Any]:
        def pull(
            task_ids: Any = None, dag_id: Any = None, *args: Any, **kwargs: Any
        ) -> Any:
            if dag_id in (None, self._dag_id, self._host.dag_id):
                task_ids, dag_id = self.full_ids(task_ids), self._host.dag_id
            return xcom_pull(task_ids, dag_id, *args, **kwargs)

        return pull


def placements_of(dag: DAG) -> dict[str, Placement]:
    """By task id. The DAG keeps them, since a mapped task is made anew to be run."""
    placements: dict[str, Placement] = vars(dag).setdefault("_sqldag_placements", {})
    return placements


class Placed(OperatorMixin):
    """Speaks the pipeline's ids, wherever its tasks stand."""

    # Under render_template_as_native_obj, a macro's 'a' would lose its quotes.
    renders_text = False

    @property
    def placement(self) -> Placement | None:
        dag = self.get_dag()
        return placements_of(dag).get(self.task_id) if dag else None

    def sql_loader(self) -> jinja2.BaseLoader:
        if self.placement:
            return self.placement.loader
        folder = Path(self.dag.fileloc).parent / f"{self.dag_id}_sql"
        return jinja2.FileSystemLoader(folder)

    def template_env(self, given: jinja2.Environment | None) -> jinja2.Environment:
        placement = self.placement
        if isinstance(placement, GroupPlacement) and not hasattr(given, OWN_MARK):
            return placement.environment(self.renders_text)
        env = given or self.get_template_env()
        if self.renders_text and isinstance(env, NativeEnvironment):
            return self.dag.get_template_env(force_sandboxed=True)
        return env

    def render_template(
        self, content: Any, context: Any, jinja_env: Any = None, seen_oids: Any = None
    ) -> Any:
        env = self.template_env(jinja_env)
        return super().render_template(content, context, env, seen_oids)

    def _render(self, template: Any, context: Any, dag: Any = None) -> Any:
        """Here Airflow asks the DAG whether a template gives text or an object."""
        if self.renders_text:
            dag = AS_TEXT
        elif isinstance(self.placement, GroupPlacement):
            dag = self.placement.own_dag
        return super()._render(template, context, dag)

    def skip_all_except(self, ti: Any, branch_task_ids: Any) -> Any:
        """Never skips the group's last task, which has to see every failure."""
        chosen = branch_task_ids
        if isinstance(self.placement, GroupPlacement):
            ids = [chosen] if isinstance(chosen, str) else chosen or []
            chosen = [*self.placement.full_ids(ids), self.placement.last_id]
        return super().skip_all_except(ti, chosen)  # type: ignore[misc]

    def skip(self, *args: Any, **kwargs: Any) -> Any:
        """A short circuit ends at the group's last task, for the same reason."""
        if isinstance(self.placement, GroupPlacement) and "tasks" in kwargs:
            own = {*self.placement.ids.values()}
            kwargs["tasks"] = [it for it in kwargs["tasks"] if it.task_id in own]
        return super().skip(*args, **kwargs)  # type: ignore[misc]
