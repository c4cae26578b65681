"""Two columns are added or subtracted whose names give different units, as hours and minutes do.

It knows units of time, weight and distance. An error. Quiet where either side is multiplied or
divided.

Bad:
    with t as (select minutes, id as hours from visits where deleted_at is null)
    select sum(hours) + sum(minutes) as spent from t

Good:
    with t as (select minutes, id as hours from visits where deleted_at is null)
    select sum(hours) + sum(minutes) / 60.0 as spent from t
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import inside_subquery, traces
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import words
from ssev_dbt.sql.blocks import Block

KIND = Kind("units_added")
_SPELLINGS = (
    *("milliseconds ms", "seconds secs", "minutes mins", "hours hrs", "days"),
    *("grams", "kilograms kg", "tonnes", "lbs", "metres meters", "kilometres km", "miles"),
)
_UNITS = {word: names.split()[0] for names in _SPELLINGS for word in names.split()}
_KEEPING = (
    *(exp.Column, exp.Paren, exp.Cast, exp.Round, exp.Coalesce, exp.Case, exp.If, exp.Filter),
    *(exp.Sum, exp.Avg, exp.Min, exp.Max),
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for node in find_all_in_scope(block.select, exp.Add, exp.Sub):
            one = _unit(context, block, node.left)
            other = one and _unit(context, block, node.right)
            if one and other and one != other:
                message = f"A figure in {one} is taken together with one in {other}."
                hint = "Convert one of them first."
                finding = Finding(KIND, message, hint, f"{one}, {other}", level="error")
                yield PossibleFinding(finding, node=node)


def _unit(context: CheckContext, block: Block, value: exp.Expr) -> str:
    """The unit that the outermost name gives, if nothing on the way has converted it."""
    units = set()
    for trace in traces(context, *inside_subquery(context, block, value)):
        if not all(isinstance(node, _KEEPING) for node in trace.operations):
            return ""
        named = (word for step in trace.steps for word in words(step.column.name))
        units.add(next((_UNITS[word] for word in named if word in _UNITS), ""))
    return units.pop() if len(units) == 1 else ""


CHECK = Check(KIND, find)
