"""Rewrites for arithmetic that engines write alike and compute differently."""

from sqlglot import exp

from ssev_dbt.sql.dialects import MYSQL, SPARK, engine, traits
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    Transpilation,
    call,
    is_float,
    is_fraction,
    is_integer,
    is_text,
    is_untyped,
)

_MONEY = (exp.DataType.Type.MONEY, exp.DataType.Type.SMALLMONEY)


def division(node: exp.Div, context: Transpilation) -> exp.Expr | None:
    sides = node.this, node.expression
    if context.target == "duckdb" and node.is_type("decimal"):
        context.may_differ(
            "decimal division", node, "DuckDB divides in floating point: last digits differ."
        )
    if not node.args.get("typed") or engine(context.target).TYPED_DIVISION:
        return None
    if not all(is_integer(side) or is_untyped(side) for side in sides):
        return None
    if not all(map(is_integer, sides)):
        detail = (
            f"The types are unknown. If both are integers, {context.source} drops the fraction."
        )
        context.may_differ("integer division", node, f"{detail} The port keeps it.")
        return None
    if (
        context.source == "postgres"
        and traits(context.target).has_one_integer_type
        and node.find(exp.Sum)
    ):
        detail = "The port drops the fraction, which Postgres keeps if it summed a bigint."
        context.may_differ("integer division", node, detail)
    context.rewrote(
        "integer division", node, f"7 / 2 is 3 in {context.source}, and 3.5 in {context.target}."
    )
    if context.target in ("duckdb", "bigquery", "snowflake", *MYSQL, *SPARK):
        return exp.IntDiv(this=sides[0], expression=sides[1])
    return exp.cast(call("TRUNC", exp.Div(this=sides[0], expression=sides[1])), "bigint")


def integer_division(node: exp.IntDiv, context: Transpilation) -> exp.Expr | None:
    sides = node.this, node.expression
    if not (context.goes_to("duckdb") and context.source in MYSQL) or all(map(is_integer, sides)):
        return None
    context.rewrote("DIV", node, "DuckDB's // keeps the fraction unless both sides are integers.")
    return exp.cast(exp.Trunc(this=node.copy()), "bigint")


def quotient_scale(node: exp.Div | exp.Avg, context: Transpilation) -> None:
    is_cut = node.args.get("typed") or (
        isinstance(node, exp.Avg) and traits(context.source).integer_avg_truncates
    )
    operands = list(node.iter_expressions())
    is_exact = any(map(is_fraction, operands)) or not is_cut
    if (
        traits(context.source).division_has_fixed_scale
        and is_exact
        and not any(map(is_float, operands))
    ):
        context.may_differ(
            "decimal places", node, f"{context.source} keeps only a few places of a quotient."
        )


def average(node: exp.Avg | exp.Window, context: Transpilation) -> exp.Expr | None:
    """A window is rewritten whole, since nothing may stand between a function and its OVER."""
    mean = node.this if isinstance(node, exp.Window) else node
    if not isinstance(mean, exp.Avg) or (node is mean and isinstance(node.parent, exp.Window)):
        return None
    source_only, target_only = (
        context.source_only.integer_avg_truncates,
        context.target_only.integer_avg_truncates,
    )
    value = mean.this.expressions[0] if isinstance(mean.this, exp.Distinct) else mean.this
    detail = "SQL Server and Redshift drop the fraction from an average of integers."
    if (source_only or target_only) and is_untyped(value):
        context.may_differ("average of integers", node, f"The type is unknown. {detail}")
    elif source_only and is_integer(value):
        context.rewrote("average of integers", node, detail)
        return exp.cast(exp.Trunc(this=node.copy()), "bigint")
    elif target_only and is_integer(value):
        context.rewrote("average of integers", node, detail)
        value.replace(exp.cast(value, "double"))
    return None


def power(node: exp.Pow, context: Transpilation) -> exp.Expr | None:
    if not context.comes_from(*TSQL) or is_float(node.this):
        return None
    detail = "SQL Server gives it the type of its base, and drops what does not fit."
    if not is_integer(node.this):
        context.may_differ("power", node, detail)
        return None
    context.rewrote("power", node, detail)
    return exp.cast(exp.Trunc(this=node.copy()), "bigint")


def variance(node: exp.Stddev | exp.Variance, context: Transpilation) -> None:
    if context.comes_from("oracle") or context.goes_to("oracle"):
        context.may_differ("spread of one row", node, "Oracle gives 0, and others NULL.")


def renamed_type(node: exp.Cast, context: Transpilation) -> None:
    """Types whose name is another type's in the target."""
    if node.to.is_type("float") and not node.to.expressions and context.comes_from("oracle", *TSQL):
        node.set("to", exp.DataType.build("double"))
    elif node.to.is_type("bit") and context.comes_from(*TSQL):
        context.rewrote("cast to bit", node, "It is true or false, and not a string of bits.")
        node.set("to", exp.DataType.build("boolean"))
    elif node.to.this in _MONEY and context.comes_from(*TSQL):
        node.set("to", exp.DataType.build("decimal(19, 4)"))


def to_number(node: exp.ToNumber, context: Transpilation) -> exp.Expr | None:
    if not context.comes_from("oracle") or len(list(node.iter_expressions())) > 1:
        return None
    context.rewrote("to_number", node, "It becomes a cast that keeps 12 places.")
    return exp.cast(node.this, "decimal(38, 12)")


def decimal_cast(node: exp.Cast, context: Transpilation) -> exp.Expr | None:
    if not node.to.is_type("decimal"):
        return None
    size = [part.name for part in node.to.expressions]
    if context.target == "bigquery" and size:
        context.rewrote(
            "numeric cast", node, "A cast in BigQuery takes no scale, so the port rounds."
        )
        return exp.Round(this=node.copy(), decimals=exp.Literal.number([*size, 0][1]))
    default = traits(context.source).default_decimal
    if not size and default and context.target != "bigquery":
        digits, scale = default
        detail = (
            f"With no scale given, {context.target} keeps other places. The port keeps {scale}."
        )
        context.rewrote("numeric cast", node, detail)
        node.set("to", exp.DataType.build(f"decimal({digits}, {scale})"))
    return None


def integer_cast(node: exp.Cast, context: Transpilation) -> exp.Expr | None:
    value = node.this
    if not node.to.is_type(*exp.DataType.INTEGER_TYPES) or is_integer(value):
        return None
    detail = "Engines round or cut a fraction differently."
    to_even = ("postgres", "duckdb")  # for floats; every engine that rounds takes 2.5 exact to 3
    tie_moves = (is_float(value) and context.goes_to(*to_even)) or (
        value.is_type("decimal") and context.target == "duckdb" and value.find(exp.Div, exp.Avg)
    )
    if context.source_only.integer_cast_truncates and is_fraction(value):
        context.rewrote("cast to integer", node, detail)
        node.set("this", exp.Trunc(this=value))
    elif is_fraction(value) and (context.target_only.integer_cast_truncates or tie_moves):
        context.rewrote("cast to integer", node, detail)
        exact = exp.cast(value, "decimal") if context.target == "postgres" else value
        node.set("this", exp.Round(this=exact))
    elif is_untyped(value) or (is_float(value) and context.comes_from(*to_even)):
        context.may_differ("cast to integer", node, detail)
    elif is_text(value) and traits(context.source).integer_cast_of_text_differs:
        context.may_differ(
            "cast to integer", node, "Engines read text such as '1.5', '1a' and '' apart."
        )
    return None


def rounding(node: exp.Round, context: Transpilation) -> exp.Expr | None:
    value, places = node.this, node.args.get("decimals")
    if (cuts := node.args.get("truncate")) and cuts.is_int and context.comes_from(*TSQL):
        context.rewrote("rounding", node, "A third argument other than 0 cuts, and does not round.")
        node.set("truncate", None)
        return exp.Trunc(this=value, decimals=places) if cuts.to_py() else None
    detail = "Postgres and MySQL round a float's half to even, and others away from zero."
    if context.target == "postgres" and not value.is_type("decimal") and not is_integer(value):
        if places or not traits(context.source).rounds_floats_to_even:
            context.rewrote("rounding", node, "Postgres rounds as others do only on a numeric.")
            node.set("this", exp.cast(value, "decimal"))
    elif (
        context.source_only.rounds_floats_to_even and is_float(value) and context.target == "duckdb"
    ):
        context.rewrote("rounding", node, detail)
        return call("ROUND_EVEN", value, places or exp.Literal.number(0))
    elif context.source_only.rounds_floats_to_even or context.target_only.rounds_floats_to_even:
        is_numeric = context.source == "postgres" and places
        if not is_numeric and (is_float(value) or is_untyped(value)):
            context.may_differ("rounding", node, detail)
    return None


def logarithm(node: exp.Log, context: Transpilation) -> exp.Expr | None:
    if node.expression or not context.source_only.log_is_base_10:
        return None
    context.rewrote("log", node, f"With one argument it is base 10 in {context.source}.")
    return exp.Log(this=exp.Literal.number(10), expression=node.this)


def greatest_and_least(node: exp.Greatest | exp.Least, context: Transpilation) -> exp.Expr | None:
    source_only, target_only = (
        context.source_only.greatest_skips_null,
        context.target_only.greatest_skips_null,
    )
    if context.source == "oracle":  # sqlglot wrongly assumes that Oracle skips NULLs
        node.set("ignore_nulls", False)
    if not node.expressions or not (source_only or target_only):
        return None
    context.rewrote("greatest and least", node, "Some engines skip a NULL, and others return it.")
    if context.target in ("duckdb", "snowflake"):  # sqlglot rewrites it for these
        return None
    values = [node.this, *node.expressions]
    if node.args.get("ignore_nulls") and source_only:
        rotations = (values[start:] + values[:start] for start in range(len(values)))
        filled = (call("COALESCE", *(value.copy() for value in rotation)) for rotation in rotations)
        first, *rest = filled
        return type(node)(this=first, expressions=rest, ignore_nulls=False)
    if not node.args.get("ignore_nulls") and target_only:
        any_null = exp.or_(*(value.is_(exp.null()) for value in values))
        return exp.case().when(any_null, exp.null()).else_(node.copy())
    return None
