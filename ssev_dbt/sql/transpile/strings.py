"""Rewrites for text and NULLs, which engines compare, join, cut and sort differently."""

from collections.abc import Iterator
from functools import reduce

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, engine, traits
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    call,
    is_fraction,
    is_integer,
    is_text,
    is_time,
    is_untyped,
)

_LIKE_IGNORES_CASE = ("mysql", "tsql", "sqlite")
_TSQL_LENGTH = "30"  # of a cast to varchar that gives none
_ORACLE_EMPTY = "Oracle takes the empty string for NULL."
_ORACLE_SKIPS_NULL = "Oracle skips a NULL when it joins text."


def like(node: exp.Like | exp.ILike, context: Transpilation) -> exp.Expr | None:
    new: exp.Expr = node
    pattern = node.expression
    if (context.comes_from(*TSQL) or context.goes_to(*TSQL)) and (
        not pattern.is_string or "[" in pattern.name
    ):
        context.may_differ("LIKE", node, "Only SQL Server reads [a-c] as a set of characters.")
    if isinstance(node, exp.Like) and context.comes_from(*_LIKE_IGNORES_CASE):
        context.rewrote("LIKE", node, f"By default it ignores case in {context.source}.")
        new = exp.ILike(**node.copy().args)
    elif isinstance(node, exp.Like) and context.goes_to(*_LIKE_IGNORES_CASE):
        context.may_differ("LIKE", node, f"By default it ignores case in {context.target}.")
    if pattern.is_string and "\\" in pattern.name and not isinstance(node.parent, exp.Escape):
        if context.source_only.backslash_escapes_like:
            context.rewrote("LIKE", node, f"A backslash escapes in {context.source}.")
            return exp.Escape(this=new.copy(), expression=exp.Literal.string("\\"))
        if context.target_only.backslash_escapes_like:
            context.rewrote("LIKE", node, f"A backslash escapes in {context.target}.")
            new.set("expression", exp.Literal.string(pattern.name.replace("\\", "\\\\")))
    return new


def comparison(node: exp.Expr, context: Transpilation) -> None:
    operands = list(node.iter_expressions())
    if isinstance(node, exp.Case):
        operands = [node.this] if node.this else []
    elif isinstance(node, exp.Window):
        operands = node.args.get("partition_by") or []
    elif isinstance(node, exp.SetOperation):
        operands = [item.unalias() for item in node.selects] if node.args.get("distinct") else []
    elif isinstance(node, exp.Distinct | exp.Group) and isinstance(node.parent, exp.Select):
        operands += [item.unalias() for item in node.parent.selects]
    if not any(map(is_text, operands)):
        return
    if context.source_only.ignores_case or context.target_only.ignores_case:
        detail = "By default MySQL and SQL Server ignore case when they compare or group text."
        context.may_differ("text comparison", node, detail)
    if context.source_only.ignores_trailing_blanks or context.target_only.ignores_trailing_blanks:
        context.may_differ(
            "trailing blanks", node, "SQL Server and Redshift take 'a ' to equal 'a'."
        )


def search_case(node: exp.StrPosition | exp.Replace, context: Transpilation) -> None:
    if isinstance(node, exp.Replace):
        differs = context.comes_from(*TSQL) or context.goes_to(*TSQL)
    else:
        differs = context.source_only.ignores_case or context.target_only.ignores_case
    if differs:
        context.may_differ(
            "text search", node, "By default one engine ignores case, and the other does not."
        )


def plus(node: exp.Add, context: Transpilation) -> exp.Expr | None:
    if not context.comes_from(*TSQL, "redshift"):
        return None
    sides = node.this, node.expression
    has_words = any(side.is_string and not side.name.strip().isdigit() for side in sides)
    if all(map(is_text, sides)) or (has_words and any(map(is_untyped, sides))):
        context.rewrote("+ on text", node, f"It joins text in {context.source}.")
        node.type = exp.DataType.build("text")
        return exp.DPipe(this=sides[0], expression=sides[1])
    if any(map(is_text, sides)) or all(map(is_untyped, sides)):
        context.may_differ(
            "+ on text", node, f"{context.source} joins two texts, and adds text to a number."
        )
    return None


def text_cast(node: exp.Cast, context: Transpilation) -> exp.Expr | None:
    if not node.to.is_type(*exp.DataType.TEXT_TYPES):
        return None
    value, size = node.this, [part.name for part in node.to.expressions]
    if isinstance(value, exp.JSONExtract) and context.comes_from("snowflake"):
        context.rewrote("cast to text", node, "Snowflake drops the quotes of a JSON string.")
        node.set("this", exp.JSONExtractScalar(this=value.this, expression=value.expression))
    is_moment = value.is_type(*exp.DataType.TEMPORAL_TYPES) and context.source != "postgres"
    is_own_format = context.comes_from("oracle", *TSQL) or not value.is_type("date")
    if value.is_type(*exp.DataType.REAL_TYPES, "timestamptz", "interval") or (
        is_moment and is_own_format
    ):
        context.may_differ("cast to text", node, "Engines write fractions and times differently.")
    if node.to.is_type("char", "nchar") and context.comes_from("oracle", *TSQL):
        context.may_differ(
            "cast to text", node, f"{context.source} pads the text with blanks to the length."
        )
    if context.comes_from(*TSQL) and not (size or node.to.is_type("text") or is_integer(value)):
        size = [_TSQL_LENGTH]
    if not (size and size[0].isdigit() and context.source_only.text_cast_truncates):
        return None
    context.rewrote("cast to text", node, f"{context.source} cuts the text to the length.")
    return exp.Left(this=exp.cast(node.this, "text"), expression=exp.Literal.number(size[0]))


def formatted_text(node: exp.Convert | exp.ToChar, context: Transpilation) -> exp.Expr | None:
    """Text in a format that the engine chooses: CONVERT with a style, TO_CHAR with no pattern."""
    if isinstance(node, exp.ToChar):
        if not (node.args.get("format") or is_integer(node.this) or is_text(node.this)):
            context.may_differ(
                "cast to text", node, "Engines write fractions and times differently."
            )
        return None
    if not context.comes_from(*TSQL):
        return None
    context.may_differ("CONVERT", node, "Only the common styles of dates are ported.")
    size = [part.name for part in node.this.expressions]
    if not (node.this.is_type(*exp.DataType.TEXT_TYPES) and size and size[0].isdigit()):
        return None
    return exp.Left(this=node.copy(), expression=exp.Literal.number(size[0]))


def position(node: exp.StrPosition, context: Transpilation) -> None:
    start, occurrence = node.args.get("position"), node.args.get("occurrence")
    if occurrence and occurrence.is_int and occurrence.to_py() == 1:
        node.set("occurrence", None)
    if start and not (start.is_int and start.to_py() > 0):
        context.may_differ("text search", node, "Engines read a start below 1 differently.")


def substring(node: exp.Substring, context: Transpilation) -> exp.Expr | None:
    start, length = node.args.get("start"), node.args.get("length")
    if start and start.is_string and not length and context.comes_from("postgres"):
        context.may_differ(
            "regular expression", node, "With no match, Postgres gives NULL and others ''."
        )
        group = exp.Literal.number(int("(" in start.name.replace("\\(", "").replace("(?", "")))
        return exp.RegexpExtract(this=node.this, expression=start, group=group)
    if start and start.is_int and start.to_py() < 1:
        context.may_differ("substring", node, "Engines read a start below 1 differently.")
    return None


def regex(node: exp.Expr, context: Transpilation) -> exp.Expr | None:
    context.may_differ(
        "regular expression", node, "Engines differ in syntax, case and what they replace."
    )
    if type(node) is not exp.RegexpLike or node.args.get("flag"):
        return None
    detail = "Snowflake matches the whole text, and others any part."
    if context.goes_to("snowflake"):
        context.rewrote("regular expression", node, detail)
        return exp.paren(call("REGEXP_INSTR", node.this, node.expression) > 0)
    if context.comes_from("snowflake") and context.target != "duckdb" and node.expression.is_string:
        context.rewrote("regular expression", node, detail)
        node.set("expression", exp.Literal.string(f"^(?:{node.expression.name})$"))
    return None


def length(node: exp.Length, context: Transpilation) -> None:
    if context.comes_from(*MYSQL) and node.args.get("binary"):
        context.may_differ(
            "length", node, "MySQL's LENGTH counts bytes, and others count characters."
        )
    detail = "SQL Server's LEN does not count trailing blanks."
    if context.comes_from(*TSQL):
        context.rewrote("length", node, detail)
        node.set("this", call("RTRIM", node.this, exp.Literal.string(" ")))
    elif context.goes_to(*TSQL):
        context.may_differ("length", node, detail)
    elif context.comes_from("redshift"):
        context.may_differ(
            "length", node, "Redshift does not count the trailing blanks of a char(n)."
        )


def order(node: exp.Ordered, context: Transpilation) -> None:
    if engine(context.source).NULL_ORDERING != engine(context.target).NULL_ORDERING:
        context.rewrote("NULL order", node, "The engines put NULLs at different ends.")
    by_locale = traits(context.source).sorts_by_locale or traits(context.target).sorts_by_locale
    if by_locale and is_text(_sort_key(node)):
        context.may_differ("text order", node, "It follows each database's collation.")


def _sort_key(node: exp.Ordered) -> exp.Expr:
    """What a position or an alias stands for."""
    key: exp.Expr = node.this
    query = node.parent.parent if node.parent else None
    for place, output in enumerate(query.selects if isinstance(query, exp.Query) else (), 1):
        if key.name.lower() == (str(place) if key.is_int else output.alias.lower() or None):
            return output.unalias()
    return key


def empty_string(node: exp.Literal, context: Transpilation) -> exp.Expr | None:
    if not node.is_string or node.name or isinstance(node.parent, exp.GroupConcat):
        return None
    if context.goes_to("oracle"):
        context.may_differ("empty string", node, _ORACLE_EMPTY)
    elif context.comes_from("oracle"):
        context.rewrote("empty string", node, _ORACLE_EMPTY)
        return exp.null()
    return None


def empty_result(node: exp.Expr, context: Transpilation) -> exp.Expr | None:
    """Of a function that may leave nothing of a text."""
    if not context.comes_from("oracle"):
        return None
    context.rewrote("empty string", node, _ORACLE_EMPTY)
    new = node.copy()
    if isinstance(new, exp.Replace):  # a NULL to find or to put in its place stands for ''
        for part in ("expression", "replacement"):
            new.set(part, _or_empty(new.args.get(part) or exp.null()))
    return exp.Nullif(this=new, expression=exp.Literal.string(""))


def concatenation(node: exp.DPipe | exp.Concat, context: Transpilation) -> exp.Expr | None:
    if context.goes_to("oracle"):
        context.may_differ("joining text", node, _ORACLE_SKIPS_NULL)
    elif context.comes_from("oracle"):
        is_inner = isinstance(node, exp.DPipe) and isinstance(node.parent, exp.DPipe)
        return None if is_inner else _oracle_concat(node, context)
    elif isinstance(node, exp.Concat) and context.comes_from("redshift"):
        context.rewrote("joining text", node, "Redshift's concat gives NULL if a part is NULL.")
        return _joined_with_pipes(node.expressions)
    elif isinstance(node, exp.Concat) and node.args.get("coalesce") and context.goes_to("redshift"):
        context.rewrote("joining text", node, "Redshift's concat gives NULL if a part is NULL.")
        return _joined_with_pipes([_or_empty(_as_text(part)) for part in node.expressions])
    return None


def isnull(node: exp.Coalesce, context: Transpilation) -> None:
    if not (node.args.get("is_null") and context.comes_from(*TSQL)):
        return
    value, other = node.this, node.expressions[0]
    detail = "SQL Server cuts the second value to fit the type of the first."
    if is_integer(value) and is_fraction(other):
        context.rewrote("ISNULL", node, detail)
        node.set("expressions", [exp.cast(exp.Trunc(this=other), "bigint")])
    elif not is_integer(other) and not (other.is_string and len(other.name) < 2):
        context.may_differ("ISNULL", node, detail)


def empty_aggregate(node: exp.CountIf | exp.GroupConcat, context: Transpilation) -> exp.Expr | None:
    """Over no value but NULL, some engines give NULL and others do not."""
    if (
        isinstance(node, exp.CountIf)
        and context.source == "bigquery"
        and context.target == "duckdb"
    ):
        context.rewrote("COUNTIF", node, "With no value to test, BigQuery gives 0 and DuckDB NULL.")
        return exp.Count(this=exp.case().when(node.this, exp.Literal.number(1)))
    if isinstance(node, exp.GroupConcat) and context.comes_from("snowflake"):
        context.may_differ(
            "LISTAGG", node, "With no value to join, Snowflake gives '' and others NULL."
        )
    return None


def _oracle_concat(node: exp.Expr, context: Transpilation) -> exp.Expr:
    context.rewrote("joining text", node, _ORACLE_SKIPS_NULL)
    parts = list(_parts(node))
    if any(is_fraction(part) or is_time(part) for part in parts):
        context.may_differ("cast to text", node, "Engines write fractions and times differently.")
    if traits(context.target).concat_skips_null:
        joined = call("CONCAT", *parts)
    else:
        joined = _joined_with_pipes([_or_empty(_as_text(part)) for part in parts])
    if any(part.is_string for part in parts):
        return joined
    return exp.Nullif(this=joined.unnest(), expression=exp.Literal.string(""))


def _parts(node: exp.Expr) -> Iterator[exp.Expr]:
    for part in node.flatten() if isinstance(node, exp.DPipe) else node.expressions:
        yield part.copy()


def _joined_with_pipes(parts: list[exp.Expr]) -> exp.Expr:
    closed = [exp.paren(part) if isinstance(part, exp.Binary) else part for part in parts]
    return exp.paren(reduce(lambda left, right: exp.DPipe(this=left, expression=right), closed))


def _as_text(node: exp.Expr) -> exp.Expr:
    return node if isinstance(node, exp.Null) or is_text(node) else exp.cast(node, "text")


def _or_empty(node: exp.Expr) -> exp.Expr:
    empty = exp.Literal.string("")
    if isinstance(node, exp.Null):
        return empty
    return node if node.is_string else exp.Coalesce(this=node, expressions=[empty])
