"""Where each table is read from, in a project that has its own ref() or source() macro."""

import os
from pathlib import Path

from msgspec.structs import replace

from ssev_dbt.core.cache import digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import SetupError, UsageError
from ssev_dbt.core.files import read_text
from ssev_dbt.project.compiled import compiled_sql
from ssev_dbt.project.environment import variables_named
from ssev_dbt.project.layout import file_version
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import Ref, write_call
from ssev_dbt.sql.names import read_relation

_SEPARATOR = "\n--ssev--\n"
_Rendered = dict[str, str]  # each call, with what dbt renders it to


def resolve_ref_overrides(project: Project, catalog: Catalog, max_age: float) -> Catalog:
    """Point each table at the relation that its call renders to, or mark it `ref_unresolved`."""
    if not catalog.overrides:
        return catalog
    shown = (*catalog.tables, *(out.table for out in catalog.left_out if out.cause != "private"))
    calls = [ref for table in shown for ref in _calls(table) if ref[0] in catalog.overrides]
    stamp = _stamp(project, calls)
    rendered: _Rendered | None = project.cache.get("overrides", stamp, _Rendered, max_age)
    if rendered is None:
        rendered = _render(project, calls)
        # An override may take no package or version, which fails only the calls that give one.
        plain = [ref for ref in calls if ref[0] == "source" or len(ref) == 2]
        if not rendered and plain != calls:
            rendered = _render(project, plain)
        if rendered:  # a failure may be temporary, so it isn't cached
            project.cache.put("overrides", stamp, rendered)
    return replace(
        catalog,
        tables=tuple(_resolved(table, catalog, rendered) for table in catalog.tables),
        left_out=tuple(
            replace(out, table=_resolved(out.table, catalog, rendered)) for out in catalog.left_out
        ),
        stamp=digest(catalog.stamp, rendered),
    )


def _calls(table: Table) -> list[Ref]:
    """One call for each function that can name the table: a seed may also be a source."""
    return list({ref[0]: ref for ref in reversed(table.refs)}.values()) if table.relation else []


def _resolved(table: Table, catalog: Catalog, rendered: _Rendered) -> Table:
    if table.relation is None or not table.refs:
        return table
    texts = {
        rendered.get(write_call(ref), "") if ref[0] in catalog.overrides else table.relation.sql
        for ref in _calls(table)
    }
    if len(texts) == 1 and (found := read_relation(texts.pop(), table.relation, catalog.dialect)):
        return replace(table, relation=found)
    return replace(table, ref_unresolved=True)


def _render(project: Project, calls: list[Ref]) -> _Rendered:
    """An override can see who calls it, so a call counts only if a model and an analysis agree."""
    written = [write_call(ref) for ref in calls]
    folders = (*project.model_paths[:1], *project.analysis_paths[:1])
    paths = [
        folder / f"ssev_calls_{number}.sql"
        for number, folder in enumerate(folders)
        if folder.is_relative_to(project.root)
    ]
    if not (paths and written):
        return {}
    with PartialProject(project) as partial:
        try:
            for path in paths:
                partial.substitute(path, "{{ config(enabled=true) }}" + _SEPARATOR.join(written))
        except SetupError:
            return {}
        texts = compiled_sql(project, paths, partial).values()
    lists = [text.split(_SEPARATOR) if isinstance(text, str) else [] for text in texts]
    if any(len(relations) != len(written) for relations in lists):
        return {}
    return {
        call: first.strip() if all(other == first for other in others) else ""
        for call, first, *others in zip(written, *lists, strict=True)
    }


def _stamp(project: Project, calls: list[Ref]) -> str:
    """A digest of all that an override may depend on, with variables that dbt doesn't track."""
    layouts = project.layout.with_packages()
    macros = [layout.root / name for layout in layouts for name in layout.files("macro-paths")]
    variables = sorted({name for path in macros for name in variables_named(_text_or_empty(path))})
    connection, state = project.connection(), project.defer_state
    return digest(
        calls,
        connection.stamp,
        connection.vars,
        [os.environ.get(name) for name in variables],
        file_version(project.target_path / "manifest.json"),
        [file_version(path) for path in macros],
        state and (state, file_version(state / "manifest.json")),
    )


def _text_or_empty(path: Path) -> str:
    try:
        return read_text(path)
    except UsageError:  # `dbt parse` has reported it already
        return ""
