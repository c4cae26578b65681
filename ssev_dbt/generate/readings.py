"""Groups candidates into readings, and puts first in each the query that fits the question best.

Results that differ only in rounding, a percent scale, extra label columns or the figure that a
ranking is sorted by are one reading.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from ssev_dbt.core.result import Result, is_finite, value_text
from ssev_dbt.core.settings import VoteOn
from ssev_dbt.core.wording import is_number, singular, words
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.compare import same_rows

MAX_COLUMNS = 30  # wider results must be equal
MAX_EXTRA_LABELS = 2
MAX_RATIO = 10  # a larger figure that is 100 times another is money in cents, not a percentage
MAX_EXACT_FLOAT = 2**53

# The word "order" alone does not count: in most projects it means a purchase.
_ASKS_FOR_ORDER = re.compile(
    r"\b(sort|rank|ascending|descending|increasing|decreasing|alphabetic|chronologic|lexicograph"
    r"|order(ed)?( them| it| the \w+)? by\b|in (the |reversed? )?order\b|top \d|bottom \d"
    r"|\w+(est|st) (first|last)\b|from (the )?(\w+st|high|low|old|young|new|large|small)\b.* to\b)",
    re.IGNORECASE,
)
_ASKS_FOR_PERCENT = re.compile(r"%|\b(per ?cent|pct|pourcent|por ?cent|pro[zc]ent)", re.IGNORECASE)
_ASKS_FOR_FRACTION = re.compile(r"\b(fraction|ratio|proportion)\b", re.IGNORECASE)
_ASKS_FOR_ROUNDING = re.compile(r"\bround(ed)?\b|\bdecimals?\b|\bnearest\b", re.IGNORECASE)
_ASKS_WHICH = re.compile(r"(which|who)\b", re.IGNORECASE)
# Then a ranking's figure may be wanted too, and a query that leaves it out gives another answer.
_ASKS_FOR_MORE = re.compile(r"[,;:]|\b(and|by|plus|how|its|their|along|includ\w+)\b", re.IGNORECASE)
_PLACES = re.compile(r"\b(\d|one|two|three|four) decimal", re.IGNORECASE)
_DIGITS = {"one": "1", "two": "2", "three": "3", "four": "4"}


def asks_for_order(question: str) -> bool:
    return bool(_ASKS_FOR_ORDER.search(question))


def group_by_result(
    executor: Executor,
    candidates: Sequence[Candidate],
    question: str,
    on: VoteOn,
    exactly: bool = False,
) -> list[list[Candidate]]:
    """The working candidates, grouped. With `exactly`, only equal results are one reading."""
    question = next(filter(None, (candidate.in_english for candidate in candidates)), question)
    ordered = asks_for_order(question)
    equals: list[list[Candidate]] = []
    for candidate in (candidate for candidate in candidates if candidate.works):
        for members in equals:
            if executor.agree(members[0], candidate, ordered, on):
                members.append(candidate)
                break
        else:
            equals.append([candidate])

    readings: list[list[list[Candidate]]] = []
    for members in equals:
        for forms in () if exactly or on == "sql" else readings:
            if all(differ_only_in_form(form[0], members[0], question) for form in forms):
                forms.append(members)
                break
        else:
            readings.append([members])
    return [_best_first(forms, question, ordered) for forms in readings]


def same_reading(executor: Executor, a: Candidate, b: Candidate, question: str) -> bool:
    return len(group_by_result(executor, [a, b], question, "result")) == 1


def _best_first(forms: list[list[Candidate]], question: str, ordered: bool) -> list[Candidate]:
    def rank(candidate: Candidate, backers: int) -> tuple[Any, ...]:
        assert candidate.query
        unsorted = ordered and not candidate.query.ordered
        problems = bool(candidate.confirmed_errors), len(candidate.findings), unsorted
        if len(forms) == 1:
            return problems
        is_rounded = bool(_rounded_to(candidate.query))
        return *problems, _misfit(candidate, question), -backers, is_rounded, len(candidate.columns)

    ranked = [(rank(member, len(form)), member) for form in forms for member in form]
    return [member for _, member in sorted(ranked, key=lambda pair: pair[0])]


def _misfit(candidate: Candidate, question: str) -> int:
    """Lower where it has the scale, the rounding and the labels that the question's words ask."""
    assert candidate.query and candidate.result
    misfit = 0
    if _ASKS_FOR_PERCENT.search(question):
        misfit += not _times_100(candidate.query)
    elif _ASKS_FOR_FRACTION.search(question):
        misfit += _times_100(candidate.query)
    if places := _PLACES.search(question):
        misfit += int(_DIGITS.get(places[1].lower(), places[1])) not in _rounded_to(candidate.query)
    elif _ASKS_FOR_ROUNDING.search(question):
        misfit += not _rounded_to(candidate.query)
    labels = [column.name for column in _columns(candidate.result) if column.is_label]
    if not labels:  # figures with nothing to name them
        return misfit + (candidate.result.row_count > 1 or bool(_ASKS_WHICH.match(question)))
    return misfit - len(labels) * _names_all(question, labels, candidate.query)


def _names_all(question: str, labels: list[str], query: Query) -> bool:
    """Whether each label has words of its own in the question, and not just as a filter."""
    filtered = {
        column.name.lower()
        for where in query.tree.find_all(exp.Where)
        for column in where.find_all(exp.Column)
    }
    needed = Counter(singular(word) for label in labels for word in words(label))
    is_named = needed <= Counter(map(singular, words(question)))
    return is_named and filtered.isdisjoint(map(str.lower, labels))


@dataclass(frozen=True)
class _Column:
    name: str
    cells: tuple[Any, ...]
    numbers: list[Any] | None  # sorted, without NULLs; empty if inexact as floats; None for text

    @property
    def is_label(self) -> bool:
        return self.numbers is None or words(self.name)[-1:] in (["id"], ["key"], ["code"])


def _columns(result: Result) -> list[_Column]:
    columns = []
    for name, cells in zip(result.columns, zip(*result.rows, strict=True), strict=False):
        given = [cell for cell in cells if cell is not None]
        numbers = None
        if all(map(is_number, given)):
            fit_a_float = all(is_finite(cell) and abs(cell) < MAX_EXACT_FLOAT for cell in given)
            numbers = sorted(given) if fit_a_float else []
        columns.append(_Column(name, cells, numbers))
    return columns


def differ_only_in_form(a: Candidate, b: Candidate, question: str) -> bool:
    """Whether rounding, a percent scale and columns that only describe rows are all that differ."""
    ordered = asks_for_order(question)
    narrow, wide = sorted((a, b), key=lambda candidate: len(candidate.columns))
    if not (narrow.query and narrow.result and wide.query and wide.result):
        return False
    rows = narrow.result.row_count
    comparable = narrow.result.complete and wide.result.complete and rows == wide.result.row_count
    if not (comparable and rows) or len(wide.columns) > MAX_COLUMNS:
        return False
    if len(wide.columns) - len(narrow.columns) > MAX_EXTRA_LABELS:
        return False
    spare, paired = _columns(wide.result), []
    for column in _columns(narrow.result):
        partners = ((_as(other, wide.query, column, narrow.query), other) for other in spare)
        cells, other = next((pair for pair in partners if pair[0]), (None, None))
        if cells is None:
            return False
        spare = [each for each in spare if each is not other]
        paired.append(cells)
    converted = Result(narrow.columns, tuple(zip(*paired, strict=True)), rows)
    optional = () if _ASKS_FOR_MORE.search(question) else _ranked_by(wide)
    return all(column.is_label or column.name in optional for column in spare) and same_rows(
        narrow.result, converted, ordered, narrow.query.order_columns if ordered else None
    )


def _ranked_by(candidate: Candidate) -> list[str]:
    """The output columns that decide which rows its LIMIT keeps."""
    query = candidate.query
    places = query.order_columns if query and query.tree.args.get("limit") else None
    return [name for place, name in enumerate(candidate.columns) if place in (places or ())]


def _as(column: _Column, query: Query, target: _Column, other: Query) -> tuple[Any, ...] | None:
    """The column's cells in the target's rounding and scale. None if it holds other values."""
    if not (column.numbers and target.numbers):
        same = Counter(map(value_text, column.cells)) == Counter(map(value_text, target.cells))
        return column.cells if same else None
    if len(column.numbers) != len(target.numbers):
        return None
    pairs = [(float(x), float(y)) for x, y in zip(column.numbers, target.numbers, strict=True)]
    if all(math.isclose(x, y) for x, y in pairs):
        return column.cells
    scales = [1.0]
    if _is_percent_of(other, query, column.numbers):
        scales.append(100)
    if _is_percent_of(query, other, target.numbers):
        scales.append(0.01)
    for scale in scales:
        gap = max(_half_unit(query, column.numbers) * scale, _half_unit(other, target.numbers))
        if all(abs(x * scale - y) <= gap + 1e-9 * abs(y) for x, y in pairs):
            # Rows that tie here may not tie there. Those are paired in the order that they came.
            places = [place for place, cell in enumerate(column.cells) if cell is not None]
            places.sort(key=column.cells.__getitem__)
            converted = dict(zip(places, target.numbers, strict=True))
            return tuple(converted.get(place) for place in range(len(column.cells)))
    return None


def _half_unit(query: Query, numbers: list[Any]) -> float:
    """How far the query's own rounding can have moved these numbers. 0 if it rounded none."""
    fitting = (
        places
        for places in _rounded_to(query)
        if all(math.isclose(round(float(number), places), number) for number in numbers)
    )
    return min((0.5 * 10.0**-places for places in fitting), default=0.0)


def _rounded_to(query: Query) -> set[int]:
    """The decimal places of each ROUND, and of each cast to a decimal."""
    places = [node.args.get("decimals") for node in query.tree.find_all(exp.Round)]
    places += [
        cast.to.expressions[1]
        for cast in query.tree.find_all(exp.Cast)
        if cast.to.is_type("decimal") and len(cast.to.expressions) == 2
    ]
    written = (node.name if node else "0" for node in places)
    return {int(text) for text in written if text.isdecimal() and len(text) < 3}


def _is_percent_of(percent: Query, ratio: Query, ratios: list[Any]) -> bool:
    """Whether one query multiplies by 100 what the other gives as a ratio, and not as money."""
    divisors = [division.right for division in ratio.tree.find_all(exp.Div)]
    is_ratio = bool(divisors or ratio.tree.find(exp.Avg, exp.SafeDivide))
    is_small = all(abs(number) <= MAX_RATIO for number in ratios)
    return is_ratio and is_small and _times_100(percent) and not any(map(_is_100, divisors))


def _times_100(query: Query) -> bool:
    factors = [side for node in query.tree.find_all(exp.Mul) for side in (node.left, node.right)]
    return any(map(_is_100, [*factors, *(arm.args["true"] for arm in query.tree.find_all(exp.If))]))


def _is_100(node: exp.Expr) -> bool:
    value = node.this if isinstance(node, exp.Cast) else node.unnest()
    return value.is_number and bool(re.fullmatch(r"100(\.0*)?", value.name))
