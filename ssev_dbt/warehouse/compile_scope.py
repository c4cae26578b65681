"""Inside the read-only dbt process: which nodes a review compiles, and what their Jinja sees."""

import datetime
from collections.abc import Iterable
from typing import Any

from ssev_dbt.core.compilation import Scope

_QUERIES = ("model.", "analysis.")


def as_in_a_build(scope: Scope, to_dict: Any, context: Any) -> Any:
    """A Jinja context that renders what `dbt build` would, at one moment for every version."""
    values = to_dict(context)
    values["flags"].WHICH = "build"
    values["run_started_at"] = datetime.datetime.fromtimestamp(scope.now, datetime.timezone.utc)
    values["invocation_id"] = "00000000-0000-4000-8000-000000000000"
    _StoppedClock.moment = scope.now
    values["modules"]["datetime"]["datetime"] = _StoppedClock
    return values


class _StoppedClock(datetime.datetime):
    moment = 0.0

    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return datetime.datetime.fromtimestamp(cls.moment, tz)

    @classmethod
    def today(cls) -> Any:
        return cls.now()

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.timezone.utc).replace(tzinfo=None)


def widened(
    scope: Scope, selected: list[str], get_selected: Any, selector: Any, *args: Any, **kwargs: Any
) -> set[str]:
    """Note dbt's own selection, and give it with all that may have to be inlined."""
    manifest, graph = selector.manifest, selector.full_graph
    manifest.write(scope.manifest_path)
    selected[:] = _of_kind(get_selected(selector, *args, **kwargs), *_QUERIES)
    start = set(selected)
    if scope.with_descendants:
        start = {
            node_id
            for node_id in _of_kind(manifest.nodes, *_QUERIES)
            if scope.changed_paths is None
            or manifest.nodes[node_id].original_file_path.replace("\\", "/") in scope.changed_paths
        }
        kinds = (*_QUERIES, "test.") if scope.with_tests else _QUERIES
        start |= _of_kind(graph.select_children(start), *kinds)
    return start | _of_kind(graph.select_parents(start), "model.")


def _of_kind(node_ids: Iterable[str], *kinds: str) -> set[str]:
    return {node_id for node_id in node_ids if node_id.startswith(kinds)}
