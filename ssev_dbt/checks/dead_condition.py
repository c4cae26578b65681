"""A condition can never decide anything.

A column must equal two values at once, or differ from one or the other. A range ends before it
starts. A column is compared with itself, also through `IN (SELECT ...)` from a table that lacks it.
Or an earlier `WHEN` takes every row of a later one. An error, which needs no data.

A doubt where `EXISTS` never refers to the row that it tests, and where a share counts the rows that
`WHERE` has already picked.

Bad:
    select case when amount > 10 then 'mid' when amount > 30 then 'big' end as size from orders

Good:
    select case when amount > 30 then 'big' when amount > 10 then 'mid' end as size from orders
"""

import math
from collections.abc import Iterator
from itertools import combinations

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.periods import comparisons, literal_day
from ssev_dbt.core.findings import Finding, Kind, Level
from ssev_dbt.sql.blocks import Block, conjuncts, with_filter

KIND = Kind("dead_condition")
# Each end is a number, and a step inwards where the number itself is left out.
Span = tuple[tuple[float, int], tuple[float, int]]


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for value, (low, high) in _spans(block.filters)[0].items():
            if low > high:
                yield _found(block, value, "No value of {} is in the range", "Check its two ends.")
        for value in _with_two_values(block.filters, exp.EQ):
            yield _found(block, value, "{} can't equal two values at once", "Use IN.")
        for test in block.conditions:
            if isinstance(test, exp.EQ) and test.left == test.right and block.origin(test.left):
                hint = "Name the table of each side."
                yield _found(block, test.left, "{} is compared with itself", hint)
        yield from _unlinked(block)
        yield from _whole_shares(block)
        for either in find_all_in_scope(block.select, exp.Or):
            for value in _with_two_values(list(either.flatten()), exp.NEQ):
                yield _found(
                    block, value, "{} always differs from one of two values", "Use NOT IN."
                )
        for case in find_all_in_scope(block.select, exp.Case):
            for value in _shadowed(case):
                what = "A WHEN on {} is never reached, as an earlier one takes all its rows"
                yield _found(block, value, what, "Put the narrower condition first.")


def _unlinked(block: Block) -> Iterator[PossibleFinding]:
    """A subquery in a filter that gives the same answer for every row."""
    holder = block.select.find_ancestor(exp.In, exp.Exists, exp.Select)
    if not (block.outer and holder and holder.find_ancestor(exp.Where) and block.sources):
        return
    first = block.select.selects[0].unalias()
    if isinstance(holder, exp.In) and first == holder.this and block.reaches_out(first):
        what = "The subquery's table lacks {}, so it is compared with itself"
        yield _found(block, first, what, "Select a column of the subquery's own table.")
    elif isinstance(holder, exp.Exists) and holder.this.unnest() is block.select:
        own = {node.alias_or_name for node in block.select.find_all(exp.Table, exp.Subquery)}
        is_linked = any(c.table not in own for c in block.select.find_all(exp.Column))
        if block.outer.sources and not is_linked:
            table = exp.var(block.source_name(next(iter(block.sources))))
            what = "EXISTS on {} never refers to the outer row, so it keeps all rows or none"
            yield _found(block, table, what, "Match the subquery's rows to the outer row.", "doubt")


def _whole_shares(block: Block) -> Iterator[PossibleFinding]:
    for call in block.aggregates:
        whole = with_filter(call)
        division = whole.find_ancestor(exp.Div, exp.SafeDivide)
        if not (division and any(node is call for node in division.this.walk())):
            continue
        tests = list(whole.find_all(exp.Predicate, exp.Connector))
        is_alone = len(tests) == 1 and not division.expression.find(exp.Predicate, exp.Query)
        if is_alone and tests[0] in block.filters and division.expression.find(exp.AggFunc):
            what = "WHERE already picks the rows by {}, so their share is the whole"
            yield _found(block, tests[0].this, what, "Drop that condition from WHERE.", "doubt")


def _found(
    block: Block, value: exp.Expr, what: str, hint: str, level: Level = "error"
) -> PossibleFinding:
    name = block.label(value)
    finding = Finding(KIND, f"{what.format(name)}.", hint, name, level=level)
    return PossibleFinding(finding, node=value)


def _with_two_values(tests: list[exp.Expr], kind: type[exp.Expr]) -> Iterator[exp.Expr]:
    seen: dict[exp.Expr, str] = {}
    for test in tests:
        if isinstance(test, kind) and test.expression.is_string and test.this.find(exp.Column):
            text = test.expression.name.strip().lower()  # some engines mind neither
            if seen.setdefault(test.this, text) != text:
                yield test.this


def _spans(tests: list[exp.Expr]) -> tuple[dict[exp.Expr, Span], bool]:
    """The values that tests allow together, and whether that is all that they say."""
    spans: dict[exp.Expr, Span] = {}
    is_whole = True
    for test in tests:
        sides = list(comparisons(test))
        is_whole &= len(sides) == (2 if isinstance(test, exp.Between) else 1)
        for value, kind, bound in () if test.args.get("symmetric") else sides:
            day = literal_day(bound)
            if not (day or bound.is_number):
                is_whole = False
                continue
            at = float(day.toordinal() if day else bound.to_py())
            low, high = spans.get(value, ((-math.inf, 0), (math.inf, 0)))
            if kind not in (exp.LT, exp.LTE):
                low = max(low, (at, int(kind is exp.GT)))
            if kind not in (exp.GT, exp.GTE):
                high = min(high, (at, -int(kind is exp.LT)))
            spans[value] = low, high
    return spans, is_whole


def _shadowed(case: exp.Case) -> Iterator[exp.Expr]:
    arms = [_spans(conjuncts(arm.this)) for arm in case.args["ifs"]]
    for (earlier, is_whole), (later, _) in combinations([arm for arm in arms if arm[0]], 2):
        covered = (
            value in later and low <= later[value][0] and later[value][1] <= high
            for value, (low, high) in earlier.items()
        )
        if is_whole and all(covered):
            yield next(iter(earlier))
            return


CHECK = Check(KIND, find)
