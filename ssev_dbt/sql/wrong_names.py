"""Finds the columns that a query names wrongly, and what it may have meant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.wording import normalized_name, words
from ssev_dbt.sql.blocks import conjuncts
from ssev_dbt.sql.dialects import name_key, quote, quote_short, stored_name
from ssev_dbt.sql.edits import Span
from ssev_dbt.sql.mentions import find_mentions
from ssev_dbt.sql.names import TableNames
from ssev_dbt.sql.parsing import Parsed, convert_sqlglot_errors

_MAX_WRONG_NAMES = 100  # each is looked for in the error, and few are shown
Fault = Literal["spelling", "elsewhere", "ambiguous", "unknown"]


@dataclass(frozen=True)
class Source:
    """An item of FROM or JOIN."""

    alias: str  # as the text would write it before a column
    name: str  # of the table or the CTE
    table: Table | None
    columns: dict[str, str] | None  # lower case to the stored spelling; None where unknown

    def is_called(self, qualifier: str) -> bool:
        return self.alias.strip('"`[]').lower() == qualifier.lower()

    def has(self, column: str) -> bool:
        return column.lower() in (self.columns or ())


class _VisibleSources:
    def __init__(self, parsed: Parsed, names: TableNames) -> None:
        self._parsed = parsed
        self._tables = {id(m.node): m.table for m in find_mentions(parsed, names)}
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


@dataclass(frozen=True)
class WrongName:
    fault: Fault
    column: exp.Column
    searched: list[Source]  # where the query looks for it
    holders: list[Source]  # the sources in scope that have it
    may_be_text: bool  # it stands alone in double quotes, so a string may be meant
    fix: str = ""  # the text to put there, if nothing else can be meant

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def qualifier(self) -> str:
        return self.column.table


def span_of(column: exp.Column) -> Span:
    return column.parts[0].meta["start"], column.this.meta["end"] + 1


def wrong_names(parsed: Parsed, catalog: Catalog) -> list[WrongName]:
    """Raises Refused where the tables themselves are wrong."""
    with convert_sqlglot_errors(parsed.dialect):
        visible = _VisibleSources(parsed, TableNames(catalog))
        faults = (
            found
            for scope in traverse_scope(parsed.tree)
            if isinstance(scope.expression, exp.Select)
            for column in scope.find_all(exp.Column)
            if not column.is_star and not column.db and "start" in column.parts[0].meta
            for found in _ColumnMention(column, scope, visible, parsed, catalog).faults()
        )
        return list(islice(faults, _MAX_WRONG_NAMES))


def nearest_columns(name: str, sources: list[Source]) -> list[tuple[Source, str]]:
    """The columns that a name may be a typo for, or a short form of."""
    found = []
    for source in sources:
        columns = source.columns or {}
        parts = set(words(name))
        longer = [
            c
            for c, stored in columns.items()
            if parts <= set(words(stored))
            or set(words(stored)) <= parts
            or normalized_name(c).endswith(normalized_name(name))
            or normalized_name(name).endswith(normalized_name(c))
        ]
        close = get_close_matches(name.lower(), columns, cutoff=0.75)
        found += [(source, columns[key]) for key in dict.fromkeys([*close, *longer])]
    return found


def _spelling_key(name: str) -> str:
    """Symbols stay, since "margin %" is not margin."""
    return re.sub(r"[\s_]", "", name).lower()


class _ColumnMention:
    """One place where the text names a column."""

    def __init__(
        self,
        column: exp.Column,
        scope: Scope,
        visible: _VisibleSources,
        parsed: Parsed,
        catalog: Catalog,
    ) -> None:
        self.column, self.name = column, column.name
        self.select = scope.expression
        self.own, self.outer = visible.own(scope), visible.outer(scope)
        self.outputs, self.aliases = visible.result_names(self.select)
        self.parsed, self.catalog = parsed, catalog
        self.holders = [source for source in self.own if source.has(self.name)]
        self.may_be_text = not column.table and parsed.written(column.this).startswith('"')

    def faults(self) -> Iterator[WrongName]:
        sources, qualifier = [*self.own, *self.outer], self.column.table
        named = next((source for source in sources if source.is_called(qualifier)), None)
        searched = [named] if qualifier and named else self.own
        if any(source.columns is None for source in (searched if named else sources)):
            return
        if qualifier and not named and any(source.has(qualifier) for source in sources):
            return  # a field of a struct
        holders = [source for source in searched if source.has(self.name)]
        if qualifier and not (named and holders) and self.holders:
            yield self._fault("elsewhere", searched if named else [])
        elif len(holders) > 1:
            if not self._is_output() and not self._is_using_column():
                yield self._fault("ambiguous", searched, self._qualified_if_equal())
        elif holders:
            if respelled := self._respelled((holders[0].columns or {})[self.name.lower()]):
                is_certain = not self._may_be_a_value() and not self._differs_only_in_case(
                    holders[0]
                )
                yield self._fault("spelling", searched, respelled if is_certain else "")
        elif qualifier or not (self._is_output() or self._is_known_elsewhere(sources)):
            if (named or not qualifier) and (stored := self._only_spelling(searched)):
                yield self._fault("spelling", searched, self._respelled(stored))
            else:
                yield self._fault("unknown", searched)

    def _fault(self, fault: Fault, searched: list[Source], fix: str = "") -> WrongName:
        return WrongName(fault, self.column, searched, self.holders, self.may_be_text, fix)

    def _only_spelling(self, searched: list[Source]) -> str | None:
        """The column that differs only in case, spaces and underscores, if only one does."""
        wanted = _spelling_key(self.name)

        def alike(sources: list[Source]) -> list[str]:
            stored = (name for source in sources for name in (source.columns or {}).values())
            return [name for name in stored if _spelling_key(name) == wanted]

        same = alike(searched)
        if len(same) != 1 or self._may_be_a_value():
            return None
        outputs = (item.alias for item in self.select.expressions if item.alias)
        is_output = any(_spelling_key(name) == wanted for name in outputs)
        in_select = self.column.find_ancestor(exp.Alias, exp.Select) is not self.select
        if not self.column.table and (alike(self.outer) or (is_output and not in_select)):
            return None
        # A table that the query forgot to join may have the name just as it is written.
        return None if any(table.column(self.name) for table in self.catalog.tables) else same[0]

    def _differs_only_in_case(self, source: Source) -> bool:
        """Some engines let two columns differ in case alone."""
        columns = source.table.columns if source.table else ()
        return sum(column.name.lower() == self.name.lower() for column in columns) > 1

    def _may_be_a_value(self) -> bool:
        """In `kind = "Amount"`, the word may be meant and not the column."""
        parent, place = self.column.parent, self.column.arg_key
        takes_values = (exp.Predicate, exp.If, exp.Case, exp.Coalesce, exp.Nullif)
        return self.may_be_text and isinstance(parent, takes_values) and place != "this"

    def _is_output(self) -> bool:
        """Whether the name may mean a column of the block's own result."""
        name = self.name.lower()
        if self.column.find_ancestor(exp.Order, exp.Select) is self.select.args.get("order"):
            return name in self.outputs
        return not self.holders and name in self.aliases

    def _is_known_elsewhere(self, sources: list[Source]) -> bool:
        return any(source.has(self.name) or source.is_called(self.name) for source in sources)

    def _is_using_column(self) -> bool:
        joins = self.select.args.get("joins") or ()
        using = [key.name.lower() for join in joins for key in join.args.get("using") or ()]
        return self.name.lower() in using or any(join.method == "NATURAL" for join in joins)

    def _respelled(self, stored: str) -> str:
        dialect, name = self.parsed.dialect, self.column.this
        right = quote(stored, dialect)
        same = name_key(name, dialect) == name_key(exp.to_identifier(stored, True), dialect)
        if same and (name.quoted or right.lower() == stored.lower() or self.column.table):
            return ""
        qualifier = self.column.args.get("table")
        return f"{self.parsed.written(qualifier)}.{right}" if qualifier else right

    def _qualified_if_equal(self) -> str:
        """Any of the columns will do, where inner joins make all of them equal."""
        pairs = list(self._equal_pairs())
        # The alias that the block already uses for it, or a GROUP BY would not match.
        group = self.select.args.get("group")
        used = [c.table for c in group.find_all(exp.Column) if c.name == self.name] if group else []
        first = next((s for s in self.holders if any(map(s.is_called, used))), self.holders[0])
        equal = {first.alias}
        for _ in pairs:
            equal = equal.union(*(pair for pair in pairs if pair & equal))
        all_equal = len(equal) == len(self.holders)
        return f"{first.alias}.{self.parsed.written(self.column.this)}" if all_equal else ""

    def _equal_pairs(self) -> Iterator[set[str]]:
        """Pairs of aliases whose columns of this name are equal in every row."""
        where, joins = self.select.args.get("where"), self.select.args.get("joins") or ()
        inner = [join.args.get("on") for join in joins if not join.side and join.kind != "ANTI"]
        for clause in (where and where.this, *inner):
            for test in conjuncts(clause):
                sides = list(test.iter_expressions()) if isinstance(test, exp.EQ) else []
                columns = [side for side in sides if isinstance(side, exp.Column)]
                tables = [c.table for c in columns if c.name.lower() == self.name.lower()]
                yield {
                    holder.alias for holder in self.holders if any(map(holder.is_called, tables))
                }
