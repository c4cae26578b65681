"""`--select` and `--exclude`, read as dbt reads them.

dbt's own NodeSelector is not used: dbt is not a dependency, and the selector needs dbt imported
and its whole Manifest loaded, which each command would pay for. This needs only the cached catalog.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from msgspec.structs import replace

from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Catalog, LeftOut, Table
from ssev_dbt.core.errors import UsageError

_SELECTOR = re.compile(
    r"(?P<at>@)?(?P<up>\d*\+)?(?:(?P<method>[\w.]+):)?(?P<value>[^+]+)(?P<down>\+\d*)?"
)


def select_tables(catalog: Catalog, select: Sequence[str], exclude: Sequence[str]) -> Catalog:
    """The catalog with every table that is not selected left out."""
    select, exclude = " ".join(select).split(), " ".join(exclude).split()
    if not select and not exclude:
        return catalog
    graph = _SelectorGraph(catalog)
    kept = (graph.union(select) if select else set(catalog.by_id)) - graph.union(exclude)
    if not any(table.id in kept for table in catalog.tables):
        raise UsageError(
            "The selection leaves no table that can be read.",
            "Widen --select, narrow --exclude, or build the selected models.",
        )
    return _keep_only(catalog, kept, select, exclude)


def without_downstream(catalog: Catalog, model: Table, keep_itself: bool = False) -> Catalog:
    """The catalog without a model, built or not, and everything downstream of it."""
    downstream = _reachable({model.id}, _SelectorGraph(catalog).children, "+")
    if keep_itself:
        downstream.remove(model.id)
    return _keep_only(catalog, catalog.by_id.keys() - downstream, sorted(downstream))


def _keep_only(catalog: Catalog, kept: set[str], *stamp_parts: object) -> Catalog:
    # An excluded model that is also unbuilt must not come back by deferral, or in a hint.
    left_out = [
        out if out.table.id in kept else LeftOut(out.table, "excluded") for out in catalog.left_out
    ]
    left_out += [LeftOut(table, "excluded") for table in catalog.tables if table.id not in kept]
    return replace(
        catalog,
        tables=tuple(table for table in catalog.tables if table.id in kept),
        left_out=tuple(left_out),
        metrics=tuple(metric for metric in catalog.metrics if kept.issuperset(metric.tables)),
        stamp=digest(catalog.stamp or catalog.tables, *stamp_parts),
    )


class _SelectorGraph:
    def __init__(self, catalog: Catalog) -> None:
        self._tables = catalog.by_id
        self._parents = {table.id: table.parents for table in self._tables.values()}
        self.children: dict[str, list[str]] = defaultdict(list)
        for table in self._tables.values():
            for parent in table.parents:
                self.children[parent].append(table.id)

    def union(self, selectors: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for selector in selectors:
            common = set.intersection(*map(self._selected, selector.split(",")))
            if not common:
                raise UsageError(
                    f"No table matches every part of {selector!r}.",
                    "A comma means 'and'. Put a space between selectors for 'or'.",
                )
            found |= common
        return found

    def _selected(self, selector: str) -> set[str]:
        parts = _SELECTOR.fullmatch(selector)
        if not parts:
            raise UsageError(
                f"Can't read the selector {selector!r}.",
                "Write it like orders, +orders, tag:finance or path:models/marts.",
            )
        found = self._matching(parts["method"], parts["value"])
        if parts["at"]:
            return _reachable(_reachable(found, self.children, "+"), self._parents, "+")
        up = _reachable(found, self._parents, parts["up"])
        return up | _reachable(found, self.children, parts["down"])

    def _matching(self, method: str | None, value: str) -> set[str]:
        value = value.replace("\\", "/")
        is_path = "/" in value or value.endswith((".sql", ".py", ".csv"))
        method = method or ("path" if is_path else "fqn")
        if method not in _METHODS:
            known = ", ".join(f"{name}:" for name in _METHODS)
            raise UsageError(f"The selector method {method}: is not supported.", f"Use {known}.")
        spellings = {table.id: _METHODS[method](table) for table in self._tables.values()}
        pattern = (str(PurePosixPath(value)) if method == "path" else value).lower()
        known_names = {name for names in spellings.values() for name in names if name}
        hits = {name for name in known_names if fnmatchcase(name.lower(), pattern)}
        if not hits:
            from rapidfuzz import fuzz, process

            nearest = process.extractOne(value, sorted(known_names), scorer=fuzz.ratio)
            hint = f"The nearest is {nearest[0]!r}." if nearest else f"No table has a {method}."
            prefix = "" if method == "fqn" else f"{method}:"
            raise UsageError(f"The selector {prefix + value!r} matches no table.", hint)
        return {table_id for table_id, names in spellings.items() if not hits.isdisjoint(names)}


def _reachable(start: set[str], edges: Mapping[str, Sequence[str]], plus: str | None) -> set[str]:
    """`start` and the nodes reached from it. `plus` is the graph operator, such as `+2`."""
    found, frontier = set(start), start
    depth = int(plus.strip("+")[:9] or len(edges)) if plus else 0
    while frontier and depth:
        frontier = {step for node in frontier for step in edges.get(node, ())} - found
        found |= frontier
        depth -= 1
    return found


def _dotted_prefixes(*parts: str) -> list[str]:
    """`a`, `a.b`, `a.b.c`, and the same without the package that comes first."""
    return [".".join(parts[start:end]) for start in (0, 1) for end in range(1, len(parts) + 1)]


def _fqn_names(table: Table) -> list[str]:
    if table.kind == "source":
        return [table.name]
    # A unique_id is "model.package.name", with ".v2" after it for a version.
    own = table.id.split(".")[2:] or [table.name]
    folders = table.path.split("/")[1:-1]
    in_package = f"{table.package}.{own[0]}"
    return [
        table.name,
        own[0],
        ".".join(own),
        in_package,
        *_dotted_prefixes(table.package, *folders, *own),
    ]


def _path_names(table: Table) -> list[str]:
    parts = table.path.split("/")
    return [parts[-1], *("/".join(parts[:end]) for end in range(1, len(parts) + 1))]


def _source_names(table: Table) -> list[str]:
    calls = (ref[1:] for ref in table.refs if ref[0] == "source")
    return [
        name
        for call in calls
        for name in _dotted_prefixes(table.package, *call)
        if name != table.package or name == call[0]
    ]


_METHODS: dict[str, Callable[[Table], Sequence[str]]] = {
    "fqn": _fqn_names,
    "tag": lambda table: table.tags,
    "path": _path_names,
    "source": _source_names,
    "package": lambda table: [table.package],
    "resource_type": lambda table: [table.kind],
    "config.materialized": lambda table: [table.materialized],
}
