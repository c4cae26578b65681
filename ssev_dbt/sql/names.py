"""Finds the table of the project, or the CTE, that a name in a query means."""

from collections import defaultdict
from functools import cached_property

from sqlglot import exp

from ssev_dbt.core.catalog import Catalog, Relation, Table
from ssev_dbt.core.errors import ExcludedTable, Refused, UnknownTable, did_you_mean, nearest
from ssev_dbt.sql.dialects import name_key, traits
from ssev_dbt.sql.jinja import Ref, write_call
from ssev_dbt.sql.parsing import parse

_WHY_LEFT_OUT = {
    "unbuilt": ("is not built yet", "Build it with `dbt build`, or use other tables."),
    "excluded": ("is excluded", "Use other tables."),
    "private": ("is private to its group or package", "Use other tables."),
    "ephemeral": ("is ephemeral, and its Jinja can't be inlined", "Use the tables that it reads."),
}


class TableNames:
    """Looks up a catalog's tables. Each index is built when it is first needed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._causes = {out.table.id: out.cause for out in catalog.left_out}

    def has(self, name: str) -> bool:
        return name in self._by_short_name or name in self._by_identifier

    def by_ref(self, ref: Ref) -> Table:
        if table := self._by_ref.get(ref):
            return table
        names = [part for part in ref if not part.startswith("v=")]
        raise self._unknown(write_call(ref), names[-1])

    def by_name(self, parts: list[str]) -> Table:
        """A short name, or the warehouse's name with as many parts as it takes to be clear."""
        if len(parts) == 1 and (table := self._by_short_name.get(parts[0].lower())):
            return table
        found = [
            table for table in self._by_identifier.get(parts[-1].lower(), ()) if is_at(table, parts)
        ]
        found = [table for table in found if _path(table)[-len(parts) :] == parts] or found
        found = [table for table in found if table.id not in self._causes] or found
        if not found:
            raise self._unknown(".".join(parts), parts[-1])
        # A source may be declared on a table that a seed or a model builds.
        if len({tuple(_path(table)) for table in found}) > 1:
            choices = " or ".join(table.name for table in found[:5])
            raise Refused(f"The name {'.'.join(parts)} fits several tables.", f"Write {choices}.")
        return min(found, key=lambda table: table.kind == "source")

    def check_readable(self, table: Table, by_project_code: bool) -> None:
        cause = self._causes.get(table.id)
        if cause and not (by_project_code and cause in ("excluded", "private")):
            state, hint = _WHY_LEFT_OUT[cause]
            error_type = ExcludedTable if cause == "excluded" else Refused
            raise error_type(f"The table {table.name} {state}.", hint)

    def _unknown(self, written: str, name: str) -> Refused:
        close = nearest(name, (table.name for table in self._catalog.tables))
        hint = did_you_mean(close, "Use only the project's tables.")
        return UnknownTable(f"The table {written[:200]} is not in this project.", hint)

    @cached_property
    def _tables(self) -> tuple[Table, ...]:
        """Left-out tables come first, so that a readable table of the same name replaces them."""
        return (*(out.table for out in self._catalog.left_out), *self._catalog.tables)

    @cached_property
    def _by_short_name(self) -> dict[str, Table]:
        return {table.name.lower(): table for table in self._tables}

    @cached_property
    def _by_ref(self) -> dict[Ref, Table]:
        return {ref: table for table in self._tables for ref in table.refs}

    @cached_property
    def _by_identifier(self) -> dict[str, list[Table]]:
        tables = defaultdict(list)
        for table in self._tables:
            if table.relation:
                tables[table.relation.identifier.lower()].append(table)
        return tables


def is_at(table: Table, parts: list[str]) -> bool:
    """Whether the parts spell the end of the table's name in the warehouse, in any case."""
    path = [part.lower() for part in _path(table)]
    wanted = [part.lower() for part in parts]
    # DuckDB allows database.table for a table in the default schema.
    return wanted == path[-len(wanted) :] or (path[1:2] == ["main"] and wanted == path[::2])


def _path(table: Table) -> list[str]:
    relation = table.relation
    return [relation.database, relation.schema, relation.identifier] if relation else []


def visible_cte(name: exp.Identifier, place: exp.Expr, dialect: str) -> exp.CTE | None:
    """The CTE that the name would mean at this place.

    Where engines differ it gives None, which is safe: a table's name is rewritten or refused,
    but a CTE's name reaches the engine as it is.
    """
    key = name_key(name, dialect)
    path: list[exp.Expr] = [place]
    while (parent := path[-1].parent) is not None:
        child = path[-1]
        if isinstance(parent, exp.With) and isinstance(child, exp.CTE):
            recursive = parent.args.get("recursive") or traits(dialect).recursive_is_implied
            sees_itself = bool(recursive) and _in_recursive_part(path)
            ctes = parent.expressions[: (child.index or 0) + sees_itself]
        else:
            with_ = parent.args.get("with_")
            ctes = with_.expressions if with_ and with_ is not child else []
        for cte in ctes:
            own = cte.args["alias"].this
            if isinstance(own, exp.Identifier) and name_key(own, dialect) == key:
                return None if cte.args.get("scalar") else cte
        path.append(parent)
    return None


def _in_recursive_part(path: list[exp.Expr]) -> bool:
    """Whether the path, which ends at a CTE, passes through the right side of its UNION."""
    body = path[-1].this.unnest()
    return isinstance(body, exp.Union) and any(node is body.expression for node in path)


def read_relation(text: str, default: Relation, dialect: str) -> Relation | None:
    """None for anything but a name, such as a subquery. `default` gives any missing parts."""
    if text == default.sql:
        return default
    try:
        parsed = parse(f"select * from {text}", dialect)
    except Refused:
        return None
    table = parsed.tree.find(exp.Table)
    names = (exp.Select, exp.Star, exp.From, exp.Table, exp.Identifier)
    if table is None or not all(isinstance(node, names) for node in parsed.tree.walk()):
        return None
    if len(list(parsed.tree.find_all(exp.Table))) > 1 or "'" in text:  # DuckDB reads 'a.csv'
        return None
    last = parsed.tokens[-1].end + 1
    sql = parsed.text[parsed.tokens[3].start : last]
    return Relation(table.catalog or default.database, table.db or default.schema, table.name, sql)


def unknown_tables(sql: str, catalog: Catalog) -> list[list[str]]:
    """The parts of each name that is no CTE and no table of the project."""
    try:
        parsed = parse(sql, catalog.dialect)
    except Refused:
        return []
    names, unknown = TableNames(catalog), []
    for table in parsed.tree.find_all(exp.Table):
        name = table.this
        if not isinstance(name, exp.Identifier) or name.meta.get("start") in parsed.calls:
            continue
        if table.db or not visible_cte(name, table, catalog.dialect):
            parts = [part.name for part in table.parts]
            try:
                names.by_name(parts)
            except Refused:
                unknown.append(parts)
    return unknown
