"""How a revised answer differs from the one before it."""

import difflib
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from ssev_dbt.core.answer import Revision
from ssev_dbt.core.result import Result, Row
from ssev_dbt.core.wording import is_number
from ssev_dbt.pipeline.candidate import Candidate
from ssev_dbt.pipeline.job import Job

SHOWN_ROWS = 5


def text_diff(before: str, after: str, name: str) -> str:
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), f"a/{name}", f"b/{name}", lineterm=""
    )
    return "\n".join(lines)


def revision(job: Job, sql_diff: str, old: Candidate, new: Candidate, masked: bool) -> Revision:
    if not (old.result and new.result):
        return Revision(sql_diff)
    counts = Revision(sql_diff, old.result.row_count, old.columns)
    if not (old.result.complete and new.result.complete) or len(old.columns) != len(new.columns):
        return counts
    added = _beyond(new.result.rows, old.result.rows)
    removed = _beyond(old.result.rows, new.result.rows)

    def shown(candidate: Candidate, rows: tuple[Row, ...]) -> tuple[Row, ...]:
        assert candidate.query
        part = Result(candidate.columns, rows, len(rows))
        return (job.privacy.mask_result(candidate.query, part) if masked else part).rows[
            :SHOWN_ROWS
        ]

    return replace(
        counts,
        rows_added=len(added),
        rows_removed=len(removed),
        added=shown(new, added),
        removed=shown(old, removed),
    )


def _beyond(rows: Iterable[Row], others: Iterable[Row]) -> tuple[Row, ...]:
    left = Counter(map(_key, others))
    extra = []
    for row in rows:
        left[key := _key(row)] -= 1
        if left[key] < 0:
            extra.append(row)
    return tuple(extra)


def _key(row: Row) -> tuple[str, ...]:
    return tuple(
        f"{float(cell):.13g}" if is_number(cell) and abs(float(cell)) < 1e12 else repr(cell)
        for cell in row
    )
