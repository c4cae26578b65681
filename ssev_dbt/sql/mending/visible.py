"""The sources and columns that each part of a query can name, read from the text as written."""

from dataclasses import dataclass

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.dialects import quote_short, stored_name
from ssev_dbt.sql.text.mentions import find_mentions
from ssev_dbt.sql.text.names import Names
from ssev_dbt.sql.text.parsing import Parsed


@dataclass(frozen=True)
class Source:
    alias: str  # as the text would write it before a column
    name: str  # of the table or the CTE
    table: Table | None
    columns: dict[str, str] | None  # lower case to the stored spelling; None where unknown

    def is_called(self, qualifier: str) -> bool:
        return self.alias.strip('"`[]').lower() == qualifier.lower()

    def has(self, column: str) -> bool:
        return column.lower() in (self.columns or ())


class Visible:
    def __init__(self, parsed: Parsed, names: Names) -> None:
        self._parsed = parsed
        self._tables = {id(each.node): each.table for each in find_mentions(parsed, names)}
        self._sources: dict[int, list[Source]] = {}
        self._names: dict[int, tuple[set[str], set[str]]] = {}

    def result_names(self, select: exp.Expr) -> tuple[set[str], set[str]]:
        """The names of a block's result, and those of them that are aliases, in lower case."""
        if id(select) not in self._names:
            self._names[id(select)] = (
                {item.alias_or_name.lower() for item in select.expressions},
                {item.alias.lower() for item in select.expressions},
            )
        return self._names[id(select)]

    def own(self, scope: Scope) -> list[Source]:
        if id(scope) not in self._sources:
            self._sources[id(scope)] = []  # a recursive CTE reads itself
            self._sources[id(scope)] = [
                self._source(alias, node, scope.sources.get(alias))
                for alias, node in scope.references
            ]
        return self._sources[id(scope)]

    def outer(self, scope: Scope) -> list[Source]:
        """What a correlated subquery can name beside its own sources."""
        if not (scope.can_be_correlated and scope.parent):
            return []
        return [*self.own(scope.parent), *self.outer(scope.parent)]

    def _source(self, alias: str, node: exp.Expr, source: exp.Table | Scope | None) -> Source:
        table = self._tables.get(id(node))
        item = node if isinstance(node, exp.Table) or node.alias else node.parent or node
        given = item.args.get("alias")
        if given and given.this and "start" in given.this.meta:
            alias = self._parsed.written(given.this)
        elif table and node.this.meta.get("start") in self._parsed.calls:
            alias = quote_short(table.name, self._parsed.dialect)
        elif isinstance(node, exp.Table) and node.name:
            alias = node.this.sql(self._parsed.dialect)
        columns = None
        if table:
            columns = {column.name.lower(): column.name for column in table.columns} or None
        elif isinstance(source, Scope):
            columns = self._outputs(source)
        if item.args.get("pivots") or item.args.get("joins") or item.alias_column_names:
            columns = None
        name = table.name if table else node.name if isinstance(node, exp.Table) else alias
        return Source(alias, name, table, columns)

    def _outputs(self, scope: Scope) -> dict[str, str] | None:
        if not isinstance(scope.expression, exp.Select) or scope.outer_columns:
            return None
        columns: dict[str, str] = {}
        for item in scope.expression.selects:
            name = item.args.get("alias") or item.this
            if item.is_star:
                if any(any(star.args.values()) for star in item.find_all(exp.Star)):  # EXCLUDE
                    return None
                for source in self.own(scope):
                    if isinstance(item, exp.Star) or source.is_called(item.text("table")):
                        if source.columns is None:
                            return None
                        columns |= source.columns
            elif isinstance(name, exp.Identifier):
                stored = stored_name(name.name, self._parsed.dialect, name.quoted)
                columns[name.name.lower()] = stored
            else:
                return None  # the engine makes a name up
        return columns
