"""Oracle's `(+)`, which makes an outer join of a condition in WHERE."""

from collections import defaultdict

from sqlglot import exp

from ssev_dbt.sql.blocks import conjuncts
from ssev_dbt.sql.transpile.column_types import owner
from ssev_dbt.sql.transpile.transpilation import Transpilation

_CONSTRUCT = "outer join with (+)"


def marked_joins(select: exp.Select, way: Transpilation) -> None:
    """sqlglot's own rewrite may join a table before one that its condition reads."""
    marks = _marks(select, select)
    if not marks:
        return
    first, joins = select.args.get("from_"), select.args.get("joins") or []
    items = [clause.this for clause in (first, *joins) if clause]
    sources = {item.alias_or_name.lower(): item for item in items}
    where = select.args.get("where")
    tests = list(conjuncts(where.this)) if where else []
    is_listed = not any(join.args.get("on") or join.args.get("using") for join in joins)
    if not is_listed or len(sources) < len(items) or not _are_placed(tests, marks, sources, select):
        detail = "Use it only in WHERE over a list of tables, with each column's table named."
        way.unported(_CONSTRUCT, marks[0], detail)
        return

    conditions: dict[str, list[exp.Expr]] = defaultdict(list)
    needs: dict[str, set[str]] = defaultdict(set)
    for test in tests:
        for optional in {owner(mark) for mark in _marks(test, select)}:
            conditions[optional].append(test)
            needs[optional] |= ({owner(c) for c in _columns(test, select)} & {*sources}) - {
                optional
            }
    # A mark on a table that no marked condition ties to another makes no outer join.
    needs = {name: others for name, others in needs.items() if others}
    order = _join_order(list(sources), needs)
    if order is None:
        way.unported(_CONSTRUCT, marks[0], "The tables are outer-joined to each other.")
        return

    way.mended(_CONSTRUCT, marks[0], "It becomes a left join.")
    for mark in marks:
        mark.set("join_mark", None)
    moved = {id(test) for name in needs for test in conditions[name]}
    rest = [test for test in tests if id(test) not in moved]
    if order != list(sources):
        _spell_out_star(select, items)
    select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
    select.set("from_", exp.From(this=sources[order[0]]))
    select.set("joins", None)
    for name in order[1:]:
        how = {"side": "LEFT", "on": exp.and_(*conditions[name])} if name in needs else {}
        select.append("joins", exp.Join(this=sources[name], **how or {"kind": "CROSS"}))


def _columns(node: exp.Expr, select: exp.Select) -> list[exp.Column]:
    return [column for column in node.find_all(exp.Column) if column.parent_select is select]


def _marks(node: exp.Expr, select: exp.Select) -> list[exp.Column]:
    return [column for column in _columns(node, select) if column.args.get("join_mark")]


def _are_placed(
    tests: list[exp.Expr], marks: list[exp.Column], sources: dict[str, exp.Expr], select: exp.Select
) -> bool:
    """Whether each mark is in a condition that has one optional table, and only known ones."""
    marked = [(test, own) for test in tests if (own := _marks(test, select))]
    return sum(len(own) for _, own in marked) == len(marks) and all(
        len({owner(mark) for mark in own}) == 1
        and owner(own[0]) in sources
        and all(map(owner, _columns(test, select)))
        and not test.find(exp.Query)
        for test, own in marked
    )


def _join_order(names: list[str], needs: dict[str, set[str]]) -> list[str] | None:
    """As near to the written order as lets each table follow those that it is joined to."""
    order: list[str] = []
    while waiting := [name for name in names if name not in order]:
        ready = [name for name in waiting if needs.get(name, set()) <= set(order)]
        if not ready:
            return None
        order.append(ready[0])
    return order


def _spell_out_star(select: exp.Select, items: list[exp.Expr]) -> None:
    """So that the columns keep their order, though the tables do not."""
    names = [item.args["alias"].this if item.alias else item.this for item in items]
    stars = [exp.Column(this=exp.Star(), table=name.copy()) for name in names]
    spelled = (stars if isinstance(each, exp.Star) else [each] for each in select.expressions)
    select.set("expressions", [each for group in spelled for each in group])
