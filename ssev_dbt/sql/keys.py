"""Follows dbt's tested keys through a query, to prove that rows are unique with no data."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.blocks import Block, blocks_of, conjuncts, has_aggregate, outermost
from ssev_dbt.sql.query import Query

_VARYING = (exp.AggFunc, exp.Window, exp.Query, exp.Rand, exp.Uuid, exp.Explode, exp.Unnest)


class Pinned:
    """What else is fixed among a block's joined rows, once some values or source rows are.

    With `matched`, the rows that an outer join pads with NULL are left out of account, as they
    are by an aggregate of the padded side. Without `trust_keys`, no table's key proves anything.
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
        while size != (size := len(self.values) + len(self.rows)):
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
    # Measures go first, then from the right, so that the leading identifier is what remains.
    measures = [name for name in names if block and has_aggregate(block.outputs[name])]
    key = _without(block or tree, key, list(dict.fromkeys([*measures, *reversed(names)])))
    return tuple(place for place, name in enumerate(names) if name in key)


def _without(source: Block | exp.Expr, key: frozenset[str], spare: list[str]) -> frozenset[str]:
    """Drop from a key what it can do without, in the order given, by halves."""
    if is_unique(source, key.difference(spare)):
        return key.difference(spare)
    half = len(spare) // 2
    return _without(source, _without(source, key, spare[:half]), spare[half:]) if half else key


def _block_is_unique(block: Block, columns: frozenset[str], trust_keys: bool) -> bool:
    select = block.select
    limit = select.args.get("limit")
    if isinstance(limit, exp.Limit) and limit.expression.name == "1":
        return not limit.args.get("limit_options")
    values = [block.outputs[name] for name in columns if name in block.outputs]
    pinned = Pinned(block, values, trust_keys=trust_keys)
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
