"""Runs the checks on one model, and points each finding at its line in the source file."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff

from ssev_dbt.checks.runner import Checker
from ssev_dbt.core.errors import (
    DbtFailed,
    OverBudget,
    QueryError,
    QueryFailed,
    Refused,
    SsevError,
    TimedOut,
    Unparsable,
)
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.result import Result
from ssev_dbt.core.wording import counted
from ssev_dbt.review.recheck import not_compiled
from ssev_dbt.review.report import ModelFinding
from ssev_dbt.review.version import Version
from ssev_dbt.sql.dialects import quote
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

Outcome = ModelFinding | str  # a text says what was not checked
_TOKEN = re.compile(r"\w+|\S")
_MAX_MENDED_LINES = 12


def check_model(
    version: Version, node_id: str, query: Query, source: str, session: Session
) -> Iterator[Outcome]:
    """Raises QueryFailed if the model does not run."""
    result, checker = session.run(query), version.checker(node_id, session)
    run = checker.run(query, result, trust_keys=False)
    for finding in run.findings:
        yield _in_source(finding, query, source, version)
    yield from (f"{gap.message} {gap.hint}".strip() for gap in run.not_checked if gap.message)
    for key in version.key(node_id):
        yield from _check_grain(key, query, result, source, checker)


def failure(error: SsevError, version: Version, node_id: str, source: str) -> Outcome:
    """An error if the model is at fault, and else why it could not be reviewed."""
    node, words = version.compiled.nodes[node_id], f"{error.message} {error.hint}".strip()
    table = version.compiled.catalog.by_id.get(node_id)
    if missed := version.misread_parents(node_id):
        return needs_built(missed)
    if isinstance(error, TimedOut | OverBudget):
        return words
    if isinstance(error, QueryFailed):
        query = version.query(node_id)
        if table and table.setup:
            return f"It does not run without its {table.setup}, which a review never runs."
        text = version.privacy_for(node_id).mask_error(query, error.message)
        cause = " ".join(text.partition("\n\n")[0].split())
        line = _line_of_name(re.findall(r"[\"'`]([\w.]+)[\"'`]", cause), source, last=False)
        hint = "Correct it. If it needs a parent's new code, build that or use --base."
        return ModelFinding("run", "error", f"It does not run: {cause}", line, node.name, hint)
    if isinstance(error, Unparsable):
        at = re.search(r", at line (\d+)", error.message)
        line = source_line(source, str(version.sql[node_id]).strip(), int(at[1])) if at else 1
        message = error.message.replace(at[0], "") if at else error.message
        return ModelFinding("syntax", "error", message, line, node.name, error.hint)
    if isinstance(error, Refused):
        return words
    cause = not_compiled(error, source, version.guard.catalog).message
    at = re.search(r"\bline (\d+)", cause) if isinstance(error, DbtFailed) else None
    return ModelFinding("compile", "error", cause, int(at[1]) if at else 1, node.name, error.hint)


def emptied(name: str, rows_before: int) -> ModelFinding:
    message = f"It had {counted(rows_before, 'row')}, and now has none."
    return ModelFinding("emptied", "doubt", message, 1, name, "Check its new joins and filters.")


def needs_built(parents: list[str]) -> str:
    return (
        f"Its Jinja looks into {', '.join(parents)}, which is not built with today's columns, "
        "so dbt may build other SQL than this. Build that, or use --defer."
    )


def source_line(source: str, compiled: str, line: int, column: int = 1) -> int:
    """The line of a file that a place in its compiled SQL came from, or that of its macro call."""
    written, rendered = (
        [(number, text.strip()) for number, text in enumerate(code.split("\n"), 1) if text.strip()]
        for code in (source, compiled)
    )
    place = next((at for at, (number, _) in enumerate(rendered) if number >= line), None)
    if place is None or not written:
        return 1
    start, end, rendered_start, rendered_end = _counterpart(written, rendered, place)
    if end - start > 1:  # several lines with Jinja in a row, so go by their words
        written, before = _tokens(written[start:end]), _tokens(rendered[rendered_start:place])
        own = _TOKEN.findall(compiled.split("\n")[rendered[place][0] - 1][: column - 1])
        rendered = _tokens(rendered[rendered_start:rendered_end])
        start = _counterpart(written, rendered, min(len(before) + len(own), len(rendered) - 1))[0]
    return written[min(start, len(written) - 1)][0]


_Numbered = list[tuple[int, str]]  # lines or words, each with the number of its line


def _tokens(lines: _Numbered) -> _Numbered:
    return [(number, token) for number, text in lines for token in _TOKEN.findall(text)]


def _counterpart(written: _Numbered, rendered: _Numbered, place: int) -> tuple[int, int, int, int]:
    """The range of `written` that a place in `rendered` stands for, and the range it is in."""
    old, new = ([text for _, text in items] for items in (written, rendered))
    matcher = SequenceMatcher(None, old, new, autojunk=len(rendered) > 2000)
    change, start, end, first, last = next(op for op in matcher.get_opcodes() if place < op[4])
    if change == "equal":
        return start + place - first, start + place - first + 1, place, place + 1
    return start, end, first, last


def _line_of_name(names: list[str], source: str, last: bool) -> int:
    lines = list(enumerate(source.split("\n"), 1))
    for name in names:
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        for number, text in reversed(lines) if last else lines:
            if word.search(text.partition("--")[0]):
                return number
    return 1


def _in_source(finding: Finding, query: Query, source: str, version: Version) -> ModelFinding:
    if finding.position:
        line = source_line(source, query.text, *finding.position)
    else:
        line = _line_of_name(re.findall(r"\w+", finding.subject)[::-1], source, last=False)
    mended = version.guard.admit(finding.corrected_sql) if finding.corrected_sql else None
    return ModelFinding(
        finding.kind,
        finding.level,
        finding.message,
        line,
        finding.subject,
        finding.hint,
        finding.figures,
        mended.dbt_sql if mended else "",
        _mended_lines(query, mended) if mended else (),
    )


def _mended_lines(written: Query, mended: Query) -> tuple[str, ...]:
    """Both are laid out alike first, so that only the correction differs."""
    if not (written.resolved and mended.resolved):
        return ()
    old, new = (
        [
            re.sub(r'["`](\w+)["`]', r"\1", line.strip())
            for line in tree.sql(written.dialect, pretty=True).split("\n")
        ]
        for tree in (written.resolved, mended.resolved)
    )
    changes = [line for line in unified_diff(old, new, n=0) if line[0] != "@"][2:]
    is_short = len(changes) <= _MAX_MENDED_LINES
    return tuple(f"{line[0]} {line[1:]}" for line in changes) if is_short else ()


def _check_grain(
    key: tuple[str, ...], query: Query, result: Result, source: str, checker: Checker
) -> Iterator[Outcome]:
    by_lower = {name.lower(): name for name in result.columns}
    names, line = ", ".join(key), _line_of_name([*key, "select"], source, last=True)
    if gone := [name for name in key if name.lower() not in by_lower]:
        message = f"Its YAML says that {names} is unique, but it has no column {gone[0]}."
        yield ModelFinding(
            "grain", "error", message, line, names, "Restore it, or change the YAML."
        )
        return
    columns = [by_lower[name.lower()] for name in key]
    try:
        if result.complete:
            places = [result.columns.index(name) for name in columns]
            if len({repr([row[at] for at in places]) for row in result.rows}) == result.row_count:
                return
        repeated, rows = checker.counts(_repeats_probe(query, columns))
    except QueryError as error:
        why = error.message if isinstance(error, TimedOut | OverBudget) else "Its probe failed."
        yield f"Whether {names} is unique was not checked. {why}"
        return
    if repeated:
        message = (
            f"Its YAML says that {names} is unique, but {rows:,} of its {result.row_count:,} rows "
            f"share {counted(repeated, 'value')} of it."
        )
        hint = "Find the join or union that repeats rows, or change the YAML."
        yield ModelFinding("grain", "error", message, line, names, hint)


def _repeats_probe(query: Query, columns: list[str]) -> str:
    """As in dbt's tests, NULLs repeat only in a key of several columns."""
    names = [quote(name, query.dialect) for name in columns]
    where = f" where {names[0]} is not null" if len(names) == 1 else ""
    return (
        f"select count(*), sum(n) from (select count(*) as n from (\n{query.short_sql}\n) as answer"
        f"{where} group by {', '.join(names)} having count(*) > 1) as probed"
    )
