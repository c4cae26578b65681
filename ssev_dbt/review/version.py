"""One version of the project, whose models can be run without being built."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from graphlib import TopologicalSorter

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.conditions import ProjectRules
from ssev_dbt.context.live import live_catalog, with_real_columns
from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.selection import select_tables
from ssev_dbt.context.values.values import Values
from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.errors import QueryError, Refused, SsevError
from ssev_dbt.core.settings import Settings
from ssev_dbt.project.compiled_project import CompiledProject
from ssev_dbt.sql.guard.inlining import InliningGuard
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

Key = tuple[str, ...]
_NO_CACHE = Cache(None)
_EPHEMERAL = re.compile(r"ephemeral__([\w$]+)")


@dataclass(frozen=True)
class Version:
    compiled: CompiledProject
    sql: dict[str, str | SsevError]  # as the guard takes it, by dbt's unique_id
    inlined: dict[str, str | SsevError]  # the models that are read from their code
    outdated: set[str]  # not built, or built with other columns than its code now gives
    guard: InliningGuard
    privacy: Privacy
    settings: Settings
    excluded: set[str]  # by ssev.yml; they are reviewed, but none of their values is shown
    has_changes: bool  # whether changed models are inlined, as with a base

    def query(self, node_id: str) -> Query:
        """Raises why the node did not compile, or why the guard refused it."""
        sql = self.sql.get(node_id, Refused("dbt did not compile it."))
        if isinstance(sql, SsevError):
            raise sql
        return self.guard.admit(sql)

    def privacy_for(self, node_id: str) -> Privacy:
        if node_id not in self.excluded:
            return self.privacy
        return Privacy(self.guard.catalog, replace(self.settings, samples=False), _NO_CACHE)

    def checker(self, node_id: str, session: Session) -> Checker:
        privacy = self.privacy_for(node_id)
        values = Values(self.guard, session, privacy, _NO_CACHE, "", self.settings)
        return Checker(
            self.guard, session, values, privacy, ProjectRules(self.settings, self.guard)
        )

    def key(self, node_id: str) -> tuple[Key, ...]:
        """What the YAML declares unique, though a column of it may be gone."""
        table = self.compiled.catalog.by_id.get(node_id)
        return table.unique_keys if table else ()

    def entity_keys(self, node_id: str) -> tuple[Key, ...]:
        """What a semantic model takes to be unique, and no test or constraint declares."""
        table = self.compiled.catalog.by_id.get(node_id)
        declared = {frozenset(map(str.lower, key)) for key in self.key(node_id)}
        return tuple(
            entity.columns
            for entity in (table.entities if table else ())
            if entity.type in ("primary", "unique")
            and frozenset(map(str.lower, entity.columns)) not in declared
        )

    def misread_parents(self, node_id: str) -> list[str]:
        """The parents that its Jinja, or that of an inlined parent, looked into in vain."""
        waiting = [node_id]
        for child in waiting:  # grows as it is walked
            parents = self.compiled.graph[child].parents
            waiting += [id_ for id_ in parents if id_ in self.inlined and id_ not in waiting]
        missed = {id_ for child in waiting for id_ in self.compiled.inspected.get(child, ())}
        return sorted(self.compiled.nodes[id_].name for id_ in missed & self.outdated)


def open_version(
    compiled: CompiledProject,
    changed: Collection[str],
    session: Session,
    settings: Settings,
    production: Catalog | None,
) -> Version:
    """`changed` models are inlined, as the warehouse may hold either version of them."""
    documented = compiled.catalog
    stored = tuple(table for table in documented.by_id.values() if table.relation)
    only_stored = replace(documented, tables=stored, left_out=())
    live = live_catalog(only_stored, session, _NO_CACHE, "", settings, production)
    unbuilt = {out.table.id for out in live.left_out}
    tables = documented.by_id | live.by_id

    sql = {node_id: _runnable(compiled, node_id) for node_id in compiled.sql}
    inlined = {
        node_id: sql[node_id]
        for node_id in parents_first(compiled, sql)
        if node_id in tables
        and (node_id in unbuilt or not tables[node_id].relation or node_id in changed)
        and (compiled.nodes[node_id].language != "python" or node_id in unbuilt)
    }

    def guard() -> InliningGuard:
        missing = tuple(out for out in live.left_out if out.table.id not in inlined)
        readable = tuple(t for t in tables.values() if t.id in inlined or t.id not in unbuilt)
        catalog = replace(live, tables=readable, left_out=missing)
        return InliningGuard(catalog, settings.allow_functions, inlined)

    without_columns, outdated = guard(), set(unbuilt)
    read = {parent for node_id in sql for parent in compiled.graph[node_id].parents}
    for node_id, code in inlined.items():
        if node_id in read and isinstance(code, str):
            with suppress(QueryError):  # reported where the model itself is reviewed
                found = session.describe(without_columns.admit(code))
                columns = tuple(Column(column.name, column.type) for column in found)
                if _names(columns) != _names(tables[node_id].columns):
                    outdated.add(node_id)
                docs = replace(tables[node_id], columns=documented.by_id[node_id].columns)
                tables[node_id] = with_real_columns(docs, columns)
    final = guard()
    selection = select_tables(documented, settings.select, settings.exclude)
    excluded = {out.table.id for out in selection.left_out if out.cause == "excluded"}
    privacy = Privacy(final.catalog, settings, _NO_CACHE)
    return Version(
        compiled, sql, inlined, outdated, final, privacy, settings, excluded, bool(changed)
    )


def parents_first(compiled: CompiledProject, node_ids: Iterable[str]) -> list[str]:
    wanted = set(node_ids)
    parents = {node_id: compiled.graph[node_id].parents for node_id in sorted(wanted)}
    return [node_id for node_id in TopologicalSorter(parents).static_order() if node_id in wanted]


def _names(columns: Iterable[Column]) -> set[str]:
    return {column.name.lower() for column in columns if "." not in column.name}


def _runnable(compiled: CompiledProject, node_id: str) -> str | SsevError:
    """The compiled SQL, with a ref() for each ephemeral parent."""
    sql, node = compiled.sql[node_id], compiled.nodes[node_id]
    if node.language == "python":
        return Refused("It is a Python model.")
    if isinstance(sql, SsevError):
        return sql
    ephemeral: dict[str, Table] = {}
    for parent in compiled.graph[node_id].parents:
        table = compiled.catalog.by_id.get(parent)
        if table and table.refs and not table.relation:
            ephemeral[compiled.nodes[parent].name] = table
            ephemeral[compiled.nodes[parent].alias or ""] = table
    return _EPHEMERAL.sub(
        lambda name: write_call(ephemeral[name[1]].refs[0]) if name[1] in ephemeral else name[0],
        sql,
    )
