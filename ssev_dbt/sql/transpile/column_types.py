"""Gives each node of a tree the type that it has in its own dialect. The tree keeps its shape."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.dialects import MYSQL, engine, traits
from ssev_dbt.sql.names import TableNames, visible_cte
from ssev_dbt.sql.parsing import Parsed
from ssev_dbt.sql.resolve import caseless, data_type, qualify_known
from ssev_dbt.sql.transpile.transpilation import (
    TSQL,
    is_float,
    is_integer,
    is_untyped,
)

_NUMBER = "ssev_number"
_OWNER = "ssev_owner"


def set_types(tree: exp.Expr, parsed: Parsed, catalog: Catalog | None) -> None:
    """Qualifying rewrites a query, so a copy is typed and its types are carried back."""
    if parsed.dialect in TSQL:
        _converts_to_casts(tree)
    nodes = list(tree.walk())
    for number, node in enumerate(nodes):
        node.meta[_NUMBER] = number
    copy = tree.copy()
    dialect = caseless(parsed.dialect)
    schema = _schema(copy, parsed, catalog) if catalog else {}
    rules = engine(parsed.dialect).EXPRESSION_METADATA
    fixes = _FIXES.get(parsed.dialect, {})
    rules = rules | {kind: _with_fix(rules.get(kind), fix) for kind, fix in fixes.items()}
    # sqlglot's optimizer raises errors of every kind. What stays untyped is named as a doubt.
    with suppress(Exception):
        copy = qualify_known(copy, schema, parsed.dialect)
    with suppress(Exception):
        annotate_types(copy, schema=schema, dialect=dialect, expression_metadata=rules)
    for node in copy.walk():
        if _NUMBER in node.meta and node.type and not isinstance(node, exp.DataType):
            nodes[node.meta[_NUMBER]].type = node.type
        if _NUMBER in node.meta and isinstance(node, exp.Column):
            nodes[node.meta[_NUMBER]].meta[_OWNER] = node.table


def owner(column: exp.Column) -> str:
    """The alias of the column's table, in lower case. Empty where it is not known."""
    return str(column.table or column.meta.get(_OWNER, "")).lower()


def _converts_to_casts(tree: exp.Expr) -> None:
    """With no style, CONVERT is a cast. sqlglot would port it as one that never fails."""
    for node in reversed(list(tree.find_all(exp.Convert))):
        if not node.args.get("style"):
            kind = exp.TryCast if node.args.get("safe") else exp.Cast
            node.replace(kind(this=node.expression, to=node.this))


def _schema(tree: exp.Expr, parsed: Parsed, catalog: Catalog) -> dict[str, object]:
    """Also renames the tree's tables, so that each is one key whatever its spelling."""
    names = TableNames(catalog)
    schema: dict[str, object] = {}
    for node in list(tree.find_all(exp.Table)):
        if not isinstance(node.this, exp.Identifier):
            continue
        if not node.db and visible_cte(node.this, node, parsed.dialect):
            continue
        table = _table(node, parsed, names)
        if table and table.columns:
            is_call = node.this.meta.get("start") in parsed.calls
            alias = node.alias or (table.name if is_call else node.name)
            key = f"ssev_table_{len(schema)}"
            schema[key] = {c.name: _likely_type(c.type, catalog.dialect) for c in table.columns}
            if not node.alias:
                node.set("alias", exp.TableAlias(this=exp.to_identifier(alias)))
            for part, value in (("this", exp.to_identifier(key)), ("db", None), ("catalog", None)):
                node.set(part, value)
    return schema


def _likely_type(text: str, dialect: str) -> exp.DataType:
    """Some engines keep every integer in one type, which hides the size that it had before."""
    kind = data_type(text, dialect)
    scale = [part.name for part in kind.expressions][1:] if kind.is_type("decimal") else None
    holds_integers = kind.is_type("bigint") or (dialect == "snowflake" and scale in ([], ["0"]))
    return data_type("int", "") if traits(dialect).has_one_integer_type and holds_integers else kind


def _table(node: exp.Table, parsed: Parsed, names: TableNames) -> Table | None:
    ref = parsed.calls.get(node.this.meta.get("start", -1))
    # The other warehouse may have kept the same table in another schema.
    for parts in ([part.name for part in node.parts], [node.name]):
        with suppress(Refused):
            return names.by_ref(ref) if ref else names.by_name(parts)
    return None


def _with_fix(usual: dict[str, Any] | None, fix: Callable[[Any], str | None]) -> dict[str, Any]:
    def annotate(annotator: Any, node: exp.Expr) -> None:
        if own := fix(node):
            annotator._set_type(node, exp.DataType.build(own))
        elif usual and "annotator" in usual:
            usual["annotator"](annotator, node)
        else:
            annotator._set_type(node, usual["returns"] if usual else exp.DataType.Type.UNKNOWN)

    return {"annotator": annotate}


def _exact_unless_float(node: exp.Expr) -> str:
    value = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
    if value.is_type("interval"):
        return "interval"
    return "double" if is_float(value) else "decimal"


def _type_of_operand(node: exp.Expr) -> str | None:
    value = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
    return "bigint" if is_integer(value) else "unknown" if is_untyped(value) else None


def _rounding_type(node: exp.Expr) -> str:
    is_double = (is_integer(node.this) or is_float(node.this)) and not node.args.get("decimals")
    return "double" if is_double else "decimal"


def _difference_type(node: exp.Expr) -> str | None:
    sides = node.this, node.expression
    if all(side.is_type("date") for side in sides):
        return "int"
    return "interval" if all(s.is_type(*exp.DataType.TEMPORAL_TYPES) for s in sides) else None


def _quotient_type(node: exp.Expr) -> str | None:
    sides = node.this, node.expression
    if any(map(is_float, sides)):
        return "double"
    if any(side.is_type("decimal") for side in sides):
        return "decimal"
    return "unknown" if any(map(is_untyped, sides)) else None


def _exact_literal(node: exp.Literal) -> str | None:
    is_exact = node.is_number and "." in node.name and "e" not in node.name.lower()
    return "decimal" if is_exact else None


_Fixes = dict[type[exp.Expr], Callable[[Any], str | None]]
# Where sqlglot's idea of a type would turn a fractional division into a whole one, or the reverse.
_POSTGRES: _Fixes = {
    exp.Literal: lambda node: "decimal" if node.is_number and not node.is_int else None,
    exp.Sum: lambda node: "decimal" if node.this.is_type("bigint") else None,
    exp.Extract: lambda node: "decimal",
    exp.Avg: _exact_unless_float,
    exp.Round: _rounding_type,
    exp.Floor: _rounding_type,
    exp.Ceil: _rounding_type,
    exp.Trunc: _rounding_type,
    exp.Sign: _rounding_type,
    exp.Sub: _difference_type,
    exp.Div: _quotient_type,
}
_TSQL: _Fixes = {
    **dict.fromkeys((exp.Avg, exp.Pow, exp.Round, exp.Floor, exp.Ceil), _type_of_operand),
    **dict.fromkeys((exp.Left, exp.Right, exp.Stuff, exp.Repeat), lambda node: "text"),
}
_FIXES: dict[str, _Fixes] = {
    "postgres": _POSTGRES,
    "redshift": {exp.Avg: _type_of_operand, exp.TsOrDsDiff: lambda node: "bigint"},
    **dict.fromkeys(TSQL, _TSQL),
    **{dialect: {exp.Literal: _exact_literal} for dialect in MYSQL},
}
