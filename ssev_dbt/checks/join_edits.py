"""Edits to the joins and filters of a block, for the corrections that add or remove rows."""

from collections.abc import Iterable

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.probes import ProbeBuilder
from ssev_dbt.sql.blocks import Block, conjuncts


def join_of(block: Block, alias: str) -> exp.Join | None:
    """The join that brings a source in. None for the one after FROM."""
    parent = block.nodes[alias].parent
    return parent if isinstance(parent, exp.Join) else None


def is_inner(join: exp.Join) -> bool:
    return not join.side and join.kind in ("", "INNER") and not join.method


def equal_columns(block: Block, join: exp.Join) -> list[tuple[exp.Column, exp.Column]]:
    """The columns that ON makes equal: that of an earlier source, then that of the joined one."""
    pairs = []
    for test in conjuncts(join.args.get("on")):
        if isinstance(test, exp.EQ):
            for earlier, joined in ((test.left, test.right), (test.right, test.left)):
                if isinstance(earlier, exp.Column) and isinstance(joined, exp.Column):
                    is_earlier = earlier.table in block.sources and earlier.table != joined.table
                    if is_earlier and joined.table == join.alias_or_name:
                        pairs.append((earlier, joined))
    return pairs


def is_total(block: Block, column: exp.Expr) -> bool:
    """Whether a column is a sum or a count that a joined source gives for each of its groups."""
    source = block.sources.get(column.table) if isinstance(column, exp.Column) else None
    if not isinstance(source, Block) or not source.groups:
        return False
    return isinstance(source.outputs.get(column.name), exp.Sum | exp.Count)


def remove_filters(builder: ProbeBuilder, block: Block, removed: Iterable[exp.Expr]) -> None:
    gone = set(map(id, removed))
    kept = [builder.copy_of(each) for each in block.filters if id(each) not in gone]
    builder.select_of(block).set("where", exp.Where(this=exp.and_(*kept)) if kept else None)


def filter_source(builder: ProbeBuilder, block: Block, alias: str, sql: str) -> None:
    """Read only some rows of a table, and lose no row of another that an outer join keeps."""
    condition = exp.condition(sql, dialect=block.query.dialect)
    for column in list(find_all_in_scope(condition, exp.Column)):
        column.set("this", exp.to_identifier(column.name.lower()))
        column.set("table", exp.to_identifier(alias))
    join = join_of(block, alias)
    is_plain = not any(each.side in ("RIGHT", "FULL") or each.method for each in block.joins)
    if is_plain and not (join and join.kind in ("SEMI", "ANTI")):
        if join and join.side:
            builder.copy_of(join).assert_is(exp.Join).on(condition, copy=False)
        else:
            builder.select_of(block).where(condition, copy=False)
        return
    item = builder.copy_of(block.nodes[alias])
    columns = {c.name for c in block.select.find_all(exp.Column) if c.table == alias}
    rows = exp.select(*(exp.column(name, alias) for name in sorted(columns)))
    item.replace(rows.from_(item.copy()).where(condition).subquery(alias))


def keep_unmatched(builder: ProbeBuilder, block: Block, join: exp.Join, key: exp.Column) -> None:
    """Make a LEFT JOIN that stays one. `key` is a join column of the side that may be missing.

    Filters on that side move to ON, and the joins that hang on it become LEFT JOINs too.
    """
    padded = {key.table: join}
    for later in block.joins[[each is join for each in block.joins].index(True) + 1 :]:
        if any(earlier.table in padded for earlier, _ in equal_columns(block, later)):
            padded[later.alias_or_name] = later
    copies = {alias: builder.copy_of(each).assert_is(exp.Join) for alias, each in padded.items()}
    for copy in copies.values():
        copy.set("side", "LEFT")
        copy.set("kind", None)
    if join.alias_or_name != key.table:  # the side to keep comes second, so the two change places
        first = builder.select_of(block).args["from_"]
        kept, optional = copies[key.table].this, first.this
        first.set("this", kept)
        copies[key.table].set("this", optional)
    moved = [each for each in block.filters if block.aliases(each) & padded.keys()]
    remove_filters(builder, block, moved)
    for condition in moved:
        last = [alias for alias in padded if alias in block.aliases(condition)][-1]
        copies[last].on(condition.copy(), copy=False)


def count_matches(builder: ProbeBuilder, block: Block, key: exp.Column) -> None:
    """After a LEFT JOIN, `count(*)` would count a row with no match as one."""
    for call in block.aggregates:
        if isinstance(call, exp.Count) and not call.find(exp.Column):
            builder.copy_of(call).set("this", key.copy())
