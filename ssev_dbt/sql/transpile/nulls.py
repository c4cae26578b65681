"""What engines make of NULL and of the empty string."""

from collections.abc import Iterator
from functools import reduce

from sqlglot import exp

from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    call,
    is_fraction,
    is_text,
    is_time,
    is_whole,
)

_CONCAT_SKIPS_NULL = ("duckdb", "postgres", *TSQL)
_EMPTY = "Oracle takes the empty string for NULL."
_SKIPS = "Oracle skips a NULL when it joins text."


def empty_string(node: exp.Literal, way: Transpilation) -> exp.Expr | None:
    if not node.is_string or node.name or isinstance(node.parent, exp.GroupConcat):
        return None
    if way.enters("oracle"):
        way.doubt("empty string", node, _EMPTY)
    elif way.leaves("oracle"):
        way.mended("empty string", node, _EMPTY)
        return exp.null()
    return None


def empty_result(node: exp.Expr, way: Transpilation) -> exp.Expr | None:
    """Of a function that may leave nothing of a text."""
    if not way.leaves("oracle"):
        return None
    way.mended("empty string", node, _EMPTY)
    new = node.copy()
    if isinstance(new, exp.Replace):  # a NULL to find or to put in its place stands for ''
        for part in ("expression", "replacement"):
            new.set(part, _or_empty(new.args.get(part) or exp.null()))
    return exp.Nullif(this=new, expression=exp.Literal.string(""))


def concatenation(node: exp.DPipe | exp.Concat, way: Transpilation) -> exp.Expr | None:
    if way.enters("oracle"):
        way.doubt("joining text", node, _SKIPS)
    elif way.leaves("oracle"):
        is_inner = isinstance(node, exp.DPipe) and isinstance(node.parent, exp.DPipe)
        return None if is_inner else _as_in_oracle(node, way)
    elif isinstance(node, exp.Concat) and way.leaves("redshift"):
        way.mended("joining text", node, "Redshift's concat gives NULL if a part is NULL.")
        return _piped(node.expressions)
    elif isinstance(node, exp.Concat) and node.args.get("coalesce") and way.enters("redshift"):
        way.mended("joining text", node, "Redshift's concat gives NULL if a part is NULL.")
        return _piped([_or_empty(_as_text(part)) for part in node.expressions])
    return None


def isnull(node: exp.Coalesce, way: Transpilation) -> None:
    if not (node.args.get("is_null") and way.leaves(*TSQL)):
        return
    value, other = node.this, node.expressions[0]
    detail = "SQL Server cuts the second value to fit the type of the first."
    if is_whole(value) and is_fraction(other):
        way.mended("ISNULL", node, detail)
        node.set("expressions", [exp.cast(exp.Trunc(this=other), "bigint")])
    elif not is_whole(other) and not (other.is_string and len(other.name) < 2):
        way.doubt("ISNULL", node, detail)


def empty_aggregate(node: exp.CountIf | exp.GroupConcat, way: Transpilation) -> exp.Expr | None:
    """Over no value but NULL, some engines give NULL and others do not."""
    if isinstance(node, exp.CountIf) and way.source == "bigquery" and way.target == "duckdb":
        way.mended("COUNTIF", node, "With no value to test, BigQuery gives 0 and DuckDB NULL.")
        return exp.Count(this=exp.case().when(node.this, exp.Literal.number(1)))
    if isinstance(node, exp.GroupConcat) and way.leaves("snowflake"):
        way.doubt("LISTAGG", node, "With no value to join, Snowflake gives '' and others NULL.")
    return None


def _as_in_oracle(node: exp.Expr, way: Transpilation) -> exp.Expr:
    way.mended("joining text", node, _SKIPS)
    parts = list(_parts(node))
    if any(is_fraction(part) or is_time(part) for part in parts):
        way.doubt("cast to text", node, "Engines write fractions and times differently.")
    if way.target in _CONCAT_SKIPS_NULL:
        joined = call("CONCAT", *parts)
    else:
        joined = _piped([_or_empty(_as_text(part)) for part in parts])
    if any(part.is_string for part in parts):
        return joined
    return exp.Nullif(this=joined.unnest(), expression=exp.Literal.string(""))


def _parts(node: exp.Expr) -> Iterator[exp.Expr]:
    for part in node.flatten() if isinstance(node, exp.DPipe) else node.expressions:
        yield part.copy()


def _piped(parts: list[exp.Expr]) -> exp.Expr:
    closed = [exp.paren(part) if isinstance(part, exp.Binary) else part for part in parts]
    return exp.paren(reduce(lambda left, right: exp.DPipe(this=left, expression=right), closed))


def _as_text(node: exp.Expr) -> exp.Expr:
    return node if isinstance(node, exp.Null) or is_text(node) else exp.cast(node, "text")


def _or_empty(node: exp.Expr) -> exp.Expr:
    empty = exp.Literal.string("")
    if isinstance(node, exp.Null):
        return empty
    return node if node.is_string else exp.Coalesce(this=node, expressions=[empty])
