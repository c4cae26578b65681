"""A filter uses the question's number, but not as the question does.

"At least 10" is written `> 10`, or "more than 10" `>= 10`. Or the question sets a total against
the number, and `WHERE` tests each row. A doubt. Quiet where no row is affected.

Bad:
    -- Question: Which orders are for at least 25?
    select id from orders where amount > 25

Good:
    -- Question: Which orders are for at least 25?
    select id from orders where amount >= 25
"""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.probes import ProbeBuilder, editing, replacing
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.column_roles import role_of

KIND = Kind("wrong_threshold")
# The first that fits decides. `{0}` stands for the number.
_WORDINGS: dict[type[exp.Expr], str] = {
    exp.GTE: r"(?:at least|no (?:less|fewer) than) {0}|{0}(?: \w+)? or (?:more|over|above|longer)",
    exp.LTE: r"(?:at most|no more than|up to) {0}|{0}(?: \w+)? or (?:less|fewer|under|below)",
    exp.GT: r"(?:(?:more|greater|higher|longer|larger) than|over|above) {0}",
    exp.LT: r"(?:(?:less|fewer|lower|shorter|smaller) than|under|below) {0}",
}
_OTHER_EDGE: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.GT: exp.GTE,
    exp.GTE: exp.GT,
    exp.LT: exp.LTE,
    exp.LTE: exp.LT,
}
_OF_TOTAL = r"{0}(?: \w+){{0,4}} (?:in total|altogether|combined)\b"


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    question = re.sub(r"(?<=\d),(?=\d{3})|[$€£]", "", context.question.lower())
    tests = [
        (block, test)
        for block in context.blocks
        for test in find_all_in_scope(block.select, *_OTHER_EDGE)
        if isinstance(test.expression, exp.Literal) and test.expression.is_number
    ]
    figures = [test.expression.name for _, test in tests]
    for block, test in tests:
        number = rf"(?<![\d.])(?:{_as_asked(block, test)})(?!\.?\d)"
        if len(re.findall(number, question)) != 1 or figures.count(test.expression.name) > 1:
            continue
        asked = (
            kind for kind, text in _WORDINGS.items() if re.search(text.format(number), question)
        )
        name, meant = block.label(test.this), next(asked, None)
        if meant is _OTHER_EDGE[type(test)] and not test.find_ancestor(exp.Not):
            edge = meant(this=test.this.copy(), expression=test.expression.copy())
            verb = "includes" if meant in (exp.GTE, exp.LTE) else "leaves out"
            message = f"The question {verb} the limit itself, unlike the filter on {name}."
            finding = Finding(KIND, message, f"Write {block.label(edge)}.", name)
            yield PossibleFinding(finding, correction=replacing(block, test, edge), node=test)
        elif re.search(_OF_TOTAL.format(number), question) and _tests_rows(block, test):
            message = f"The question is about a total, but the filter tests {name} row by row."
            finding = Finding(KIND, message, "Test the sum, in HAVING.", name)
            correction = editing(block, partial(_test_the_sum, test))
            yield PossibleFinding(finding, correction=correction, node=test)


def _as_asked(block: Block, test: exp.Expr) -> str:
    """A pattern for the test's number. A question gives cents in whole units."""
    figure, stored = test.expression.name, block.origin(test.this)
    in_cents = stored and role_of(stored[1]) == "cents" and re.fullmatch(r"\d+00", figure)
    return f"{figure}|{figure[:-2]}" if in_cents else re.escape(figure)


def _tests_rows(block: Block, test: exp.Expr) -> bool:
    stored = block.origin(test.this)
    return bool(
        block.groups and test in block.filters and stored and "total" not in stored[1].name.lower()
    )


def _test_the_sum(test: exp.Expr, builder: ProbeBuilder) -> None:
    builder.drop_condition(test)
    total = type(test)(this=exp.Sum(this=test.this.copy()), expression=test.expression.copy())
    builder.select.having(total, copy=False)


CHECK = Check(KIND, find, needs_question=True)
