"""Sorting candidates into groups that give the same answer."""

import re
from collections.abc import Sequence

from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job

# "Order" alone won't do: in most projects it is a thing that customers place.
_ASKS_FOR_ORDER = re.compile(
    r"\b(sort|rank|ascending|descending|increasing|decreasing|alphabetic|chronologic|lexicograph"
    r"|order(ed)?( them| it| the \w+)? by\b|in (the |reversed? )?order\b|top \d|bottom \d"
    r"|\w+(est|st) (first|last)\b|from (the )?(\w+st|high|low|old|young|new|large|small)\b.* to\b)",
    re.IGNORECASE,
)


def asks_for_order(question: str) -> bool:
    return bool(_ASKS_FOR_ORDER.search(question))


def group(job: Job, candidates: Sequence[Candidate], question: str) -> list[list[Candidate]]:
    """The working candidates, grouped. Each group's best spokesman comes first."""
    ordered = asks_for_order(question)
    groups: list[list[Candidate]] = []
    for candidate in (candidate for candidate in candidates if candidate.works):
        for members in groups:
            if agree(job, members[0], candidate, ordered):
                members.append(candidate)
                break
        else:
            groups.append([candidate])

    def faults(candidate: Candidate) -> tuple[bool, int, bool]:
        unsorted = ordered and candidate.query is not None and not candidate.query.ordered
        return bool(candidate.confirmed_errors), len(candidate.findings), unsorted

    return [sorted(members, key=faults) for members in groups]


def agree(job: Job, a: Candidate, b: Candidate, ordered: bool) -> bool:
    assert a.query and b.query
    if a.query.sql == b.query.sql:
        return True
    if job.session is None or job.settings.vote_on == "sql":
        return a.query.canonical == b.query.canonical
    return job.session.same(a.query, b.query, ordered)
