"""Arithmetic that engines spell alike and work out differently."""

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, POSTGRES, SPARK, engine
from ssev_dbt.sql.transpile.transpilation import (
    ONE_INTEGER_TYPE,
    TSQL,
    WHOLE_AVERAGE,
    Transpilation,
    call,
    is_float,
    is_fraction,
    is_text,
    is_untyped,
    is_whole,
)

_BARE_DECIMAL = {"postgres": (38, 12), "bigquery": (38, 9), "mysql": (10, 0), "sqlite": (38, 12)}
_BARE_DECIMAL |= {"oracle": (38, 12), "tsql": (18, 0), "fabric": (18, 0), "redshift": (18, 0)}
_FIXED_PLACES = ("snowflake", "redshift", *TSQL, *MYSQL)
_READS_TEXT_ITS_OWN_WAY = ("bigquery", "sqlite", *TSQL, *MYSQL)
_CAST_TRUNCATES = ("sqlite", "tsql", "fabric", "clickhouse", *SPARK)
_FLOATS_TO_EVEN = ("postgres", "mysql")
_LOG_IS_BASE_10 = (*POSTGRES, "duckdb", "sqlite")
_GREATEST_SKIPS_NULL = (*POSTGRES, *SPARK, "duckdb", "tsql")


def division(node: exp.Div, way: Transpilation) -> exp.Expr | None:
    sides = node.this, node.expression
    if way.target == "duckdb" and node.is_type("decimal"):
        way.doubt("decimal division", node, "DuckDB divides in floating point: last digits differ.")
    if not node.args.get("typed") or engine(way.target).TYPED_DIVISION:
        return None
    if not all(is_whole(side) or is_untyped(side) for side in sides):
        return None
    if not all(map(is_whole, sides)):
        detail = f"The types are unknown. If both are integers, {way.source} drops the fraction."
        way.doubt("integer division", node, f"{detail} The port keeps it.")
        return None
    if way.source == "postgres" and way.target in ONE_INTEGER_TYPE and node.find(exp.Sum):
        detail = "The port drops the fraction, which Postgres keeps if it summed a bigint."
        way.doubt("integer division", node, detail)
    way.mended("integer division", node, f"7 / 2 is 3 in {way.source}, and 3.5 in {way.target}.")
    if way.target in ("duckdb", "bigquery", "snowflake", *MYSQL, *SPARK):
        return exp.IntDiv(this=sides[0], expression=sides[1])
    return exp.cast(call("TRUNC", exp.Div(this=sides[0], expression=sides[1])), "bigint")


def whole_division(node: exp.IntDiv, way: Transpilation) -> exp.Expr | None:
    sides = node.this, node.expression
    if not (way.enters("duckdb") and way.source in MYSQL) or all(map(is_whole, sides)):
        return None
    way.mended("DIV", node, "DuckDB's // keeps the fraction unless both sides are integers.")
    return exp.cast(exp.Trunc(this=node.copy()), "bigint")


def kept_places(node: exp.Div | exp.Avg, way: Transpilation) -> None:
    is_cut = node.args.get("typed") or (isinstance(node, exp.Avg) and way.source in WHOLE_AVERAGE)
    operands = list(node.iter_expressions())
    is_exact = any(map(is_fraction, operands)) or not is_cut
    if way.source in _FIXED_PLACES and is_exact and not any(map(is_float, operands)):
        way.doubt("decimal places", node, f"{way.source} keeps only a few places of a quotient.")


def average(node: exp.Avg | exp.Window, way: Transpilation) -> exp.Expr | None:
    """A window is mended whole, since nothing may stand between a function and its OVER."""
    mean = node.this if isinstance(node, exp.Window) else node
    if not isinstance(mean, exp.Avg) or (node is mean and isinstance(node.parent, exp.Window)):
        return None
    leaves, enters = way.leaves(*WHOLE_AVERAGE), way.enters(*WHOLE_AVERAGE)
    value = mean.this.expressions[0] if isinstance(mean.this, exp.Distinct) else mean.this
    detail = "SQL Server and Redshift drop the fraction from an average of integers."
    if (leaves or enters) and is_untyped(value):
        way.doubt("average of integers", node, f"The type is unknown. {detail}")
    elif leaves and is_whole(value):
        way.mended("average of integers", node, detail)
        return exp.cast(exp.Trunc(this=node.copy()), "bigint")
    elif enters and is_whole(value):
        way.mended("average of integers", node, detail)
        value.replace(exp.cast(value, "double"))
    return None


def power(node: exp.Pow, way: Transpilation) -> exp.Expr | None:
    if not way.leaves(*TSQL) or is_float(node.this):
        return None
    detail = "SQL Server gives it the type of its base, and drops what does not fit."
    if not is_whole(node.this):
        way.doubt("power", node, detail)
        return None
    way.mended("power", node, detail)
    return exp.cast(exp.Trunc(this=node.copy()), "bigint")


def spread(node: exp.Stddev | exp.Variance, way: Transpilation) -> None:
    if way.leaves("oracle") or way.enters("oracle"):
        way.doubt("spread of one row", node, "Oracle gives 0, and others NULL.")


def named_type(node: exp.Cast, way: Transpilation) -> None:
    """Types whose name is another type's in the target."""
    if node.to.is_type("float") and not node.to.expressions and way.leaves("oracle", *TSQL):
        node.set("to", exp.DataType.build("double"))
    elif node.to.is_type("bit") and way.leaves(*TSQL):
        way.mended("cast to bit", node, "It is true or false, and not a string of bits.")
        node.set("to", exp.DataType.build("boolean"))
    elif node.to.this in (exp.DataType.Type.MONEY, exp.DataType.Type.SMALLMONEY) and way.leaves(
        *TSQL
    ):
        node.set("to", exp.DataType.build("decimal(19, 4)"))


def from_text(node: exp.ToNumber, way: Transpilation) -> exp.Expr | None:
    if not way.leaves("oracle") or len(list(node.iter_expressions())) > 1:
        return None
    way.mended("to_number", node, "It becomes a cast that keeps 12 places.")
    return exp.cast(node.this, "decimal(38, 12)")


def decimal_cast(node: exp.Cast, way: Transpilation) -> exp.Expr | None:
    if not node.to.is_type("decimal"):
        return None
    size = [part.name for part in node.to.expressions]
    if way.target == "bigquery" and size:
        way.mended("numeric cast", node, "A cast in BigQuery takes no scale, so the port rounds.")
        return exp.Round(this=node.copy(), decimals=exp.Literal.number([*size, 0][1]))
    if not size and way.source in _BARE_DECIMAL and way.target != "bigquery":
        digits, scale = _BARE_DECIMAL[way.source]
        detail = f"With no scale given, {way.target} keeps other places. The port keeps {scale}."
        way.mended("numeric cast", node, detail)
        node.set("to", exp.DataType.build(f"decimal({digits}, {scale})"))
    return None


def integer_cast(node: exp.Cast, way: Transpilation) -> exp.Expr | None:
    value = node.this
    if not node.to.is_type(*exp.DataType.INTEGER_TYPES) or is_whole(value):
        return None
    detail = "Engines round or cut a fraction differently."
    to_even = ("postgres", "duckdb")  # for floats; every engine that rounds takes 2.5 exact to 3
    tie_moves = (is_float(value) and way.enters(*to_even)) or (
        value.is_type("decimal") and way.target == "duckdb" and value.find(exp.Div, exp.Avg)
    )
    if way.leaves(*_CAST_TRUNCATES) and is_fraction(value):
        way.mended("cast to integer", node, detail)
        node.set("this", exp.Trunc(this=value))
    elif is_fraction(value) and (way.enters(*_CAST_TRUNCATES) or tie_moves):
        way.mended("cast to integer", node, detail)
        exact = exp.cast(value, "decimal") if way.target == "postgres" else value
        node.set("this", exp.Round(this=exact))
    elif is_untyped(value) or (is_float(value) and way.leaves(*to_even)):
        way.doubt("cast to integer", node, detail)
    elif is_text(value) and way.source in _READS_TEXT_ITS_OWN_WAY:
        way.doubt("cast to integer", node, "Engines read text such as '1.5', '1a' and '' apart.")
    return None


def rounding(node: exp.Round, way: Transpilation) -> exp.Expr | None:
    value, places = node.this, node.args.get("decimals")
    if (cuts := node.args.get("truncate")) and cuts.is_int and way.leaves(*TSQL):
        way.mended("rounding", node, "A third argument other than 0 cuts, and does not round.")
        node.set("truncate", None)
        return exp.Trunc(this=value, decimals=places) if cuts.to_py() else None
    detail = "Postgres and MySQL round a float's half to even, and others away from zero."
    if way.target == "postgres" and not value.is_type("decimal") and not is_whole(value):
        if places or way.source not in _FLOATS_TO_EVEN:
            way.mended("rounding", node, "Postgres rounds as others do only on a numeric.")
            node.set("this", exp.cast(value, "decimal"))
    elif way.leaves(*_FLOATS_TO_EVEN) and is_float(value) and way.target == "duckdb":
        way.mended("rounding", node, detail)
        return call("ROUND_EVEN", value, places or exp.Literal.number(0))
    elif way.leaves(*_FLOATS_TO_EVEN) or way.enters(*_FLOATS_TO_EVEN):
        is_numeric = way.source == "postgres" and places
        if not is_numeric and (is_float(value) or is_untyped(value)):
            way.doubt("rounding", node, detail)
    return None


def logarithm(node: exp.Log, way: Transpilation) -> exp.Expr | None:
    if node.expression or not way.leaves(*_LOG_IS_BASE_10):
        return None
    way.mended("log", node, f"With one argument it is base 10 in {way.source}.")
    return exp.Log(this=exp.Literal.number(10), expression=node.this)


def extreme(node: exp.Greatest | exp.Least, way: Transpilation) -> exp.Expr | None:
    leaves, enters = way.leaves(*_GREATEST_SKIPS_NULL), way.enters(*_GREATEST_SKIPS_NULL)
    if way.source == "oracle":  # sqlglot takes it to skip them
        node.set("ignore_nulls", False)
    if not node.expressions or not (leaves or enters):
        return None
    way.mended("greatest and least", node, "Some engines skip a NULL, and others return it.")
    if way.target in ("duckdb", "snowflake"):  # sqlglot sees to these
        return None
    values = [node.this, *node.expressions]
    if node.args.get("ignore_nulls") and leaves:
        turns = (values[start:] + values[:start] for start in range(len(values)))
        filled = (call("COALESCE", *(value.copy() for value in turn)) for turn in turns)
        first, *rest = filled
        return type(node)(this=first, expressions=rest, ignore_nulls=False)
    if not node.args.get("ignore_nulls") and enters:
        any_null = exp.or_(*(value.is_(exp.null()) for value in values))
        return exp.case().when(any_null, exp.null()).else_(node.copy())
    return None
