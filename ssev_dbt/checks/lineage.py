"""Follows rows and values through the CTEs, subqueries and unions of a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.core.catalog import Catalog, Column, Table
from ssev_dbt.core.wording import entity, words
from ssev_dbt.sql.blocks import Block, is_unique
from ssev_dbt.sql.resolve import selects_of

Source = Table | Block | exp.Expr
# Parts that decide which value is taken, and don't reach the result themselves.
_DECIDING = ("partition_by", "order", "spec")


@dataclass(frozen=True)
class Step:
    block: Block
    value: exp.Expr
    column: exp.Column  # in the value, and the way down

    @property
    def operations(self) -> Iterator[exp.Expr]:
        """The column and each expression round it, up to the whole value."""
        node: exp.Expr = self.column
        yield node
        while node is not self.value and node.parent:
            node = node.parent
            yield node


@dataclass(frozen=True)
class Trace:
    """One way from a value to a table's column. The outermost step is first."""

    steps: tuple[Step, ...]
    table: Table
    column: Column

    @property
    def label(self) -> str:
        return f"{self.table.name}.{self.column.name}".lower()

    @property
    def operations(self) -> list[exp.Expr]:
        return [node for step in reversed(self.steps) for node in step.operations]

    def beside(self, column: Column) -> exp.Column:
        """Another column of the same row, as the innermost block names it."""
        return exp.column(column.name.lower(), self.steps[-1].column.table)


@dataclass(frozen=True)
class Definition:
    """The expression behind a column that blocks only pass on."""

    steps: tuple[Step, ...]  # those that pass it on
    block: Block
    value: exp.Expr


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


def parent_of(catalog: Catalog, child: Table, column: str) -> tuple[Table, str] | None:
    """The one table that a column refers to, and its key."""
    for key in child.foreign_keys:
        if key.columns == (column,) and (table := catalog.by_id.get(key.to_table)):
            return (table, key.to_columns[0]) if table in catalog.tables else None
    name = " ".join(words(column))
    named = [table for table in catalog.tables if f"{entity(table.name)} id" == name]
    if len(named) != 1 or named[0].id == child.id:
        return None
    own_key = named[0].column(column) or named[0].column("id")
    return (named[0], own_key.name) if own_key else None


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


def traces(context: CheckContext, block: Block, value: exp.Expr) -> Iterator[Trace]:
    """The table columns whose values reach an expression. Each way is followed once."""
    seen: set[int] = set()

    def follow(above: tuple[Step, ...], block: Block, value: exp.Expr) -> Iterator[Trace]:
        if id(value) in seen:
            return
        seen.add(id(value))
        for column in value_columns(value):
            steps = (*above, Step(block, value, column))
            source = block.sources.get(column.table)
            if isinstance(source, Table) and (stored := source.column(column.name)):
                yield Trace(steps, source, stored)
            for inner, output in _beneath(context, block, column):
                yield from follow(steps, inner, output)

    return follow((), block, value)


def definitions(context: CheckContext, block: Block, value: exp.Expr) -> list[Definition]:
    """One for each branch of a union. Rounding a value counts as passing it on."""
    found, seen, waiting = [], set(), [Definition((), block, value)]
    while waiting:
        each = waiting.pop()
        value = each.value.unnest()
        while isinstance(value, exp.Round | exp.Alias):
            value = value.this.unnest()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, exp.Column) and (inner := _beneath(context, each.block, value)):
            steps = (*each.steps, Step(each.block, each.value, value))
            waiting += [Definition(steps, *output) for output in reversed(inner)]
        else:
            found.append(Definition(each.steps, each.block, value))
    return found


def inside_subquery(context: CheckContext, block: Block, value: exp.Expr) -> tuple[Block, exp.Expr]:
    """What a subquery that is used as a value selects. Any other value stays as it is."""
    select = value.unnest()
    inner = next((each for each in context.blocks if each.select is select), None)
    return (inner, inner.select.selects[0].unalias()) if inner else (block, value)


def value_columns(value: exp.Expr) -> Iterator[exp.Column]:
    """The columns whose values reach the result, unlike those that only decide a CASE."""
    if isinstance(value, exp.Column):
        yield value
    elif not isinstance(value, exp.Query | exp.Predicate | exp.Where):
        for part in value.iter_expressions():
            is_test = isinstance(value, exp.If | exp.Case) and part.arg_key == "this"
            if not is_test and part.arg_key not in _DECIDING:
                yield from value_columns(part)


def final_blocks(context: CheckContext) -> list[Block]:
    """The block that gives the result, or each branch of a union that does."""
    roots = list(selects_of(context.blocks[-1].select.root())) if context.blocks else []
    return [block for block in context.blocks if any(block.select is root for root in roots)]


def _beneath(
    context: CheckContext, block: Block, column: exp.Column
) -> list[tuple[Block, exp.Expr]]:
    source = block.sources.get(column.table)
    sides = branches(source, context.blocks) if source is not None else []
    outputs = ((inner, outputs_of(source, inner)) for inner in sides if source is not None)
    return [(inner, values[column.name]) for inner, values in outputs if column.name in values]
