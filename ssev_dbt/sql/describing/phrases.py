"""Plain words for the values and the conditions of a query."""

from dataclasses import dataclass

from sqlglot import exp

from ssev_dbt.sql.tree.blocks import Block

_LONGEST = 80
_VERBS: dict[type, str] = {
    exp.EQ: "is",
    exp.NEQ: "is",
    exp.NullSafeEQ: "is",
    exp.NullSafeNEQ: "is",
    exp.Is: "is",
    exp.Like: "matches",
    exp.ILike: "matches, in any case,",
    exp.GT: "is above",
    exp.GTE: "is at least",
    exp.LT: "is below",
    exp.LTE: "is at most",
}
_DATE_VERBS: dict[type, str] = {
    exp.GT: "is after",
    exp.GTE: "is on or after",
    exp.LT: "is before",
    exp.LTE: "is on or before",
}
_AGGREGATES: dict[type, str] = {
    exp.Sum: "the sum of",
    exp.Avg: "the average",
    exp.Min: "the lowest",
    exp.Max: "the highest",
    exp.Median: "the median",
}


@dataclass(frozen=True)
class Condition:
    keeps: bool  # the rows described, or else leaves them out
    rows: str  # such as "orders whose status is 'refunded'"


def value_phrase(block: Block, value: exp.Expr, tables: bool = False) -> str:
    """With `tables`, each column is named with its table."""
    value = value.unnest()
    if isinstance(value, exp.Count):
        return f"the number of {counted_phrase(block, value)}"
    if type(value) in _AGGREGATES and not isinstance(value.this, exp.Distinct):
        return f"{_AGGREGATES[type(value)]} {value_phrase(block, value.this, tables)}"
    if isinstance(value, exp.Cast) and value.this.is_string:
        return value_phrase(block, value.this)
    if isinstance(value, exp.DateTrunc | exp.TimestampTrunc) and value.args.get("unit"):
        return f"{value.text('unit').lower()} of {value_phrase(block, value.this, tables)}"
    if isinstance(value, exp.Extract):
        return f"{value.name.lower()} of {value_phrase(block, value.expression, tables)}"
    if isinstance(value, exp.Null):
        return "missing"
    if isinstance(value, exp.Query):
        names = dict.fromkeys(table.name.lower() for table in value.find_all(exp.Table))
        return f"a value from {' and '.join(names) or 'a subquery'}"
    text = " ".join(block.label(value, tables).split())
    return text if len(text) <= _LONGEST else text[:_LONGEST] + " (and so on)"


def counted_phrase(block: Block, count: exp.Count) -> str:
    """What a count is of: "rows", "distinct customers"."""
    distinct = isinstance(count.this, exp.Distinct)
    values = count.this.expressions if distinct else [count.this]
    if not values[0] or not values[0].find(exp.Column):
        return "rows"
    things = _identified(block, values[0]) if len(values) == 1 else ""
    names = " and ".join(value_phrase(block, value) for value in values)
    return f"distinct {things or f'{names} values'}" if distinct else f"rows with {names}"


def _identified(block: Block, value: exp.Expr) -> str:
    """The things that a key column stands for."""
    origin = block.origin(value)
    name = value.name.lower()
    if origin and (name == "id" or (origin[1].name,) in origin[0].unique_keys[:1]):
        return origin[0].name
    return name.removesuffix("_id").replace("_", " ") + "s" if name.endswith("_id") else ""


def condition_phrase(block: Block, condition: exp.Expr, noun: str = "") -> Condition:
    keeps, condition = True, condition.unnest()
    while isinstance(condition, exp.Not):
        keeps, condition = not keeps, condition.this.unnest()
    keeps ^= isinstance(condition, exp.NEQ | exp.NullSafeNEQ) or bool(condition.args.get("negate"))
    if isinstance(condition, exp.EQ | exp.NEQ) and isinstance(condition.left, exp.Literal):
        condition = type(condition)(this=condition.right.copy(), expression=condition.left.copy())
    aliases = block.aliases(condition)
    noun = noun or (block.source_name(aliases.pop()) if len(aliases) == 1 else "rows")
    if isinstance(condition, exp.Exists):
        names = dict.fromkeys(table.name.lower() for table in condition.find_all(exp.Table))
        return Condition(keeps, f"{noun} with a match in {' and '.join(names)}")
    if claim := _claim(block, condition):
        subject = value_phrase(block, condition if condition.key == "column" else condition.this)
        return Condition(keeps, f"{noun} whose {subject.removeprefix('the ')} {claim}")
    return Condition(keeps, f"{noun} where {value_phrase(block, condition)}")


def _claim(block: Block, test: exp.Expr) -> str:
    if isinstance(test, exp.Column):
        return "is true"
    if isinstance(test, exp.Between):
        low, high = (value_phrase(block, test.args[end]) for end in ("low", "high"))
        return f"is between {low} and {high}"
    if isinstance(test, exp.In) and (items := test.expressions or [test.args.get("query")])[0]:
        return "is " + " or ".join(sorted(value_phrase(block, item) for item in items))
    verb = _VERBS.get(type(test))
    if verb and test.this.is_type(*exp.DataType.TEMPORAL_TYPES):
        verb = _DATE_VERBS.get(type(test), verb)
    return f"{verb} {value_phrase(block, test.expression)}" if verb else ""
