"""The columns that a query names wrongly, each with its fix where only one is possible."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.sql.describing.words import entity, squashed, words
from ssev_dbt.sql.dialects import literal, name_key, quote
from ssev_dbt.sql.mending.visible import Source, Visible
from ssev_dbt.sql.text.mentions import Span
from ssev_dbt.sql.text.names import Names
from ssev_dbt.sql.text.parsing import Parsed, readable
from ssev_dbt.sql.tree.blocks import conjuncts

Fault = Literal["spelling", "elsewhere", "ambiguous", "unknown"]


@dataclass(frozen=True)
class Misname:
    fault: Fault
    column: exp.Column
    own: list[Source]  # the sources of its block
    searched: list[Source]  # where the query looks for it
    holders: list[Source]  # the sources in scope that have it
    fix: str = ""  # the text to put there, if it is sure

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def qualifier(self) -> str:
        return self.column.table


def span_of(column: exp.Column) -> Span:
    return column.parts[0].meta["start"], column.this.meta["end"] + 1


def misnames(parsed: Parsed, catalog: Catalog) -> list[Misname]:
    """Raises Refused where the tables themselves are wrong."""
    with readable(parsed.dialect):
        visible = Visible(parsed, Names(catalog))
        return [
            found
            for scope in traverse_scope(parsed.tree)
            if isinstance(scope.expression, exp.Select)
            for column in scope.find_all(exp.Column)
            if not column.is_star and not column.db and "start" in column.parts[0].meta
            for found in _Mention(column, scope, visible, parsed, catalog).faults()
        ]


def nearest_columns(name: str, sources: list[Source]) -> list[tuple[Source, str]]:
    """The columns that a name may be a slip for, or a short form of."""
    found = []
    for source in sources:
        columns = source.columns or {}
        parts = set(words(name))
        longer = [c for c in columns if parts <= set(words(c)) or set(words(c)) <= parts]
        close = get_close_matches(name.lower(), columns, cutoff=0.75)
        found += [(source, columns[each]) for each in dict.fromkeys([*close, *longer])]
    return found


def _prefixed(name: str, source: Source) -> Iterator[str]:
    """The columns that differ from a name only by their table's: `id` and `customer_id`."""
    prefix, wanted = squashed(entity(source.name)), squashed(name)
    for column in (source.columns or {}).values() if source.table else ():
        if wanted == prefix + squashed(column) or prefix + wanted == squashed(column):
            yield column


class _Mention:
    """One place where the text names a column."""

    def __init__(
        self, column: exp.Column, scope: Scope, visible: Visible, parsed: Parsed, catalog: Catalog
    ) -> None:
        self.column, self.name = column, column.name
        self.select = scope.expression
        self.own, self.outer = visible.own(scope), visible.outer(scope)
        self.parsed, self.catalog = parsed, catalog
        self.holders = [source for source in self.own if source.has(self.name)]

    def faults(self) -> Iterator[Misname]:
        sources, qualifier = [*self.own, *self.outer], self.column.table
        named = next((source for source in sources if source.is_called(qualifier)), None)
        searched = [named] if qualifier and named else self.own
        if any(source.columns is None for source in (searched if named else sources)):
            return
        if qualifier and not named and any(source.has(qualifier) for source in sources):
            return  # a field of a struct
        holders = [source for source in searched if source.has(self.name)]
        if qualifier and not (named and holders) and self.holders:
            yield self._fault("elsewhere", searched if named else [], self._requalified(named))
        elif len(holders) > 1:
            if not self._is_output() and not self._is_merged():
                yield self._fault("ambiguous", searched, self._either())
        elif holders:
            if respelled := self._respelled((holders[0].columns or {})[self.name.lower()]):
                yield self._fault("spelling", searched, respelled)
        elif qualifier or not (self._is_output() or self._is_known_elsewhere(sources)):
            stored = [name for source in searched for name in (source.columns or {}).values()]
            same = [name for name in stored if squashed(name) == squashed(self.name)]
            same = same or [name for source in searched for name in _prefixed(self.name, source)]
            if len(same) == 1 and (named or not qualifier):
                yield self._fault("spelling", searched, self._respelled(same[0]))
            else:
                yield self._fault("unknown", searched, self._as_string())

    def _fault(self, fault: Fault, searched: list[Source], fix: str) -> Misname:
        return Misname(fault, self.column, self.own, searched, self.holders, fix)

    def _is_output(self) -> bool:
        """Whether the name may mean a column of the block's own result."""
        name, items = self.name.lower(), self.select.expressions
        if self.column.find_ancestor(exp.Order, exp.Select) is self.select.args.get("order"):
            return any(item.alias_or_name.lower() == name for item in items)
        return not self.holders and any(item.alias.lower() == name for item in items)

    def _is_known_elsewhere(self, sources: list[Source]) -> bool:
        return any(source.has(self.name) or source.is_called(self.name) for source in sources)

    def _is_merged(self) -> bool:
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

    def _requalified(self, named: Source | None) -> str:
        if len(self.holders) != 1 or any(source.columns is None for source in self.own):
            return ""
        holder, qualifier = self.holders[0], self.column.table.lower()
        if named and nearest_columns(self.name, [named]):
            return ""  # `c.name` may as well be a slip for c.full_name
        test = self.column.parent
        sides = test.iter_expressions() if isinstance(test, exp.EQ) else ()
        if any(holder.is_called(side.text("table")) for side in sides):
            return ""  # it would join a table to itself
        if not named:
            # An alias of nothing may stand for a table that the query forgot to join.
            initials = "".join(word[0] for word in words(holder.name))
            abbreviates = holder.name.lower().startswith(qualifier) or initials.endswith(qualifier)
            if not abbreviates and sum(bool(t.column(self.name)) for t in self.catalog.tables) > 1:
                return ""
        return f"{holder.alias}.{self.parsed.written(self.column.this)}"

    def _either(self) -> str:
        """Any of the columns will do, where inner joins make all of them equal."""
        pairs = list(self._equated())
        # The alias that the block already uses for it, or a GROUP BY would not match.
        group = self.select.args.get("group")
        used = [c.table for c in group.find_all(exp.Column) if c.name == self.name] if group else []
        first = next((s for s in self.holders if any(map(s.is_called, used))), self.holders[0])
        equal = {first.alias}
        for _ in pairs:
            equal = equal.union(*(pair for pair in pairs if pair & equal))
        sure = len(equal) == len(self.holders)
        return f"{first.alias}.{self.parsed.written(self.column.this)}" if sure else ""

    def _equated(self) -> Iterator[set[str]]:
        """Pairs of aliases whose columns of this name are equal in every row."""
        where, joins = self.select.args.get("where"), self.select.args.get("joins") or ()
        inner = [join.args.get("on") for join in joins if not join.side and join.kind != "ANTI"]
        for clause in (where and where.this, *inner):
            for test in conjuncts(clause):
                sides = list(test.iter_expressions()) if isinstance(test, exp.EQ) else []
                columns = [side for side in sides if isinstance(side, exp.Column)]
                tables = [c.table for c in columns if c.name.lower() == self.name.lower()]
                yield {held.alias for held in self.holders if any(map(held.is_called, tables))}

    def _as_string(self) -> str:
        """A "quoted name" that is no column, and stands where a value would."""
        if self.column.table or not self.parsed.written(self.column.this).startswith('"'):
            return ""
        parent, place = self.column.parent, self.column.arg_key
        if isinstance(parent, exp.In | exp.EQ | exp.NEQ | exp.Like | exp.ILike):
            is_value = place != "this" and parent.this.find(exp.Column) is not None
        else:
            is_value = isinstance(parent, exp.If | exp.Case) and place != "this"
        spelled = squashed(self.name)
        names = (c.name for table in self.catalog.tables for c in table.columns)
        if not is_value or any(squashed(name) == spelled for name in set(names)):
            return ""
        known = [name for source in self.own for name in source.columns or ()]
        is_slip = get_close_matches(self.name.lower(), known, cutoff=0.85)
        return "" if is_slip else literal(self.name, self.parsed.dialect)
