"""Text that engines match, cut and sort differently."""

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, POSTGRES, SPARK, engine
from ssev_dbt.sql.porting.passage import Passage, call

_BACKSLASH_ESCAPES = (*POSTGRES, *MYSQL, *SPARK, "bigquery", "clickhouse")
_IGNORES_CASE = ("mysql", "tsql")
_CAST_CUTS = (*POSTGRES, *MYSQL, "tsql")
_SORTS_BY_LOCALE = ("postgres", *_IGNORES_CASE)


def like(node: exp.Like | exp.ILike, way: Passage) -> exp.Expr | None:
    new: exp.Expr = node
    pattern = node.expression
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


def comparison(node: exp.Expr, way: Passage) -> None:
    differs = way.leaves(*_IGNORES_CASE) or way.enters(*_IGNORES_CASE)
    if differs and any(map(_is_text, node.iter_expressions())):
        detail = "By default MySQL and SQL Server ignore case when they compare or group text."
        way.doubt("text comparison", node, detail)


def text_cast(node: exp.Cast, way: Passage) -> exp.Expr | None:
    if not node.to.is_type(*exp.DataType.TEXT_TYPES):
        return None
    if node.this.is_type(*exp.DataType.REAL_TYPES, "timestamptz", "interval"):
        way.doubt("cast to text", node, "Engines write fractions and times differently.")
    size = [part.name for part in node.to.expressions]
    if not (size and size[0].isdigit() and way.leaves(*_CAST_CUTS)):
        return None
    way.mended("cast to text", node, f"{way.source} cuts the text to the length.")
    return exp.Left(this=exp.cast(node.this, "text"), expression=exp.Literal.number(size[0]))


def substring(node: exp.Substring, way: Passage) -> exp.Expr | None:
    start, length = node.args.get("start"), node.args.get("length")
    if start and start.is_string and not length and way.leaves("postgres"):
        way.doubt("regular expression", node, "With no match, Postgres gives NULL and others ''.")
        group = exp.Literal.number(int("(" in start.name.replace("\\(", "").replace("(?", "")))
        return exp.RegexpExtract(this=node.this, expression=start, group=group)
    if start and start.is_int and start.to_py() < 1:
        way.doubt("substring", node, "Engines read a start below 1 differently.")
    return None


def regex(node: exp.Expr, way: Passage) -> exp.Expr | None:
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


def length(node: exp.Length, way: Passage) -> None:
    if way.leaves(*MYSQL) and node.args.get("binary"):
        way.doubt("length", node, "MySQL's LENGTH counts bytes, and others count characters.")


def order(node: exp.Ordered, way: Passage) -> None:
    if engine(way.source).NULL_ORDERING != engine(way.target).NULL_ORDERING:
        way.mended("NULL order", node, "The engines put NULLs at different ends.")
    by_locale = way.source in _SORTS_BY_LOCALE or way.target in _SORTS_BY_LOCALE
    if by_locale and _is_text(node.this):
        way.doubt("text order", node, "It follows each database's collation.")


def _is_text(node: exp.Expr) -> bool:
    return node.is_string or node.is_type(*exp.DataType.TEXT_TYPES)
