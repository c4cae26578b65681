"""Says why an answer is not `high`, and what was not checked."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from ssev_dbt.checks.base import Reason
from ssev_dbt.checks.runner import CheckRun
from ssev_dbt.core.answer import Reading
from ssev_dbt.core.result import Row
from ssev_dbt.core.wording import brief_result, counted, is_number
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.doubts import SMALL_MODEL, WARNED
from ssev_dbt.generate.select_answer import Selection
from ssev_dbt.generate.vote import VOTES_FOR_HIGH

CONFIRMED_ERROR = "A check confirmed an error in this query. See the warnings."
_WHY_NOT_CHECKED: dict[Reason, str] = {
    "no_question": "there is no question",
    "no_warehouse": "there is no warehouse",
    "not_followed": "the query could not be followed",
    "left_out": "a part of the query was passed over",
    "rejected": "a probe could not run",
    "over_limit": "a probe ran out of time or bytes",
}


def why_not_high(
    selection: Selection, readings: Sequence[Reading], others: Sequence[Reading]
) -> list[str]:
    outcome, winner = selection.outcome, readings[0]
    if selection.picked:
        return [
            CONFIRMED_ERROR if selection.confidence == "low" else "No vote confirmed this pick."
        ]
    reasons, doubts = [], outcome.doubts[outcome.tally.ranking[0]]
    if winner.row_count is None:
        reasons.append("With no warehouse, no query was run.")
    elif len(outcome.ballots) < VOTES_FOR_HIGH and SMALL_MODEL not in doubts:
        voted = counted(len(outcome.ballots), "query", "queries")
        reasons.append(f"Only {voted} voted, and high confidence takes {VOTES_FOR_HIGH}.")
    for rival in readings[1:2]:
        how = f" that {rival.difference}" if rival.difference else ""
        reasons.append(f"A query{how} {_gives_instead(winner, rival)}.")
    if any(ballot.group is None for ballot in outcome.ballots):
        reasons.append("A generator says that the project can't answer this.")
    reasons += doubts
    reasons += [f'Read as "{it.difference}", it {_gives_instead(winner, it)}.' for it in others]
    return list(dict.fromkeys(reasons)) or [WARNED]


def _gives_instead(winner: Reading, other: Reading) -> str:
    if other.row_count is None:
        return "may give another result"
    winner, other = _differing_rows(winner, other)
    return f"gives {_figure(other, winner)}, and this one gives {_figure(winner, other)}"


def _figure(reading: Reading, other: Reading) -> str:
    """A single value is worth quoting even beside a result of another shape."""
    if reading.row_count == 1 and len(reading.columns) == 1 and reading.rows:
        blank = replace(reading, rows=((None,),))
        is_alike = other.row_count == 1 and len(other.columns) == 1
        return brief_result(reading, other if is_alike else blank)
    return brief_result(reading, other)


def checks_run(written: Candidate, voted: Candidate) -> CheckRun | None:
    """A restyled winner is checked with no question, so those checks are the ones from the vote."""
    last, first = written.checks, voted.checks
    if not (last and first):
        return last
    asked = {gap.kind for gap in last.not_checked if gap.reason == "no_question"}
    gaps = [gap for gap in last.not_checked if gap.kind not in asked]
    gaps += [gap for gap in first.not_checked if gap.kind in asked]
    ran = (*last.ran, *(kind for kind in first.ran if kind in asked))
    return dataclasses.replace(last, ran=ran, not_checked=tuple(gaps))


def not_checked(checks: CheckRun | None) -> tuple[str, ...]:
    """A line for each reason, with the checks that it stopped."""
    stopped: dict[Reason, dict[str, None]] = {}
    for gap in checks.not_checked if checks else ():
        stopped.setdefault(gap.reason, {})[gap.kind] = None
    return tuple(
        f"{', '.join(kinds)}: {_WHY_NOT_CHECKED[reason]}" for reason, kinds in stopped.items()
    )


def which_is_meant(first: Reading, second: Reading) -> str:
    first, second = _differing_rows(first, second)
    gives = brief_result(first, second), brief_result(second, first)
    how = f"; the second {second.difference}" if second.difference else ""
    return f"One reading gives {gives[0]}, the other {gives[1]}{how}. Which do you mean?"


def _differing_rows(first: Reading, second: Reading) -> tuple[Reading, Reading]:
    """Keep the rows whose first column matches and whose values differ, to quote side by side."""
    by_label = {repr(row[0]): row for row in second.rows}
    pairs = [(row, by_label.get(repr(row[0]))) for row in first.rows]
    differing = [(row, other) for row, other in pairs if other and row_key(row) != row_key(other)]
    if not differing or len(by_label) < len(second.rows):
        return first, second
    ours, theirs = zip(*differing, strict=True)
    return replace(first, rows=ours), replace(second, rows=theirs)


def row_key(row: Row) -> tuple[str, ...]:
    """Equal for rows that differ only in the type or the last digits of a number."""
    return tuple(
        f"{float(cell):.13g}" if is_number(cell) and abs(float(cell)) < 1e12 else repr(cell)
        for cell in row
    )
