"""Which columns an expression adds up or picks from, so that it has their unit."""

from collections.abc import Callable

from sqlglot import exp

# Each is a table's id, its column, and whether the expression divides that by 100.
Amounts = frozenset[tuple[str, str, bool]]

_KEEPS_UNIT = (
    *(exp.Paren, exp.Cast, exp.Neg, exp.Abs, exp.Round, exp.Nullif, exp.Filter, exp.Window),
    *(exp.Sum, exp.Min, exp.Max, exp.Avg, exp.ArgMax, exp.ArgMin, exp.AnyValue),
    *(exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue),
)
_COMBINES = (exp.Add, exp.Sub, exp.Coalesce, exp.Greatest, exp.Least)


def amounts_in(node: exp.Expr, of_column: Callable[[exp.Column], Amounts | None]) -> Amounts | None:
    """None if the expression may have another unit, as a product or a ratio does."""
    if isinstance(node, exp.Column):
        return of_column(node)
    if isinstance(node, exp.Null) or _number(node) == 0:
        return frozenset()
    if isinstance(node, exp.Div | exp.Mul):
        factor, inner = _number(node.expression), amounts_in(node.this, of_column)
        if factor == (100 if isinstance(node, exp.Div) else 0.01):
            is_whole = inner is not None and not any(divided for _, _, divided in inner)
            return frozenset((t, c, True) for t, c, _ in inner or ()) if is_whole else None
        return inner if factor in (1, -1) else None
    if isinstance(node, _KEEPS_UNIT):
        parts = [node.this]
    elif isinstance(node, _COMBINES):
        parts = list(node.iter_expressions())
    elif isinstance(node, exp.Case):
        parts = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        parts = [node.args["true"], node.args.get("false")]
    else:
        return None
    return together([amounts_in(part, of_column) for part in parts if part])


def together(parts: list[Amounts | None]) -> Amounts | None:
    return None if None in parts else frozenset(amount for part in parts for amount in part or ())


def _number(node: exp.Expr) -> float | None:
    return float(node.to_py()) if node.is_number else None
