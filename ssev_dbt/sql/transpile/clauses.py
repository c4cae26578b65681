"""Rewrites for clauses that only some engines have, such as ROWNUM, WITH TIES and `(+)` joins."""

from collections import defaultdict

from sqlglot import exp
from sqlglot.optimizer.scope import find_in_scope

from ssev_dbt.sql.blocks import conjuncts
from ssev_dbt.sql.dialects import traits
from ssev_dbt.sql.transpile.column_types import owner
from ssev_dbt.sql.transpile.transpilation import Transpilation

_OUTER_JOIN = "outer join with (+)"


def rownum(select: exp.Select, context: Transpilation) -> None:
    """Oracle numbers rows before it groups or sorts them, and LIMIT acts after."""
    if not context.comes_from("oracle"):
        return
    found = [c for c in select.find_all(exp.Column) if _is_rownum(c) and c.parent_select is select]
    if not found:
        return
    where = select.args.get("where")
    tests = list(conjuncts(where.this)) if where else []
    bounds = [(test, count) for test in tests if (count := _rownum_limit(test)) is not None]
    shown = [column for column in found if column.find_ancestor(exp.Where, exp.Select) is select]
    regroups = select.args.get("group") or find_in_scope(select, exp.AggFunc, exp.Window)
    acts_later = any(map(select.args.get, ("order", "distinct", "limit", "offset", "connect")))
    if regroups or (bounds and acts_later) or len(bounds) + len(shown) < len(found):
        detail = "Oracle numbers the rows before it groups or sorts them. Use a subquery for that."
        context.unsupported("ROWNUM", found[0].parent, detail)
        return
    for column in shown:
        context.may_differ(
            "ROWNUM", column, "It becomes row_number(), and rows may come in another order."
        )
        number: exp.Expr = exp.Window(this=exp.RowNumber(), over="OVER")
        column.replace(number.as_("rownum") if column.parent is select else number)
    if not bounds:
        return
    if context.target in ("duckdb", "postgres"):
        context.rewrote("ROWNUM", bounds[0][0], "It becomes a limit.")
    else:
        context.may_differ(
            "ROWNUM", bounds[0][0], "It becomes a limit, which may ignore a subquery's order."
        )
    rest = [test for test in tests if _rownum_limit(test) is None]
    select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
    select.limit(max(0, min(count for _, count in bounds)), copy=False)
    if isinstance(select.parent, exp.SetOperation):
        select.replace(brackets := exp.Subquery())
        brackets.set("this", select)


def ties_and_percent(query: exp.Query, context: Transpilation) -> None:
    """sqlglot writes these as a plain limit, or in words that the target lacks."""
    limit = query.args.get("limit")
    options = limit.args.get("limit_options") if limit else None
    if not (limit and options) or traits(context.target).has_percent_and_ties:
        return
    ties, percent = options.args.get("with_ties"), options.args.get("percent")
    if not (ties or percent):
        return
    construct = "PERCENT" if percent else "WITH TIES"
    count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
    if traits(context.target).has_only_fetch_with_ties and not percent:
        options.set("rows", True)
        query.set("limit", exp.Fetch(direction="FIRST", count=count, limit_options=options))
        return
    is_plain = not any(map(query.args.get, ("distinct", "offset", "qualify")))
    order = _window_order(query) if isinstance(query, exp.Select) and is_plain else None
    can_rank = order or (is_plain and isinstance(query, exp.Select) and not query.args.get("order"))
    # DuckDB's own PERCENT rounds down.
    if not traits(context.target).has_qualify or not can_rank or context.source == "duckdb":
        context.unsupported(
            construct, limit, "Rank the rows in a subquery, and filter on the rank."
        )
        return
    context.rewrote(construct, limit, "It becomes a filter on the rows' rank.")
    if percent:
        rows = exp.Window(this=exp.Count(this=exp.Star()), over="OVER")
        count = exp.Ceil(this=rows * count / exp.Literal.number("100.0"))
    rank = exp.Window(this=exp.Rank() if ties else exp.RowNumber(), order=order, over="OVER")
    query.set("limit", None)
    query.set("qualify", exp.Qualify(this=rank <= count))


def connect_by(node: exp.Connect, context: Transpilation) -> None:
    if context.target == "duckdb" and node.find(exp.Prior):  # sqlglot writes a recursive CTE
        context.may_differ(
            "CONNECT BY", node, "As a recursive CTE, it gives its rows in another order."
        )
    elif traits(context.target).has_connect_by:
        context.may_differ(
            "CONNECT BY", node, "Engines differ in the order of rows, and on cycles."
        )
    else:
        context.unsupported("CONNECT BY", node, "Write it as a recursive CTE.")


def dual(node: exp.From, context: Transpilation) -> None:
    table = node.this
    is_dual = isinstance(table, exp.Table) and table.name.lower() == "dual" and not table.alias
    is_alone = node.parent is not None and not node.parent.args.get("joins")
    if is_dual and is_alone and context.comes_from("oracle", "mysql", "snowflake"):
        node.pop()


def row_id(node: exp.Column, context: Transpilation) -> None:
    if node.name.lower() == "rowid" and context.comes_from("oracle"):
        context.may_differ(
            "ROWID", node, "It is where Oracle stores the row, which no other engine knows."
        )


def _is_rownum(node: exp.Expr) -> bool:
    is_bare = isinstance(node, exp.Column) and not node.table and not node.this.args.get("quoted")
    return is_bare and node.name.lower() == "rownum"


def _rownum_limit(test: exp.Expr) -> int | None:
    """How many rows a test such as `rownum < 6` lets through."""
    if isinstance(test, exp.GT | exp.GTE):
        number, count = test.expression, test.this
    elif isinstance(test, exp.LT | exp.LTE | exp.EQ):
        number, count = test.this, test.expression
    else:
        return None
    if not (_is_rownum(number) and count.is_int):
        return None
    if isinstance(test, exp.EQ):
        return int(count.to_py() == 1)  # no row is ever the second while none is the first
    return int(count.to_py()) - isinstance(test, exp.LT | exp.GT)


def _window_order(select: exp.Select) -> exp.Order | None:
    """The query's order with no alias or position in it, as a window needs. None if it can't be."""
    if not select.args.get("order"):
        return None
    order: exp.Order = select.args["order"].copy()
    outputs = {item.alias.lower(): item.unalias() for item in select.selects if item.alias}
    for key in (item.this for item in order.expressions):
        if key.is_int:
            if select.is_star or not 0 < int(key.name) <= len(select.selects):
                return None
            key.replace(select.selects[int(key.name) - 1].unalias().copy())
        elif isinstance(key, exp.Column) and not key.table and key.name.lower() in outputs:
            key.replace(outputs[key.name.lower()].copy())
    return None if order.find(exp.Window) else order


def marked_joins(select: exp.Select, context: Transpilation) -> None:
    """Turn Oracle's `(+)` into left joins.

    sqlglot has such a rewrite, but it may join a table before one that its condition reads.
    """
    marks = _marks(select, select)
    if not marks:
        return
    first, joins = select.args.get("from_"), select.args.get("joins") or []
    items = [clause.this for clause in (first, *joins) if clause]
    sources = {item.alias_or_name.lower(): item for item in items}
    where = select.args.get("where")
    tests = list(conjuncts(where.this)) if where else []
    is_listed = not any(join.args.get("on") or join.args.get("using") for join in joins)
    if (
        not is_listed
        or len(sources) < len(items)
        or not _marks_are_valid(tests, marks, sources, select)
    ):
        detail = "Use it only in WHERE over a list of tables, with each column's table named."
        context.unsupported(_OUTER_JOIN, marks[0], detail)
        return

    conditions: dict[str, list[exp.Expr]] = defaultdict(list)
    needs: dict[str, set[str]] = defaultdict(set)
    for test in tests:
        for optional in {owner(mark) for mark in _marks(test, select)}:
            conditions[optional].append(test)
            tables = {owner(column) for column in _columns(test, select)} & sources.keys()
            needs[optional] |= tables - {optional}
    # A mark on a table that no marked condition ties to another makes no outer join.
    needs = {name: others for name, others in needs.items() if others}
    order = _join_order(list(sources), needs)
    if order is None:
        context.unsupported(_OUTER_JOIN, marks[0], "The tables are outer-joined to each other.")
        return

    context.rewrote(_OUTER_JOIN, marks[0], "It becomes a left join.")
    for mark in marks:
        mark.set("join_mark", None)
    moved = {id(test) for name in needs for test in conditions[name]}
    rest = [test for test in tests if id(test) not in moved]
    if order != list(sources):
        _qualify_stars(select, items)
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


def _marks_are_valid(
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


def _qualify_stars(select: exp.Select, items: list[exp.Expr]) -> None:
    """So that the columns keep their order, though the tables do not."""
    names = [item.args["alias"].this if item.alias else item.this for item in items]
    stars = [exp.Column(this=exp.Star(), table=name.copy()) for name in names]
    expanded = (stars if isinstance(item, exp.Star) else [item] for item in select.expressions)
    select.set("expressions", [item for group in expanded for item in group])


def dependent_columns(node: exp.Select, context: Transpilation) -> None:
    """Postgres lets a query grouped by a primary key select the table's other columns.

    They are added to GROUP BY. The key fixes their values, so the groups stay the same.
    """
    group = node.args.get("group")
    if not (group and context.comes_from("postgres")) or group.find(
        exp.Rollup, exp.Cube, exp.GroupingSets
    ):
        return
    outputs = {item.alias_or_name.lower(): item.unalias() for item in node.selects}
    keys = [*group.expressions]
    for key in group.expressions:
        if key.is_int and 0 < int(key.name) <= len(node.selects):
            keys.append(node.selects[int(key.name) - 1].unalias())
        elif isinstance(key, exp.Column) and not key.table and key.name.lower() in outputs:
            keys.append(outputs[key.name.lower()])
    grouped = {column.name.lower() for key in keys for column in key.find_all(exp.Column)}
    owners = {key.table.lower() for key in keys if isinstance(key, exp.Column)}
    if owners and not node.args.get("joins"):
        owners.add("")
    for clause in (*node.selects, node.args.get("having"), node.args.get("order")):
        for column in _outside_aggregates(clause) if clause else ():
            name = column.name.lower()
            is_alias = isinstance(clause, exp.Order) and not column.table and name in outputs
            if name not in grouped and column.table.lower() in owners and not is_alias:
                detail = "The port adds the columns that Postgres lets a primary key stand for."
                context.rewrote("grouping by a key", group, detail)
                group.append("expressions", column.copy())
                grouped.add(name)


def _outside_aggregates(clause: exp.Expr) -> list[exp.Column]:
    # A function that sqlglot doesn't know may be an aggregate.
    closed = (exp.AggFunc, exp.Filter, exp.WithinGroup, exp.Anonymous, exp.Query)
    nodes = clause.walk(prune=lambda node: isinstance(node, closed))
    return [node for node in nodes if isinstance(node, exp.Column) and not node.is_star]
