"""Follows a value down through CTEs, subqueries and unions, and carries another one back up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.checks.base import CheckContext
from ssev_dbt.checks.lineage import branches, outputs_of
from ssev_dbt.checks.probes import ProbeBuilder, over
from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.resolve import selects_of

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


def carry(builder: ProbeBuilder, steps: Sequence[Step], value: exp.Expr, name: str) -> exp.Expr:
    """Pass a value of the last step's block up to the first, and give it as that one names it.

    A block that groups passes on its largest value. Other branches of a union give NULL, until
    their own value is carried under the same name.
    """
    for above, step in zip(reversed(steps[:-1]), reversed(steps[1:]), strict=True):
        if step.block.groups is not None and not value.find(exp.AggFunc):
            value = exp.Max(this=value.copy())
        source, own = above.block.sources[above.column.table], builder.select_of(step.block)
        sides = selects_of(builder.copy_of(source)) if isinstance(source, exp.Expr) else [own]
        for select in (branch.assert_is(exp.Select) for branch in sides):
            if name not in select.named_selects:
                select.select(exp.null().as_(name), copy=False)
        own.selects[own.named_selects.index(name)].set("this", value.copy())
        value = exp.column(name, above.column.table)
    return value


def carry_to(builder: ProbeBuilder, definition: Definition, value: exp.Expr, name: str) -> exp.Expr:
    """As `carry`, from the block that holds a definition."""
    last = Step(definition.block, definition.value, exp.column(name))
    return carry(builder, (*definition.steps, last), value, name)


def final_blocks(context: CheckContext) -> list[Block]:
    """The block that gives the result, or each branch of a union that does."""
    roots = list(selects_of(context.blocks[-1].select.root())) if context.blocks else []
    return [block for block in context.blocks if any(block.select is root for root in roots)]


def summed_within(block: Block, call: exp.Expr) -> list[exp.Expr]:
    """What the rows that one aggregate or window call takes together have in common."""
    window = window_of(call)
    return list(window.args.get("partition_by") or ()) if window else block.groups or []


def window_of(call: exp.Expr) -> exp.Window | None:
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        call = call.parent
    return call.parent if isinstance(call.parent, exp.Window) and call.arg_key == "this" else None


def several_values_probe(
    builder: ProbeBuilder, call: exp.Expr, value: exp.Expr, also_within: Sequence[exp.Expr] = ()
) -> str:
    """The most distinct values among the rows that add to one result of an aggregate."""
    adding = [exp.paren(call.this).neq(0)]
    if isinstance(call.parent, exp.Filter):
        adding.append(call.parent.expression.this)
    within = [*summed_within(builder.block, call), *also_within]
    return most_values_probe(builder, value, within, adding)


def most_values_probe(
    builder: ProbeBuilder,
    value: exp.Expr,
    within: Sequence[exp.Expr],
    where: Sequence[exp.Expr] = (),
) -> str:
    """The most distinct values that one group of the block's rows holds."""
    builder.rows([value, *within], where)
    groups = [f"v{place + 1}" for place in range(len(within))]
    return builder.sql(
        lambda rows: over(over(rows, "count(distinct v0) as n").group_by(*groups), "max(n)")
    )


def _beneath(
    context: CheckContext, block: Block, column: exp.Column
) -> list[tuple[Block, exp.Expr]]:
    source = block.sources.get(column.table)
    sides = branches(source, context.blocks) if source is not None else []
    outputs = ((inner, outputs_of(source, inner)) for inner in sides if source is not None)
    return [(inner, values[column.name]) for inner, values in outputs if column.name in values]
