"""`<>`, `NOT IN`, `NOT LIKE` or `NOT` also leaves out the rows in which the column is NULL.

A doubt. Quiet where the query tests that column for NULL or groups by it, for `<> ''` and `<> 0`,
and where the question is about rows that have a value ("a known city", "a code other than").

So does a test that a day lies between a row's start and its end, where open rows have no end.
That is quiet where the question is about rows that have ended.

Bad:
    select count(*) from members where plan <> 'basic'

Good:
    select count(*) from members where plan <> 'basic' or plan is null
"""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks import asked
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import tests_for_null
from ssev_dbt.checks.prechecks import any_null
from ssev_dbt.checks.probes import replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, with_filter

KIND = Kind("not_equal_nulls")
_HAS_A_VALUE = re.compile(
    r"(?<!not )(?<!n t )\b(?:(?:known|recorded)(?! (?:to|as)\b)|named|stated|assigned|filled"
    r"|our own|another|a different|some other"
    r"|(?:a|an|some|any)(?: \w+){1,3} (?:other than|but not|that (?:is|was) not)"
    r"|(?:someone|somebody|something) (?:else|other|besides)"
    r"|(?:ignor|exclud)\w+ (?:the )?(?:null|blank)s?)\b"
)
_WITH_NULLS = re.compile(r"\b(?:unknown|includ\w+|or none|or no|no known|not known)\b")
_END = r"end|ends|ended|to|until|closed|left|cancell?ed|terminat\w+|expir\w+"
_ENDED = r"ended|finished|completed|closed|expired|left|cancell?ed|fixed term|end dates?"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    question = asked.plain(context.question)
    for block in context.blocks if not asked.asks(context, _ENDED) else ():
        yield from _open_ranges(context, block)
    if _HAS_A_VALUE.search(question) and not _WITH_NULLS.search(question):
        return
    for block in context.blocks:
        for test, column in _exclusions(block):
            origin = block.origin(column)
            if not origin or origin[1].not_null or tests_for_null(context.blocks, origin):
                continue
            has_value = asked.wants_a_value(question, column.name)
            if _is_handled(block, test, column) or (has_value and not _WITH_NULLS.search(question)):
                continue
            if column in (block.groups or ()) and not _WITH_NULLS.search(question):
                continue  # NULL would only be one more group
            name = block.label(column)
            finding = Finding(
                KIND,
                f"The test that leaves out values of {name} also leaves out its NULLs.",
                f"Add `or {name} is null`, unless rows with no value are to go too.",
                name,
            )
            with_nulls = exp.paren(exp.or_(test.copy(), column.is_(exp.null())))
            yield PossibleFinding(
                finding,
                prechecks=(any_null(*origin, context.query.dialect),),
                correction=replacing(block, test, with_nulls),
                node=test,
            )


def _exclusions(block: Block) -> Iterator[tuple[exp.Expr, exp.Column]]:
    """The negative tests that decide whether a row is kept or aggregated, each with its column."""
    filtered = [with_filter(c) for c in block.aggregates]
    for part in (*block.conditions, *filtered):
        for test in find_all_in_scope(part, exp.NEQ, exp.Not, exp.Like, exp.ILike):
            above = test.find_ancestor(exp.Not, exp.Is, exp.Coalesce, exp.Select)
            if isinstance(above, exp.Select) and (column := _excluded(test)):
                yield test, column


def _excluded(test: exp.Expr) -> exp.Column | None:
    if isinstance(test, exp.Not):
        test = test.this.unnest()
        if isinstance(test, exp.Column):
            return test
        if not isinstance(test, exp.In | exp.EQ | exp.Like | exp.ILike) or test.args.get("negate"):
            return None
    elif isinstance(test.parent, exp.Escape) or not (
        isinstance(test, exp.NEQ) or test.args.get("negate")
    ):
        return None
    value, *others = test.iter_expressions()
    if isinstance(value, exp.Literal):
        value, others = others[0], [value]
    while isinstance(value, exp.Lower | exp.Upper | exp.Trim | exp.Paren | exp.Cast):
        value = value.this
    if any(other.find(exp.Column, exp.Query, exp.Null) for other in others):
        return None
    is_blank = any(isinstance(o, exp.Literal) and o.name.strip() in ("", "0") for o in others)
    return value if isinstance(value, exp.Column) and not is_blank else None


def _is_handled(block: Block, test: exp.Expr, column: exp.Column) -> bool:
    """Whether an enclosing CASE or OR tests the column for NULL."""
    whole = test.find_ancestor(exp.AggFunc, exp.Filter, exp.Select)
    tests = whole.find_all(exp.Is) if whole and whole is not block.select else ()
    return any(each.this == column for each in tests)


def _open_ranges(context: CheckContext, block: Block) -> Iterator[PossibleFinding]:
    """Tests that a row's range has begun and not yet ended, which fail where it has no end."""
    bounds = [bound for test in block.conditions for bound in _bounds(test)]
    for test, moment, end in bounds:
        origin = block.origin(end)
        if not (origin and isinstance(end, exp.Column) and asked.has_words(origin[1].name, _END)):
            continue
        has_start = any(
            isinstance(start, exp.Column)
            and start.table == end.table
            and start != end
            and start.is_type(*exp.DataType.TEMPORAL_TYPES)
            and end.table not in block.aliases(day) | block.aliases(moment)
            for _, start, day in bounds
        )
        is_capped = any(earlier == end for _, earlier, _ in bounds)
        if (
            not has_start
            or is_capped
            or origin[1].not_null
            or tests_for_null(context.blocks, origin)
        ):
            continue
        name = block.label(end)
        message = f"The test of the range leaves out the rows where {name} is NULL."
        finding = Finding(KIND, message, f"Add `or {name} is null`, if those are still open.", name)
        still_open: exp.Expr = end.is_(exp.null())
        if isinstance(test, exp.Between):
            still_open = exp.paren(exp.and_(still_open, test.this >= test.args["low"]))
        yield PossibleFinding(
            finding,
            prechecks=(any_null(*origin, context.query.dialect),),
            correction=replacing(block, test, exp.paren(exp.or_(test.copy(), still_open))),
            node=test,
        )


def _bounds(test: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr, exp.Expr]]:
    """A test, with a value that must be the earlier and one that must be the later."""
    if isinstance(test, exp.Between):
        yield test, test.args["low"], test.this
        yield test, test.this, test.args["high"]
    elif isinstance(test, exp.LT | exp.LTE):
        yield test, test.this, test.expression
    elif isinstance(test, exp.GT | exp.GTE):
        yield test, test.expression, test.this


CHECK = Check(KIND, find, limit=None)
