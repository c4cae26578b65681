"""A query as its SELECT blocks: what each reads, how it groups, and what it is unique on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, find_all_in_scope, traverse_scope

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.sql.query import Query

_VARYING = (exp.AggFunc, exp.Window, exp.Query, exp.Rand, exp.Uuid, exp.Explode, exp.Unnest)


@dataclass(eq=False)
class Block:
    query: Query
    select: exp.Select
    # By alias. What is neither a table nor a SELECT (a union, an UNNEST) stays a bare node.
    sources: dict[str, Table | Block | exp.Expr] = field(default_factory=dict)
    nodes: dict[str, exp.Expr] = field(default_factory=dict)  # each alias's item of FROM or JOIN
    outer: Block | None = None  # the block whose columns a correlated subquery may use
    unique_on: dict[tuple[frozenset[str], bool], bool] = field(default_factory=dict)  # a cache

    @cached_property
    def outputs(self) -> dict[str, exp.Expr]:
        return {item.alias_or_name: item.unalias() for item in self.select.selects}

    @cached_property
    def joins(self) -> list[exp.Join]:
        """The joins that add rows or columns: a semi or an anti join only filters."""
        joins = find_all_in_scope(self.select, exp.Join)
        return [join for join in joins if not join.is_semi_or_anti_join]

    @cached_property
    def filters(self) -> list[exp.Expr]:
        where = self.select.args.get("where")
        return conjuncts(where and where.this)

    @cached_property
    def conditions(self) -> list[exp.Expr]:
        """The conditions of WHERE and ON, split at AND."""
        on = [part for join in self.joins for part in conjuncts(join.args.get("on"))]
        return [*self.filters, *on]

    @cached_property
    def aggregates(self) -> list[exp.Expr]:
        return [
            node for node in find_all_in_scope(self.select, exp.AggFunc) if aggregates_rows(node)
        ]

    @cached_property
    def groups(self) -> list[exp.Expr] | None:
        """What it groups by: nothing for one aggregated row, None where it doesn't aggregate."""
        group = self.select.args.get("group")
        if not group:
            return [] if self.aggregates else None
        if group.args.get("all") and not group.expressions:
            return [item for item in self.outputs.values() if not has_aggregate(item)]
        if self.has_subtotals:
            return list(group.find_all(exp.Column))
        return [self.selected(item) for item in group.expressions]

    @cached_property
    def has_subtotals(self) -> bool:
        group = self.select.args.get("group")
        return bool(group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets))

    def selected(self, item: exp.Expr) -> exp.Expr:
        """The expression that an item of GROUP BY or ORDER BY means by its position or alias."""
        if item.is_int and 0 < int(item.name) <= len(self.select.selects):
            return self.select.selects[int(item.name) - 1].unalias()
        if isinstance(item, exp.Column) and not item.table:
            return self.outputs.get(item.name, item)
        return item

    def aliases(self, expression: exp.Expr) -> set[str]:
        """Which of this block's sources an expression reads."""
        return {column.table for column in expression.find_all(exp.Column)} & self.sources.keys()

    def reaches_out(self, expression: exp.Expr) -> bool:
        """Whether an expression reads a column of an enclosing block."""
        columns = find_all_in_scope(expression, exp.Column)
        return bool(self.outer) and any(c.table and c.table not in self.sources for c in columns)

    def origin(self, expression: exp.Expr) -> tuple[Table, Column] | None:
        """The table's column that an expression passes on unchanged."""
        column = expression.unnest()
        if not isinstance(column, exp.Column):
            return None
        source = self.sources.get(column.table)
        if source is None:
            return self.outer.origin(column) if self.outer else None
        if isinstance(source, Block) and column.name in source.outputs:
            return source.origin(source.outputs[column.name])
        if isinstance(source, Table) and (found := source.column(column.name)):
            return source, found
        return None

    def source_name(self, alias: str) -> str:
        """What a reader would call a source: its table or CTE, or else its alias."""
        source, node = self.sources[alias], self.nodes[alias]
        if isinstance(source, Table):
            return source.name
        if isinstance(source, Block) and source.groups is None and len(source.sources) == 1:
            return source.source_name(next(iter(source.sources)))
        return (node.name if isinstance(node, exp.Table) else alias).lower()

    def label(self, expression: exp.Expr, tables: bool = True) -> str:
        """An expression as a message names it, with tables in place of aliases."""

        def with_table_name(node: exp.Expr) -> exp.Expr:
            if not isinstance(node, exp.Column):
                return node
            if origin := self.origin(node):
                table = f"{origin[0].name}." if tables else ""
                return exp.var(f"{table}{origin[1].name}".lower())
            return exp.var(node.name.lower())

        return expression.transform(with_table_name).sql(
            self.query.dialect, normalize_functions="lower"
        )


def blocks_of(query: Query) -> list[Block]:
    """Inner blocks come first. There are none where the query's names can't be resolved."""
    return list(_shared_blocks(id(query), query))


@lru_cache(maxsize=8)
def _shared_blocks(identity: int, query: Query) -> list[Block]:
    """By identity, since an equal query has a tree of its own."""
    tree = query.resolved
    return blocks_in(tree, query) if tree else []


def blocks_in(tree: exp.Expr, query: Query) -> list[Block]:
    try:
        scopes = [s for s in traverse_scope(tree) if isinstance(s.expression, exp.Select)]
        selected = [scope.selected_sources for scope in scopes]
    except SqlglotError:
        return []
    blocks = {id(s): Block(query, s.expression.assert_is(exp.Select)) for s in scopes}
    for scope, sources in zip(scopes, selected, strict=True):
        block = blocks[id(scope)]
        if scope.can_be_correlated:
            block.outer = next((blocks[id(s)] for s in _parents(scope) if id(s) in blocks), None)
        for alias, (node, source) in sources.items():
            item = node if isinstance(node, exp.Table) else _from_item(node)
            block.nodes[alias] = item
            if item.args.get("pivots"):
                block.sources[alias] = item
            elif isinstance(source, Scope):
                block.sources[alias] = blocks.get(id(source), source.expression)
            else:
                block.sources[alias] = query.table_of(source) or item
    return list(blocks.values())


def outermost(blocks: list[Block]) -> Block | None:
    """The block that gives the result, unless a set operation does."""
    root = blocks[-1].select.root().unnest() if blocks else None
    return next((block for block in blocks if block.select is root), None)


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if not condition:
        return []
    condition = condition.unnest()
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]


def aggregates_rows(function: exp.Expr) -> bool:
    """Whether a call aggregates rows, unlike a window function or SQLite's max(a, b)."""
    if isinstance(function, exp.Max | exp.Min) and function.expressions:
        return False
    return window_of(function) is None


def window_of(call: exp.Expr) -> exp.Window | None:
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        call = call.parent
    return call.parent if isinstance(call.parent, exp.Window) and call.arg_key == "this" else None


def with_filter(call: exp.Expr) -> exp.Expr:
    """An aggregate together with its FILTER clause, if it has one."""
    return call.parent if isinstance(call.parent, exp.Filter) else call


def has_aggregate(expression: exp.Expr) -> bool:
    return any(aggregates_rows(node) for node in find_all_in_scope(expression, exp.AggFunc))


def _parents(scope: Scope) -> Iterator[Scope]:
    while scope.parent:
        scope = scope.parent
        yield scope


def _from_item(node: exp.Expr) -> exp.Expr:
    while isinstance(node.parent, exp.Subquery) and not node.alias:
        node = node.parent
    return node


class FixedValues:
    """The values that are equal in all of a block's joined rows, once some values or rows are.

    It follows equalities and dbt's tested keys, and so proves uniqueness without reading data.

    With `matched`, the rows that an outer join pads with NULL are ignored, as they are
    by an aggregate of the padded side. Without `trust_keys`, no table's key proves anything.
    """

    def __init__(
        self,
        block: Block,
        values: Iterable[exp.Expr] = (),
        rows: Iterable[str] = (),
        matched: bool = False,
        trust_keys: bool = True,
    ) -> None:
        self.block = block
        self.values = {value.unnest() for value in values}
        self.rows = set(rows)  # the aliases of the sources that are down to one row
        equalities = list(_equalities(block, matched))
        size = -1
        while size != len(self.values) + len(self.rows):  # until a pass adds nothing
            size = len(self.values) + len(self.rows)
            self.values.update([to for given, to in equalities if self.fixes(given)])
            for alias in self.loose:
                if is_unique(block.sources[alias], self.of(alias), trust_keys):
                    self.rows.add(alias)

    @property
    def loose(self) -> list[str]:
        """The aliases of the sources that may still give several rows."""
        return [alias for alias in self.block.sources if alias not in self.rows]

    def of(self, alias: str) -> frozenset[str]:
        """The fixed columns of one source."""
        columns = (value for value in self.values if isinstance(value, exp.Column))
        return frozenset(column.name for column in columns if column.table == alias)

    def fixes(self, value: exp.Expr) -> bool:
        if value in self.values:
            return True
        if isinstance(value, exp.Column):
            if not value.table:  # unresolved, or a string in SQLite's double quotes
                return False
            return value.table in self.rows or value.table not in self.block.sources
        if isinstance(value, _VARYING):
            return False
        return all(self.fixes(part) for part in value.iter_expressions())


def is_unique(
    source: Table | Block | exp.Expr, columns: frozenset[str], trust_keys: bool = True
) -> bool:
    """Whether no two rows can agree on these columns. With no columns: whether it is one row."""
    if isinstance(source, Table):
        names = {name.lower() for name in columns}
        return trust_keys and any(
            names.issuperset(map(str.lower, key)) for key in source.unique_keys
        )
    if isinstance(source, Block):
        if (columns, trust_keys) not in source.unique_on:
            source.unique_on[columns, trust_keys] = _block_is_unique(source, columns, trust_keys)
        return source.unique_on[columns, trust_keys]
    if isinstance(source, exp.SetOperation):
        return bool(source.args.get("distinct")) and columns.issuperset(source.named_selects)
    return False


def grain_positions(query: Query) -> tuple[int, ...]:
    """The places in the output of the fewest columns that are unique by construction."""
    blocks = blocks_of(query)
    if not blocks:
        return ()
    tree, block = blocks[0].select.root().unnest(), outermost(blocks)
    names = tree.named_selects if isinstance(tree, exp.Query) else []
    if "*" in names or len(set(names)) != len(names):
        return ()
    key = frozenset(names)
    if not is_unique(block or tree, key):
        return ()
    # Drop measures first, then from the right, so that the leading identifier is what remains.
    measures = [name for name in names if block and has_aggregate(block.outputs[name])]
    key = _smallest_key(block or tree, key, list(dict.fromkeys([*measures, *reversed(names)])))
    return tuple(place for place, name in enumerate(names) if name in key)


def _smallest_key(
    source: Block | exp.Expr, key: frozenset[str], droppable: list[str]
) -> frozenset[str]:
    """Drop needless columns from a key in the order given, trying half of them at a time."""
    if is_unique(source, key.difference(droppable)):
        return key.difference(droppable)
    half = len(droppable) // 2
    if not half:
        return key
    key = _smallest_key(source, key, droppable[:half])
    return _smallest_key(source, key, droppable[half:])


def _block_is_unique(block: Block, columns: frozenset[str], trust_keys: bool) -> bool:
    select = block.select
    limit = select.args.get("limit")
    if isinstance(limit, exp.Limit) and limit.expression.name == "1":
        return not limit.args.get("limit_options")
    values = [block.outputs[name] for name in columns if name in block.outputs]
    pinned = FixedValues(block, values, trust_keys=trust_keys)
    if distinct := select.args.get("distinct"):
        on = distinct.args.get("on")
        items = map(block.selected, on.expressions) if on else block.outputs.values()
        if all(pinned.fixes(item.unnest()) for item in items):
            return True
    if any(item.find(exp.Explode, exp.Unnest, exp.GenerateSeries) for item in select.selects):
        return False
    for value in pinned.values:
        numbered = isinstance(value, exp.Window) and isinstance(value.this, exp.RowNumber)
        if numbered and all(map(pinned.fixes, value.args.get("partition_by") or ())):
            return True
    if block.groups is None:
        return not pinned.loose
    return not block.has_subtotals and all(pinned.fixes(item.unnest()) for item in block.groups)


def _equalities(block: Block, matched: bool) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Pairs of values in which the first fixes the second."""
    qualify = block.select.args.get("qualify")
    for condition in [*block.filters, *conjuncts(qualify and qualify.this)]:
        yield from _both_ways(condition)
    for join in block.joins:
        for condition in conjuncts(join.args.get("on")):
            for given, to in _both_ways(condition):
                joined = join.alias_or_name
                if (
                    not join.side
                    or (join.side == "LEFT" and block.aliases(to) == {joined})
                    or (matched and block.aliases(given) and joined in block.aliases(condition))
                ):
                    yield given, to


def _both_ways(condition: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    if isinstance(condition, exp.EQ | exp.NullSafeEQ):
        left, right = condition.left.unnest(), condition.right.unnest()
        yield from ((left, right), (right, left))
