"""SQL that tells how often a join repeats the rows of an aggregate, and that counts each once."""

from collections.abc import Callable, Iterator

from sqlglot import exp
from sqlglot.helper import find_new_name

from ssev_dbt.checks.aggregates import Aggregate, SourceStep, argument_of
from ssev_dbt.checks.join_edits import is_inner
from ssev_dbt.checks.probes import ProbeBuilder, editing, over
from ssev_dbt.core.catalog import Table
from ssev_dbt.sql.blocks import Block, FixedValues
from ssev_dbt.sql.resolve import selects_of

_AFTER_WHERE = ("expressions", "distinct", "group", "having", "windows", "qualify", "order")


def repetition_probe(measure: Aggregate, groups: list[exp.Expr], trust_keys: bool) -> str:
    """Counts the measure's own rows within each group, and the joined rows that they become."""
    block = measure.steps[0].block
    builder = ProbeBuilder(block)
    identity = _identity(builder, measure, trust_keys)
    for condition in filter(block.reaches_out, block.conditions):
        builder.drop_condition(condition)
    # A tested key may be NULL in many rows, and so may a row that an outer join left unmatched.
    present = [column.is_(exp.null()).not_() for column in identity]
    keys = [f"v{place}" for place in range(len(identity) + len(groups))]
    builder.rows([*identity, *groups], [*present, *measure.contributes])
    return builder.sql(
        lambda rows: over(over(rows, "count(*) as n").group_by(*keys), "count(*)", "sum(n)"),
    )


def counting_once(
    measure: Aggregate, groups: list[exp.Expr], trust_keys: bool
) -> Callable[[], str] | None:
    """A correction in which each row adds to the aggregate once. None for a list or subtotals."""
    block = measure.steps[0].block
    if measure.call is None or block.has_subtotals:
        return None

    def correct(builder: ProbeBuilder) -> None:
        call = builder.copy_of(measure.call or block.select)
        if isinstance(call.this, exp.Distinct):
            call.set("this", argument_of(call))
        if filtering := _only_filtering(measure, trust_keys):
            _test_with_exists(builder, block, filtering)
        else:
            _number_copies(builder, measure, call, groups, trust_keys)

    return editing(block, correct)


def _only_filtering(measure: Aggregate, trust_keys: bool) -> set[str]:
    """The sources that repeat the rows, if the query reads them only to pick rows."""
    step = measure.steps[0]
    block = step.block
    if len(measure.steps) > 1 or block.outer or not all(map(is_inner, block.joins)):
        return set()
    loose = set(FixedValues(block, rows=step.aliases, trust_keys=trust_keys).loose)
    read = {column.table for column in _later_columns(block.select)}
    is_alone = all(call is measure.call or block.aliases(call) for call in block.aggregates)
    is_plain = all(isinstance(node, exp.Table | exp.Subquery) for node in block.nodes.values())
    is_grouped = measure.call in block.aggregates
    return loose if is_alone and is_plain and is_grouped and not loose & read else set()


def _test_with_exists(builder: ProbeBuilder, block: Block, filtering: set[str]) -> None:
    matches = exp.select("1")
    for clause in ("from_", "joins", "where"):
        builder.select.set(clause, None)
    for select, is_test in ((matches, True), (builder.select, False)):
        waiting = [c for c in block.conditions if bool(block.aliases(c) & filtering) == is_test]
        seen = set(block.sources) - filtering if is_test else set()
        for alias in (a for a in block.sources if (a in filtering) == is_test):
            seen.add(alias)
            item = builder.copy_of(block.nodes[alias])
            if not select.args.get("from_"):
                select.set("from_", exp.From(this=item))
                continue
            ready = [c for c in waiting if alias in block.aliases(c) and block.aliases(c) <= seen]
            waiting = [c for c in waiting if c not in ready]
            join = exp.Join(this=item, on=exp.and_(*ready)) if ready else None
            select.append("joins", join or exp.Join(this=item, kind="CROSS"))
        select.where(*(condition.copy() for condition in waiting), copy=False)
    builder.select.where(exp.Exists(this=matches), copy=False)


def _number_copies(
    builder: ProbeBuilder,
    measure: Aggregate,
    call: exp.Expr,
    groups: list[exp.Expr],
    trust_keys: bool,
) -> None:
    """Move the joins to a subquery that numbers each row's copies, and aggregate only the first."""
    block, select = measure.steps[0].block, builder.select
    identity = _identity(builder, measure, trust_keys)
    partition = [*identity, *groups]
    if measure.contributes:
        partition.append(exp.case().when(exp.and_(*measure.contributes), "1").else_("0"))
    number = exp.Window(
        this=exp.RowNumber(),
        partition_by=[value.copy() for value in partition],
        order=exp.Order(expressions=[identity[0].copy()]),
    )
    known = exp.and_(*(column.is_(exp.null()).not_() for column in identity))
    rows = exp.select(exp.case().when(known, number).else_("1").as_("copy_number"))
    for clause in ("from_", "joins", "laterals", "where"):
        rows.set(clause, select.args.get(clause))
        select.set(clause, None)
    names: dict[tuple[str, str], str] = {}
    for column in [c for c in _later_columns(select) if c.table in block.sources]:
        if (key := (column.table, column.name)) not in names:
            names[key] = find_new_name(list(names.values()), "_".join(key))
            rows.select(column.as_(names[key]), copy=False)
        column.set("this", exp.to_identifier(names[key]))
        column.set("table", exp.to_identifier("joined"))
    select.set("from_", exp.From(this=rows.subquery("joined", copy=False)))
    value = argument_of(call)
    value = exp.Literal.number(1) if isinstance(value, exp.Star) else value
    call.set("this", exp.case().when(exp.column("copy_number", "joined").eq(1), value))


def _later_columns(select: exp.Select) -> Iterator[exp.Column]:
    """The columns read after the joins and WHERE, less those of a subquery's own tables."""
    for part in select.iter_expressions():
        for column in part.find_all(exp.Column) if part.arg_key in _AFTER_WHERE else ():
            inner = column.parent_select
            items = inner.find_all(exp.From, exp.Join) if inner and inner is not select else ()
            if all(item.this.alias_or_name != column.table for item in items):
                yield column


def _identity(builder: ProbeBuilder, measure: Aggregate, trust_keys: bool) -> list[exp.Expr]:
    """Columns that tell the measure's rows apart, passed on to the block that aggregates."""
    last = measure.steps[-1]
    taken = {alias.alias for alias in builder.select.root().find_all(exp.Alias)}
    identity = [
        column for alias in last.aliases for column in _identify(builder, last, alias, trust_keys)
    ]
    for outer, inner in reversed(list(zip(measure.steps, measure.steps[1:], strict=False))):
        names = [find_new_name(taken, f"ssev_key_{place}") for place in range(len(identity))]
        select, source = builder.select_of(inner.block), outer.block.sources[outer.aliases[0]]
        group = select.args.get("group")
        for column in identity if group and group.expressions else ():
            select.group_by(column.copy(), copy=False)
        if isinstance(source, exp.Union):
            # As text, since Postgres takes the NULLs of the other sides for text.
            identity = [exp.cast(column, "text") for column in identity]
            for side in selects_of(builder.copy_of(source)):
                for name in names if side is not select else ():
                    side.append("expressions", exp.null().as_(name))
        passed = [exp.alias_(column, name) for column, name in zip(identity, names, strict=True)]
        select.select(*passed, copy=False)
        identity = [exp.column(name, outer.aliases[0]) for name in names]
    return identity


def _identify(
    builder: ProbeBuilder, step: SourceStep, alias: str, trust_keys: bool
) -> list[exp.Expr]:
    """Columns that tell a source's rows apart. Where no key does, the rows get numbered."""
    source = step.block.sources[alias]
    names = source.unique_keys[0] if isinstance(source, Table) and source.unique_keys else ()
    key = [exp.column(name.lower(), alias) for name in names]
    if key and trust_keys:
        return [*key]
    mentioned = [c for c in step.block.select.find_all(exp.Column) if c.table == alias]
    used = {column.name: column for column in (*mentioned, *key)}
    # Snowflake demands an order, and any will do. Partitions keep a large table's sort small.
    order = exp.Order(expressions=[next(iter(used.values()), exp.null()).copy()])
    number = exp.Window(this=exp.RowNumber(), partition_by=[c.copy() for c in key], order=order)
    columns = [*(column.as_(name) for name, column in used.items()), number.as_("ssev_row")]
    item = builder.copy_of(step.block.nodes[alias])
    item.replace(exp.select(*columns).from_(item.copy()).subquery(alias))
    return [*key, exp.column("ssev_row", alias)]
