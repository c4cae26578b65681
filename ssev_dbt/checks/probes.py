"""Builds the SQL that confirms a finding: probes, which return only counts, and corrections."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from ssev_dbt.checks.lineage import Definition, Step
from ssev_dbt.checks.needed_ctes import needed_ctes
from ssev_dbt.core.findings import Finding
from ssev_dbt.sql.blocks import Block, window_of
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.query import Query
from ssev_dbt.sql.resolve import selects_of

_AFTER_GROUPING = ("distinct", "order", "limit", "offset", "qualify")
_GROUPED = ("expressions", "group", "having", "qualify", "order")


class ProbeBuilder:
    """A private copy of a query's tree, in which one block is cut down to a probe."""

    def __init__(self, block: Block) -> None:
        self._copies = _copies_of(block.select.root())
        self.block = block
        self.select = self.select_of(block)

    def copy_of(self, node: exp.Expr) -> exp.Expr:
        return self._copies[id(node)]

    def select_of(self, block: Block) -> exp.Select:
        return self.copy_of(block.select).assert_is(exp.Select)

    def drop_condition(self, node: exp.Expr) -> None:
        """Replace with TRUE the condition of WHERE or ON that holds a node, if one does."""
        for condition in self.block.conditions:
            if any(part is node for part in condition.walk()):
                self.copy_of(condition).replace(exp.true())

    def rows(self, values: Iterable[exp.Expr], where: Iterable[exp.Expr] = ()) -> exp.Select:
        """Select values, as v0, v1 and so on, from the block's rows before any grouping."""
        for clause in (*_AFTER_GROUPING, "group", "having"):
            self.select.set(clause, None)
        self.select.set("expressions", _numbered(values))
        return self.select.where(*(condition.copy() for condition in where), copy=False)

    def results(self, values: Iterable[exp.Expr]) -> exp.Select:
        """Select values, as v0, v1 and so on, beside the block's own grouped results."""
        for clause in _AFTER_GROUPING:
            self.select.set(clause, None)
        return self.select.select(*_numbered(values), copy=False)

    def sql(self, wrap: Callable[[exp.Select], exp.Select]) -> str:
        """The text of a query round the block, with every CTE that the block can see."""
        ctes: list[exp.Expr] = []
        recursive = False
        node: exp.Expr | None = self.select
        inside = None
        while node:
            if clause := node.args.get("with_"):
                stop = inside.index if inside and inside.parent is clause else None
                ctes[:0] = clause.expressions[:stop]
                recursive = recursive or bool(clause.args.get("recursive"))
            inside = node if isinstance(node, exp.CTE) else inside
            node = node.parent
        self.select.set("with_", None)
        probe = wrap(self.select)
        if ctes := ctes if recursive else needed_ctes(probe, ctes):
            probe.set("with_", exp.With(expressions=ctes, recursive=recursive))
        return _with_stored_names(probe, self.block.query).sql(self.block.query.dialect, copy=False)


def replacing(block: Block, node: exp.Expr, replacement: exp.Expr) -> Callable[[], str]:
    """A correction: the whole query, with one node replaced. It is only written when needed."""

    def corrected_sql() -> str:
        builder = ProbeBuilder(block)
        tree, target = builder.select.root(), builder.copy_of(node)
        if target is tree:
            tree = replacement.copy()
        else:
            for each in _grouped_twins(block, node) or [node]:
                builder.copy_of(each).replace(replacement.copy())
        return _with_stored_names(tree, block.query).sql(block.query.dialect, pretty=True)

    return corrected_sql


def _grouped_twins(block: Block, node: exp.Expr) -> list[exp.Expr]:
    """Each place that repeats a part of GROUP BY. Engines want them to stay the same."""
    group = block.select.args.get("group")
    if not group or node not in group.find_all(type(node)) or node.find_ancestor(exp.AggFunc):
        return []
    parts = (part for part in block.select.iter_expressions() if part.arg_key in _GROUPED)
    twins = [each for part in parts for each in part.find_all(type(node)) if each == node]
    return twins if any(each is node for each in twins) else []


def editing(block: Block, edit: Callable[[ProbeBuilder], object]) -> Callable[[], str]:
    """A correction: the whole query, after an edit to the builder's copy of it."""

    def corrected_sql() -> str:
        builder = ProbeBuilder(block)
        tree = builder.select.root()
        edit(builder)
        return _with_stored_names(tree, block.query).sql(block.query.dialect, pretty=True)

    return corrected_sql


def over(rows: exp.Select, *values: str | exp.Expr) -> exp.Select:
    return exp.select(*values).from_(rows.subquery("probed", copy=False), copy=False)


def count_up_to(rows: exp.Select, most: int = 1) -> exp.Select:
    """Count rows, letting the engine stop as soon as it has seen enough."""
    return over(rows.limit(most, copy=False), "count(*)")


def repeats_probe(query: Query, columns: Sequence[str]) -> str:
    """Counts the combinations of some output columns that appear more than once."""
    names = ", ".join(quote(name, query.dialect) for name in columns)
    return (
        f"select count(*) from (select 1 as repeated from (\n{query.short_sql}\n) as answer "
        f"group by {names} having count(*) > 1) as probed"
    )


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


def summed_within(block: Block, call: exp.Expr) -> list[exp.Expr]:
    """What the rows that one aggregate or window call takes together have in common."""
    window = window_of(call)
    return list(window.args.get("partition_by") or ()) if window else block.groups or []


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


def if_several(finding: Finding, counts: Sequence[int]) -> Finding | None:
    """The verdict on a probe of the most values."""
    return finding if counts[0] > 1 else None


def _copies_of(root: exp.Expr) -> dict[int, exp.Expr]:
    """A copy of each node, by its id. They share their types, which `copy` spends most time on."""
    nodes = list(root.walk())
    copies = {id(node): type(node)() for node in nodes}
    for node in nodes:
        copy = copies[id(node)]
        for key, value in node.args.items():
            if isinstance(value, list):
                copy.set(key, [copies.get(id(item), item) for item in value])
            elif isinstance(value, exp.Expr):
                copy.set(key, copies[id(value)])
            else:
                copy.args[key] = value
        if node.type and not isinstance(node, exp.DataType):
            copy.type = node.type
        if node.meta:
            copy.meta.update(node.meta)
    return copies


def _with_stored_names(probe: exp.Expr, query: Query) -> exp.Expr:
    """Undo the lower case of the resolved tree, which an engine that minds case would refuse."""
    given = {node.alias for node in probe.find_all(exp.Alias)}
    for alias in probe.find_all(exp.TableAlias):
        given.update(name.name for name in alias.find_all(exp.Identifier))
    for name in probe.find_all(exp.Identifier):
        if name.name in given and not isinstance(name.parent, exp.Dot):
            name.set("quoted", True)
    for scope in traverse_scope(probe):
        for column in scope.columns:
            node = scope.sources.get(column.table)
            table = query.table_of(node) if isinstance(node, exp.Table) else None
            if table and (stored := table.column(column.name)):
                column.set("this", exp.to_identifier(stored.name, quoted=True))
    return probe


def _numbered(values: Iterable[exp.Expr]) -> list[exp.Expr]:
    return [exp.alias_(value.copy(), f"v{place}") for place, value in enumerate(values)]
