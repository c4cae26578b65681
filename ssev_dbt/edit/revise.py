"""`generate --revise`: the new query in the old file, and how its answer differs."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from ssev_dbt.core.answer import Revision
from ssev_dbt.core.catalog import Macro
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.result import Result, Row
from ssev_dbt.edit.layout import layout_edits
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.generate.reasons import row_key
from ssev_dbt.project.compiled import plain_sql
from ssev_dbt.project.evidence import SavedAnswer
from ssev_dbt.project.project import Project
from ssev_dbt.sql.edits import apply, text_diff
from ssev_dbt.sql.jinja import header, with_config, without_config_calls
from ssev_dbt.sql.macros import expand_macros

SHOWN_ROWS = 5
UNCHANGED = "The query is the same as before, so the change that you asked for may not be in it."


def revisable_sql(project: Project, earlier: SavedAnswer, macros: Iterable[Macro]) -> str:
    """The answer's SQL. Refused if it has hand-written Jinja, which a revision would lose."""
    if (text := plain_sql(expand_macros(earlier.sql, macros))) is None:
        path = project.layout.relative(earlier.sql_path)
        raise UsageError(
            f"{path} holds hand-written Jinja, which a revision would lose.",
            f'Use `dbt-ssev edit {earlier.name} "change"`, which keeps it.',
        )
    return text


def in_old_layout(executor: Executor, earlier: SavedAnswer, text: str, new: Candidate) -> str:
    """The new dbt SQL with the old file's comments and layout, if that is still the same query."""
    # The old file's header and config() are put back when it is written.
    old = without_config_calls(earlier.sql.removeprefix(header(earlier.sql)))
    head = header(text)
    body = text.removeprefix(head)
    edits = layout_edits(old, body, executor.catalog.dialect)
    # Of a query that is mostly new, the old layout is worth keeping only if a person made it.
    if not earlier.stale and sum(len(edit.text) for edit in edits) > len(body) / 2:
        return text
    merged = head + apply(old, edits).strip()
    for name in new.columns:  # the layout ignores case, which shows in a column's name
        merged = re.sub(rf"(?i)(?<=\bas ){re.escape(name)}\b", name.replace("\\", r"\\"), merged)
    ran = executor.run(plain_sql(expand_macros(merged, executor.catalog.macros)) or "")
    is_same = ran.works and ran.columns == new.columns and executor.agree(ran, new, ordered=False)
    return merged + text[len(text.rstrip()) :] if is_same else text


def revision_doubts(old: Candidate, new: Candidate) -> list[str]:
    is_same = old.query and new.query and old.query.canonical == new.query.canonical
    return [UNCHANGED] if is_same else []


def revision_of(
    executor: Executor,
    earlier: SavedAnswer,
    text: str,
    old: Candidate,
    new: Candidate,
    masked: bool,
) -> Revision:
    """`text` is the new dbt SQL. `old` and `new` are the two queries as they ran today."""
    sql_diff = text_diff(earlier.sql, with_config(earlier.sql, text), earlier.sql_path.name)
    if not (old.result and new.result):
        return Revision(sql_diff)
    counts = Revision(sql_diff, old.result.row_count, executor.preview(old, masked).columns)
    if not (old.result.complete and new.result.complete) or len(old.columns) != len(new.columns):
        return counts
    added = _rows_not_in(new.result.rows, old.result.rows)
    removed = _rows_not_in(old.result.rows, new.result.rows)

    def shown(candidate: Candidate, rows: tuple[Row, ...]) -> tuple[Row, ...]:
        assert candidate.query
        part = Result(candidate.columns, rows, len(rows))
        if masked:
            part = executor.privacy.mask_result(candidate.query, part)
        return part.rows[:SHOWN_ROWS]

    return replace(
        counts,
        rows_added=len(added),
        rows_removed=len(removed),
        added=shown(new, added),
        removed=shown(old, removed),
    )


def _rows_not_in(rows: Iterable[Row], others: Iterable[Row]) -> tuple[Row, ...]:
    """Like EXCEPT ALL."""
    unmatched = Counter(map(row_key, others))
    extra = []
    for row in rows:
        unmatched[key := row_key(row)] -= 1
        if unmatched[key] < 0:
            extra.append(row)
    return tuple(extra)
