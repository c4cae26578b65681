"""Ways to choose rows that only some engines have: ROWNUM, WITH TIES, PERCENT and CONNECT BY."""

from sqlglot import exp
from sqlglot.optimizer.scope import find_in_scope

from ssev_dbt.sql.blocks import conjuncts
from ssev_dbt.sql.transpile.transpilation import TSQL, Transpilation

_HAS_QUALIFY = ("duckdb", "snowflake", "bigquery", "redshift", "databricks")
_HAS_BOTH_OPTIONS = ("oracle", *TSQL)
_FETCHES_TIES = ("postgres", "trino", "presto", "athena")
_HAS_CONNECT_BY = ("oracle", "snowflake", "redshift", "exasol")


def row_numbers(select: exp.Select, way: Transpilation) -> None:
    """Oracle numbers rows before it groups or sorts them, and LIMIT acts after."""
    if not way.leaves("oracle"):
        return
    found = [c for c in select.find_all(exp.Column) if _is_rownum(c) and c.parent_select is select]
    if not found:
        return
    where = select.args.get("where")
    tests = list(conjuncts(where.this)) if where else []
    bounds = [(test, count) for test in tests if (count := _bound(test)) is not None]
    shown = [column for column in found if column.find_ancestor(exp.Where, exp.Select) is select]
    regroups = select.args.get("group") or find_in_scope(select, exp.AggFunc, exp.Window)
    acts_later = any(map(select.args.get, ("order", "distinct", "limit", "offset", "connect")))
    if regroups or (bounds and acts_later) or len(bounds) + len(shown) < len(found):
        detail = "Oracle numbers the rows before it groups or sorts them. Use a subquery for that."
        way.unported("ROWNUM", found[0].parent, detail)
        return
    for column in shown:
        way.doubt("ROWNUM", column, "It becomes row_number(), and rows may come in another order.")
        number: exp.Expr = exp.Window(this=exp.RowNumber(), over="OVER")
        column.replace(number.as_("rownum") if column.parent is select else number)
    if not bounds:
        return
    if way.target in ("duckdb", "postgres"):
        way.mended("ROWNUM", bounds[0][0], "It becomes a limit.")
    else:
        way.doubt(
            "ROWNUM", bounds[0][0], "It becomes a limit, which may ignore a subquery's order."
        )
    rest = [test for test in tests if _bound(test) is None]
    select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
    select.limit(max(0, min(count for _, count in bounds)), copy=False)
    if isinstance(select.parent, exp.SetOperation):
        select.replace(brackets := exp.Subquery())
        brackets.set("this", select)


def ties_and_percent(query: exp.Query, way: Transpilation) -> None:
    """sqlglot writes these as a plain limit, or in words that the target lacks."""
    limit = query.args.get("limit")
    options = limit.args.get("limit_options") if limit else None
    if not (limit and options) or way.target in _HAS_BOTH_OPTIONS:
        return
    ties, percent = options.args.get("with_ties"), options.args.get("percent")
    if not (ties or percent):
        return
    construct = "PERCENT" if percent else "WITH TIES"
    count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
    if way.target in _FETCHES_TIES and not percent:
        options.set("rows", True)
        query.set("limit", exp.Fetch(direction="FIRST", count=count, limit_options=options))
        return
    is_plain = not any(map(query.args.get, ("distinct", "offset", "qualify")))
    order = _window_order(query) if isinstance(query, exp.Select) and is_plain else None
    can_rank = order or (is_plain and isinstance(query, exp.Select) and not query.args.get("order"))
    # DuckDB's own PERCENT rounds down.
    if way.target not in _HAS_QUALIFY or not can_rank or way.source == "duckdb":
        way.unported(construct, limit, "Rank the rows in a subquery, and filter on the rank.")
        return
    way.mended(construct, limit, "It becomes a filter on the rows' rank.")
    if percent:
        rows = exp.Window(this=exp.Count(this=exp.Star()), over="OVER")
        count = exp.Ceil(this=rows * count / exp.Literal.number("100.0"))
    rank = exp.Window(this=exp.Rank() if ties else exp.RowNumber(), order=order, over="OVER")
    query.set("limit", None)
    query.set("qualify", exp.Qualify(this=rank <= count))


def hierarchy(node: exp.Connect, way: Transpilation) -> None:
    if way.target == "duckdb" and node.find(exp.Prior):  # sqlglot writes a recursive CTE
        way.doubt("CONNECT BY", node, "As a recursive CTE, it gives its rows in another order.")
    elif way.target in _HAS_CONNECT_BY:
        way.doubt("CONNECT BY", node, "Engines differ in the order of rows, and on cycles.")
    else:
        way.unported("CONNECT BY", node, "Write it as a recursive CTE.")


def dual(node: exp.From, way: Transpilation) -> None:
    table = node.this
    is_dual = isinstance(table, exp.Table) and table.name.lower() == "dual" and not table.alias
    is_alone = node.parent is not None and not node.parent.args.get("joins")
    if is_dual and is_alone and way.leaves("oracle", "mysql", "snowflake"):
        node.pop()


def row_id(node: exp.Column, way: Transpilation) -> None:
    if node.name.lower() == "rowid" and way.leaves("oracle"):
        way.doubt("ROWID", node, "It is where Oracle stores the row, which no other engine knows.")


def _is_rownum(node: exp.Expr) -> bool:
    is_bare = isinstance(node, exp.Column) and not node.table and not node.this.args.get("quoted")
    return is_bare and node.name.lower() == "rownum"


def _bound(test: exp.Expr) -> int | None:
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
    outputs = {each.alias.lower(): each.unalias() for each in select.selects if each.alias}
    for key in (each.this for each in order.expressions):
        if key.is_int:
            if select.is_star or not 0 < int(key.name) <= len(select.selects):
                return None
            key.replace(select.selects[int(key.name) - 1].unalias().copy())
        elif isinstance(key, exp.Column) and not key.table and key.name.lower() in outputs:
            key.replace(outputs[key.name.lower()].copy())
    return None if order.find(exp.Window) else order
