"""Text that engines match, cut and sort differently."""

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, POSTGRES, SPARK, engine
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    call,
    is_text,
    is_untyped,
    is_whole,
)

_BACKSLASH_ESCAPES = (*POSTGRES, *MYSQL, *SPARK, "bigquery", "clickhouse")
_IGNORES_CASE = ("mysql", "tsql")
_IGNORES_TRAILING_BLANKS = (*TSQL, "redshift")
_CAST_CUTS = (*POSTGRES, *MYSQL, "tsql", "oracle")
_TSQL_LENGTH = "30"  # of a cast to varchar that gives none
_SORTS_BY_LOCALE = ("postgres", *_IGNORES_CASE)


def like(node: exp.Like | exp.ILike, way: Transpilation) -> exp.Expr | None:
    new: exp.Expr = node
    pattern = node.expression
    if (way.leaves(*TSQL) or way.enters(*TSQL)) and (not pattern.is_string or "[" in pattern.name):
        way.doubt("LIKE", node, "Only SQL Server reads [a-c] as a set of characters.")
    if isinstance(node, exp.Like) and way.leaves(*_IGNORES_CASE, "sqlite"):
        way.mended("LIKE", node, f"By default it ignores case in {way.source}.")
        new = exp.ILike(**node.copy().args)
    elif isinstance(node, exp.Like) and way.enters(*_IGNORES_CASE, "sqlite"):
        way.doubt("LIKE", node, f"By default it ignores case in {way.target}.")
    if pattern.is_string and "\\" in pattern.name and not isinstance(node.parent, exp.Escape):
        if way.leaves(*_BACKSLASH_ESCAPES):
            way.mended("LIKE", node, f"A backslash escapes in {way.source}.")
            return exp.Escape(this=new.copy(), expression=exp.Literal.string("\\"))
        if way.enters(*_BACKSLASH_ESCAPES):
            way.mended("LIKE", node, f"A backslash escapes in {way.target}.")
            new.set("expression", exp.Literal.string(pattern.name.replace("\\", "\\\\")))
    return new


def comparison(node: exp.Expr, way: Transpilation) -> None:
    operands = list(node.iter_expressions())
    if isinstance(node, exp.Case):
        operands = [node.this] if node.this else []
    elif isinstance(node, exp.Window):
        operands = node.args.get("partition_by") or []
    elif isinstance(node, exp.SetOperation):
        operands = [each.unalias() for each in node.selects] if node.args.get("distinct") else []
    elif isinstance(node, exp.Distinct | exp.Group) and isinstance(node.parent, exp.Select):
        operands += [each.unalias() for each in node.parent.selects]
    if not any(map(is_text, operands)):
        return
    if way.leaves(*_IGNORES_CASE) or way.enters(*_IGNORES_CASE):
        detail = "By default MySQL and SQL Server ignore case when they compare or group text."
        way.doubt("text comparison", node, detail)
    if way.leaves(*_IGNORES_TRAILING_BLANKS) or way.enters(*_IGNORES_TRAILING_BLANKS):
        way.doubt("trailing blanks", node, "SQL Server and Redshift take 'a ' to equal 'a'.")


def search_case(node: exp.StrPosition | exp.Replace, way: Transpilation) -> None:
    engines = TSQL if isinstance(node, exp.Replace) else _IGNORES_CASE
    if way.leaves(*engines) or way.enters(*engines):
        way.doubt(
            "text search", node, "By default one engine ignores case, and the other does not."
        )


def plus(node: exp.Add, way: Transpilation) -> exp.Expr | None:
    if not way.leaves(*TSQL, "redshift"):
        return None
    sides = node.this, node.expression
    has_words = any(side.is_string and not side.name.strip().isdigit() for side in sides)
    if all(map(is_text, sides)) or (has_words and any(map(is_untyped, sides))):
        way.mended("+ on text", node, f"It joins text in {way.source}.")
        node.type = exp.DataType.build("text")
        return exp.DPipe(this=sides[0], expression=sides[1])
    if any(map(is_text, sides)) or all(map(is_untyped, sides)):
        way.doubt("+ on text", node, f"{way.source} joins two texts, and adds text to a number.")
    return None


def text_cast(node: exp.Cast, way: Transpilation) -> exp.Expr | None:
    if not node.to.is_type(*exp.DataType.TEXT_TYPES):
        return None
    value, size = node.this, [part.name for part in node.to.expressions]
    if isinstance(value, exp.JSONExtract) and way.leaves("snowflake"):
        way.mended("cast to text", node, "Snowflake drops the quotes of a JSON string.")
        node.set("this", exp.JSONExtractScalar(this=value.this, expression=value.expression))
    is_moment = value.is_type(*exp.DataType.TEMPORAL_TYPES) and way.source != "postgres"
    is_own_format = way.leaves("oracle", *TSQL) or not value.is_type("date")
    if value.is_type(*exp.DataType.REAL_TYPES, "timestamptz", "interval") or (
        is_moment and is_own_format
    ):
        way.doubt("cast to text", node, "Engines write fractions and times differently.")
    if node.to.is_type("char", "nchar") and way.leaves("oracle", *TSQL):
        way.doubt("cast to text", node, f"{way.source} pads the text with blanks to the length.")
    if way.leaves(*TSQL) and not (size or node.to.is_type("text") or is_whole(value)):
        size = [_TSQL_LENGTH]
    if not (size and size[0].isdigit() and way.leaves(*_CAST_CUTS)):
        return None
    way.mended("cast to text", node, f"{way.source} cuts the text to the length.")
    return exp.Left(this=exp.cast(node.this, "text"), expression=exp.Literal.number(size[0]))


def styled(node: exp.Convert | exp.ToChar, way: Transpilation) -> exp.Expr | None:
    """Text in a format that the engine chooses: CONVERT with a style, TO_CHAR with no pattern."""
    if isinstance(node, exp.ToChar):
        if not (node.args.get("format") or is_whole(node.this) or is_text(node.this)):
            way.doubt("cast to text", node, "Engines write fractions and times differently.")
        return None
    if not way.leaves(*TSQL):
        return None
    way.doubt("CONVERT", node, "Only the common styles of dates are ported.")
    size = [part.name for part in node.this.expressions]
    if not (node.this.is_type(*exp.DataType.TEXT_TYPES) and size and size[0].isdigit()):
        return None
    return exp.Left(this=node.copy(), expression=exp.Literal.number(size[0]))


def position(node: exp.StrPosition, way: Transpilation) -> None:
    start, occurrence = node.args.get("position"), node.args.get("occurrence")
    if occurrence and occurrence.is_int and occurrence.to_py() == 1:
        node.set("occurrence", None)
    if start and not (start.is_int and start.to_py() > 0):
        way.doubt("text search", node, "Engines read a start below 1 differently.")


def substring(node: exp.Substring, way: Transpilation) -> exp.Expr | None:
    start, length = node.args.get("start"), node.args.get("length")
    if start and start.is_string and not length and way.leaves("postgres"):
        way.doubt("regular expression", node, "With no match, Postgres gives NULL and others ''.")
        group = exp.Literal.number(int("(" in start.name.replace("\\(", "").replace("(?", "")))
        return exp.RegexpExtract(this=node.this, expression=start, group=group)
    if start and start.is_int and start.to_py() < 1:
        way.doubt("substring", node, "Engines read a start below 1 differently.")
    return None


def regex(node: exp.Expr, way: Transpilation) -> exp.Expr | None:
    way.doubt("regular expression", node, "Engines differ in syntax, case and what they replace.")
    if type(node) is not exp.RegexpLike or node.args.get("flag"):
        return None
    detail = "Snowflake matches the whole text, and others any part."
    if way.enters("snowflake"):
        way.mended("regular expression", node, detail)
        return exp.paren(call("REGEXP_INSTR", node.this, node.expression) > 0)
    if way.leaves("snowflake") and way.target != "duckdb" and node.expression.is_string:
        way.mended("regular expression", node, detail)
        node.set("expression", exp.Literal.string(f"^(?:{node.expression.name})$"))
    return None


def length(node: exp.Length, way: Transpilation) -> None:
    if way.leaves(*MYSQL) and node.args.get("binary"):
        way.doubt("length", node, "MySQL's LENGTH counts bytes, and others count characters.")
    detail = "SQL Server's LEN does not count trailing blanks."
    if way.leaves(*TSQL):
        way.mended("length", node, detail)
        node.set("this", call("RTRIM", node.this, exp.Literal.string(" ")))
    elif way.enters(*TSQL):
        way.doubt("length", node, detail)
    elif way.leaves("redshift"):
        way.doubt("length", node, "Redshift does not count the trailing blanks of a char(n).")


def order(node: exp.Ordered, way: Transpilation) -> None:
    if engine(way.source).NULL_ORDERING != engine(way.target).NULL_ORDERING:
        way.mended("NULL order", node, "The engines put NULLs at different ends.")
    by_locale = way.source in _SORTS_BY_LOCALE or way.target in _SORTS_BY_LOCALE
    if by_locale and is_text(_sort_key(node)):
        way.doubt("text order", node, "It follows each database's collation.")


def _sort_key(node: exp.Ordered) -> exp.Expr:
    """What a position or an alias stands for."""
    key: exp.Expr = node.this
    query = node.parent.parent if node.parent else None
    for place, output in enumerate(query.selects if isinstance(query, exp.Query) else (), 1):
        if key.name.lower() == (str(place) if key.is_int else output.alias.lower() or None):
            return output.unalias()
    return key
