"""Whether the rows of a model repeat its key: a declared one, or one that held before a change."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ssev_dbt.checks.runner import Checker
from ssev_dbt.context.keys.candidates import key_candidates
from ssev_dbt.core.catalog import Column
from ssev_dbt.core.errors import OverBudget, QueryError, TimedOut
from ssev_dbt.core.findings import Level
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import counted
from ssev_dbt.review.report import DataDiff, ModelFinding, Outcome
from ssev_dbt.review.source_lines import line_of_name
from ssev_dbt.review.version import Key, Version
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

_FIND_THE_JOIN = "Find the join, union or lost filter that repeats rows"


def check_keys(
    version: Version, node_id: str, query: Query, result: Result, source: str, checker: Checker
) -> Iterator[Outcome]:
    """An entity that repeats is only a doubt, since MetricFlow asks for one on any table."""
    keys: dict[Key, tuple[Level, str]] = dict.fromkeys(version.key(node_id), ("error", "YAML"))
    keys |= dict.fromkeys(version.entity_keys(node_id), ("doubt", "semantic model"))
    for key, (level, declarer) in keys.items():
        names, line = ", ".join(key), _line(key, source)
        claim = f"Its {declarer} says that {names} is unique"
        if gone := _missing(key, result.columns):
            message, hint = f"{claim}, but it has no column {gone}.", "Restore it"
        else:
            try:
                repeats = _repeats(query, key, result.columns, checker.counts, result)
            except QueryError as error:
                yield _not_checked(names, error)
                continue
            if not repeats[0]:
                continue
            message, hint = f"{claim}, but {_sharing(repeats, result.row_count)}.", _FIND_THE_JOIN
        yield ModelFinding("grain", level, message, line, names, f"{hint}, or change the YAML.")


def lost_key(
    old: Version, new: Version, node_id: str, diff: DataDiff, source: str, session: Session
) -> Outcome | None:
    """An untested key that no rows shared before the change, and that some share now."""
    table = new.compiled.catalog.by_id.get(node_id)
    may_repeat = diff.rows_added != 0 or diff.columns_changed
    if not (table and may_repeat and diff.rows_before > 1):
        return None
    before, after = old.query(node_id), new.query(node_id)
    was, now = ([column.name for column in session.describe(it)] for it in (before, after))
    kept = tuple(Column(name) for name in now if not _missing((name,), was))
    keys = [it.columns for it in key_candidates(replace(table, columns=kept))]
    key = next((key for key in keys if not _missing(key, [it.name for it in kept])), None)
    if not key or (diff.rows_added == 0 and _missing(key, list(diff.columns_changed))):
        return None
    names, counts = ", ".join(key), new.checker(node_id, session).counts
    try:
        repeats = _repeats(after, key, now, counts)
        if not repeats[0] or _repeats(before, key, was, old.checker(node_id, session).counts)[0]:
            return None
    except QueryError as error:
        return _not_checked(names, error)
    message = f"{names} was unique before this change. Now {_sharing(repeats, diff.rows_after)}."
    is_entity = key in new.entity_keys(node_id)
    if is_entity:
        message += " Its semantic model takes it for a key, so metrics count those rows again."
    level: Level = "error" if is_entity else "doubt"
    return ModelFinding("lost_key", level, message, _line(key, source), names, f"{_FIND_THE_JOIN}.")


def _line(key: Key, source: str) -> int:
    return line_of_name([*key, "select"], source, last=True)


def _missing(key: Key, columns: Sequence[str]) -> str:
    known = {name.lower() for name in columns}
    return next((name for name in key if name.lower() not in known), "")


def _sharing(repeats: Sequence[int], row_count: int) -> str:
    return f"{repeats[1]:,} of its {row_count:,} rows share {counted(repeats[0], 'value')} of it"


def _not_checked(names: str, error: QueryError) -> str:
    why = error.message if isinstance(error, TimedOut | OverBudget) else "Its probe failed."
    return f"Whether {names} is unique was not checked. {why}"


def _repeats(
    query: Query,
    key: Key,
    columns: Sequence[str],
    counts: Callable[[str], list[int]],
    result: Result | None = None,
) -> list[int]:
    """How many values of the key repeat, and in how many rows."""
    by_lower = {name.lower(): place for place, name in enumerate(columns)}
    places = [by_lower[name.lower()] for name in key]
    if result and result.complete:
        values = {repr([row[place] for place in places]) for row in result.rows}
        if len(values) == result.row_count:
            return [0, 0]
    names = [quote(columns[place], query.dialect) for place in places]
    # As in dbt's tests, NULLs repeat only in a key of several columns.
    where = f" where {names[0]} is not null" if len(names) == 1 else ""
    return counts(
        f"select count(*), sum(n) from (select count(*) as n from (\n{query.short_sql}\n) as answer"
        f"{where} group by {', '.join(names)} having count(*) > 1) as probed"
    )
