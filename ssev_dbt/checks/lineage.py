"""Follows a table's columns and rows through the CTEs, subqueries and unions of a query."""

from collections.abc import Iterator, Sequence

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.core.catalog import Table
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block, is_unique
from ssev_dbt.sql.resolve import selects_of

Source = Table | Block | exp.Expr


def branches(source: Source, blocks: Sequence[Block]) -> list[Block]:
    """The SELECTs that give a source its rows: itself, or each side of a UNION."""
    if isinstance(source, Block):
        return [source]
    if not isinstance(source, exp.Union) or source.args.get("by_name"):
        return []
    clause = source.find_ancestor(exp.With)
    if clause and clause.args.get("recursive"):
        return []
    by_select = {id(block.select): block for block in blocks}
    return [by_select[id(select)] for select in selects_of(source) if id(select) in by_select]


def outputs_of(source: Source, branch: Block) -> dict[str, exp.Expr]:
    """What a branch gives for each column of its source. A UNION matches them by position."""
    if not isinstance(source, exp.Union):
        return branch.outputs
    values = (item.unalias() for item in branch.select.selects)
    return dict(zip(source.named_selects, values, strict=False))


def passes_rows_on(block: Block) -> bool:
    return block.groups is None and not block.select.args.get("distinct") and not block.outer


def is_own_key(block: Block, alias: str, column: str) -> bool:
    """Whether a column identifies its source's rows: by a test, or else by its name."""
    if is_unique(block.sources[alias], frozenset([column])):
        return True
    return " ".join(words(column)) in ("id", f"{entity(block.source_name(alias))} id")


def readers(block: Block, blocks: Sequence[Block]) -> list[Block]:
    """The blocks that select from this one."""
    return [
        other
        for other in blocks
        if any(block in branches(source, blocks) for source in other.sources.values())
    ]


def downstream(block: Block, blocks: Sequence[Block]) -> list[Block]:
    """A block, and all those that its rows reach."""
    reached = [block]
    for each in reached:
        reached += [reader for reader in readers(each, blocks) if reader not in reached]
    return reached


def table_reads(blocks: Sequence[Block]) -> Iterator[tuple[Block, str, Table]]:
    """Each place that reads a table, with its alias there."""
    for block in blocks:
        for alias, source in block.sources.items():
            if isinstance(source, Table):
                yield block, alias, source


def only_table(source: Source) -> Table | None:
    """The table that a source is, or whose rows alone it passes on."""
    while isinstance(source, Block) and passes_rows_on(source) and len(source.sources) == 1:
        (source,) = source.sources.values()
    return source if isinstance(source, Table) else None


def used_columns(block: Block, alias: str, blocks: Sequence[Block]) -> set[str]:
    """The columns of one source that the query tests, computes with or returns.

    One that a CTE only passes on, as `select *` does, counts if a reader of the CTE uses it.
    """
    used: set[str] = set()
    waiting = [(block, alias, c.name, c.name) for c in _columns(block, alias)]
    seen = set()
    while waiting:
        place = waiting.pop()
        inner, source, name, original = place
        if place in seen or original in used:
            continue
        seen.add(place)
        for column in _columns(inner, source):
            if column.name != name:
                continue
            item = column.parent if isinstance(column.parent, exp.Alias) else column
            is_output = item.parent is inner.select and item.arg_key == "expressions"
            later = [
                (reader, its_alias, item.alias_or_name, original)
                for reader in blocks
                for its_alias, its_source in reader.sources.items()
                if its_source is inner
            ]
            if is_output and later:
                waiting += later
            else:
                used.add(original)
    return used


def _columns(block: Block, alias: str) -> list[exp.Column]:
    """Those in correlated subqueries too, but not those in the block's own CTEs."""
    parts = (part for part in block.select.iter_expressions() if part.arg_key != "with_")
    return [c for part in parts for c in part.find_all(exp.Column) if c.table == alias]


def tests_for_null(blocks: Sequence[Block], origin: object) -> bool:
    """Whether any filter says what is to become of the NULLs in a table's column."""
    return any(
        block.origin(test.this) == origin
        for block in blocks
        for condition in block.conditions
        for test in find_all_in_scope(condition, exp.Is)
    )
