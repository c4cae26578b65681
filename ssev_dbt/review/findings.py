"""Runs the checks on one model, and points each finding at its line in the source file."""

import re
from collections.abc import Iterator
from difflib import unified_diff

from ssev_dbt.core.errors import (
    DbtFailed,
    OverBudget,
    QueryFailed,
    Refused,
    SsevError,
    TimedOut,
    Unparsable,
)
from ssev_dbt.core.findings import Finding
from ssev_dbt.core.wording import counted
from ssev_dbt.review.keys import check_keys
from ssev_dbt.review.recheck import not_compiled
from ssev_dbt.review.report import ModelFinding, Outcome
from ssev_dbt.review.source_lines import line_of_name, source_line
from ssev_dbt.review.version import Version
from ssev_dbt.sql.query import Query
from ssev_dbt.warehouse.session import Session

_MAX_CORRECTED_LINES = 12


def check_model(
    version: Version, node_id: str, query: Query, source: str, session: Session
) -> Iterator[Outcome]:
    """Raises QueryFailed if the model does not run."""
    result, checker = session.run(query), version.checker(node_id, session)
    run = checker.run(query, result, trust_keys=False)
    for finding in run.findings:
        yield _in_source(finding, query, source, version)
    yield from (f"{gap.message} {gap.hint}".strip() for gap in run.not_checked if gap.message)
    yield from check_keys(version, node_id, query, result, source, checker)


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
        line = line_of_name(re.findall(r"[\"'`]([\w.]+)[\"'`]", cause), source, last=False)
        hint = "Correct it. If it needs a parent's new code, build that or use --base."
        if version.has_changes:
            hint = "Correct it, or the change to its parent that it fails on."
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


def _in_source(finding: Finding, query: Query, source: str, version: Version) -> ModelFinding:
    if finding.position:
        line = source_line(source, query.text, *finding.position)
    else:
        line = line_of_name(re.findall(r"\w+", finding.subject)[::-1], source, last=False)
    corrected = version.guard.admit(finding.corrected_sql) if finding.corrected_sql else None
    return ModelFinding(
        finding.kind,
        finding.level,
        finding.message,
        line,
        finding.subject,
        finding.hint,
        finding.figures,
        corrected.dbt_sql if corrected else "",
        _corrected_lines(query, corrected) if corrected else (),
    )


def _corrected_lines(written: Query, corrected: Query) -> tuple[str, ...]:
    """Both are laid out alike first, so that only the correction differs."""
    if not (written.resolved and corrected.resolved):
        return ()
    old, new = (
        [
            re.sub(r'["`](\w+)["`]', r"\1", line.strip())
            for line in tree.sql(written.dialect, pretty=True).split("\n")
        ]
        for tree in (written.resolved, corrected.resolved)
    )
    changes = [line for line in unified_diff(old, new, n=0) if line[0] != "@"][2:]
    is_short = len(changes) <= _MAX_CORRECTED_LINES
    return tuple(f"{line[0]} {line[1:]}" for line in changes) if is_short else ()
