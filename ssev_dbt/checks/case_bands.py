"""A `CASE` sorts values into bands, and some rows land in the wrong one or in none.

NULLs fail every test, and so fall into the band of `ELSE`. Or, with no `ELSE`, values fall through
a gap between two bands.

A doubt. Quiet where the query tests the column for NULL, where the question says where the rest
belong, and where `ELSE` gives a label such as 'other', which names no range.

Bad:
    select id, case when minutes < 45 then 'short' else 'long' end as band from lessons

Good:
    select id, case when minutes < 45 then 'short' when minutes >= 45 then 'long' end as band
    from lessons
"""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.asked import asks, has_words
from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import tests_for_null
from ssev_dbt.checks.prechecks import any_null
from ssev_dbt.checks.probes import ProbeBuilder, count_up_to, over, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block, conjuncts

KIND = Kind("case_bands")
_RANGES = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_A_RANGE = (
    r"\w*\d\w*|(?:high|low|large|small|big|long|short|old|young|cheap)(?:e?r|e?st)?|medium|mid"
    r"|over|under|above|below|more|less|later|earlier|before|after|senior|expensive|heavy|light"
)
_NO_VALUE = r"unknown|missing|none|no|not|null|blank|other|n a|0"
_THE_REST = (
    r"(?:everything|everyone|anything|anyone) else|the rest|otherwise"
    r"|(?:no|unknown|missing|blank)(?: \w+){0,2} (?:is|are|as|counts?)"
)


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    for block in context.blocks:
        for case in find_all_in_scope(block.select, exp.Case):
            column = _banded(case)
            if not (column and (origin := block.origin(column))):
                continue
            name, label = block.label(column), case.args.get("default")
            if not label:
                if len(case.args["ifs"]) > 1 and _has_two_ended_band(case):
                    message = f"Some values of {name} fall between the bands of the CASE."
                    finding = Finding(KIND, message, "Start each band where the last ends.", name)
                    yield PossibleFinding(finding, (_gap_probe(block, case, column),), node=case)
            elif _names_a_range(label) and not asks(context, _THE_REST):
                if origin[1].not_null or tests_for_null(context.blocks, origin):
                    continue
                message = f"Rows with no {name} fall into the band of ELSE."
                finding = Finding(KIND, message, "Give NULL a band, or leave it out.", name)
                meant = case.copy().when(column.is_(exp.null()), exp.null())
                yield PossibleFinding(
                    finding,
                    prechecks=(any_null(*origin, context.query.dialect),),
                    correction=replacing(block, case, meant),
                    node=case,
                )


def _banded(case: exp.Case) -> exp.Column | None:
    """The one column that every WHEN holds against a range, to give it a label."""
    tests = [test for arm in case.args["ifs"] for test in conjuncts(arm.this)]
    if case.this or not all(isinstance(test, _RANGES) for test in tests):
        return None
    if not all(arm.args["true"].is_string for arm in case.args["ifs"]):
        return None
    columns = set(case.find_all(exp.Column))
    is_plain = not case.find(exp.Coalesce, exp.AggFunc, exp.Window, exp.Query)
    return columns.pop() if len(columns) == 1 and is_plain else None


def _names_a_range(label: exp.Expr) -> bool:
    text = label.name if label.is_string else ""
    return has_words(text, _A_RANGE) and not has_words(text, _NO_VALUE)


def _has_two_ended_band(case: exp.Case) -> bool:
    """One-ended tests, as in `< 10` and then `< 20`, leave no gap unless one is meant."""
    return any(arm.this.find(exp.And, exp.Between) for arm in case.args["ifs"])


def _gap_probe(block: Block, case: exp.Case, column: exp.Column) -> str:
    """Looks for a value with no band, which has banded ones on both sides."""
    builder = ProbeBuilder(block)
    builder.rows([case, column])
    banded = "case when v0 is not null then v1 end"
    ends = (f"min({banded}) over () as low", f"max({banded}) over () as high")
    between = "v0 is null and v1 > low and v1 < high"
    return builder.sql(
        lambda rows: count_up_to(over(over(rows, "v0", "v1", *ends), "1 as hit").where(between))
    )


CHECK = Check(KIND, find)
