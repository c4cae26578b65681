"""Whether a query's rows have an order, and by which of its columns."""

from sqlglot import exp

from ssev_dbt.sql.query import Query
from ssev_dbt.sql.resolve import resolved


def outer_order(tree: exp.Expr) -> exp.Order | None:
    while not tree.args.get("order") and isinstance(tree, exp.Subquery):
        tree = tree.this
    return tree.args.get("order")


def order_columns(query: Query) -> tuple[int, ...] | None:
    if not query.ordered:
        return None
    if (positions := _positions(query.tree)) is not None:
        return positions
    tree = resolved(query)
    return _positions(tree) if tree else None


def _positions(tree: exp.Expr) -> tuple[int, ...] | None:
    order = outer_order(tree)
    if order is None or not isinstance(tree, exp.Query) or tree.is_star:
        return None
    outputs = tree.selects
    if any(output.find(exp.Columns) for output in outputs):
        return None
    positions: list[int] = []
    for ordered in order.expressions:
        key = ordered.this
        if isinstance(key, exp.Var) and key.name.upper() == "ALL":
            return tuple(range(len(outputs)))
        position = _position(key, outputs)
        if position is None:
            return None
        positions.append(position)
    return tuple(positions)


def _position(key: exp.Expr, outputs: list[exp.Expr]) -> int | None:
    if key.is_int:
        return int(key.name) - 1 if 0 < int(key.name or 0) <= len(outputs) else None
    names = [output.alias_or_name.lower() for output in outputs]
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in names:
        return names.index(key.name.lower())
    return next((i for i, output in enumerate(outputs) if output.unalias() == key), None)
