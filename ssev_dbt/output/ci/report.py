"""What `check` and `review` found, in the one form that every writer takes."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ssev_dbt.output import check_report, review_report
from ssev_dbt.review.baseline import fingerprint
from ssev_dbt.review.report import DataDiff, Dependent, FailOn, ModelFinding, ModelReview, Review
from ssev_dbt.review.results import DATA_CHANGED, FAILING, CheckReport, FileCheck

Severity = Literal["error", "warning", "notice"]  # an error fails the run
Outcome = Literal["failed", "incomplete", "skipped", "passed"]
NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class Entry:
    kind: str
    level: str  # in the command's own words
    severity: Severity
    message: str
    hint: str = ""
    line: int = 1
    figures: str = ""
    corrected_lines: tuple[str, ...] = ()
    fingerprint: str = ""
    reason: str = ""  # why it was accepted

    @property
    def text(self) -> str:
        return "\n".join(
            filter(None, (self.message, self.figures, self.hint, *self.corrected_lines))
        )


@dataclass(frozen=True)
class FileReport:
    name: str
    path: str  # from the project's root
    outcome: Outcome
    entries: tuple[Entry, ...]
    accepted: tuple[Entry, ...] = ()
    diff: DataDiff | None = None
    change: str | None = None
    downstream: tuple[Dependent, ...] = ()


@dataclass(frozen=True)
class Report:
    command: str
    ok: bool
    summary: str
    files: tuple[FileReport, ...]
    notes: tuple[str, ...]
    project_path: str

    @classmethod
    def of(cls, found: CheckReport | Review) -> "Report":
        if isinstance(found, CheckReport):
            command, summary = "check", check_report.summary(found)
            files = tuple(map(_checked_file, found.files))
        else:
            command, summary = "review", review_report.summary(found)
            files = tuple(_reviewed_file(model, found.fail_on) for model in found.models)
        return cls(command, found.ok, summary, files, found.notes, found.project_path)

    def path_of(self, file: FileReport) -> str:
        """From the repository's root."""
        return posixpath.normpath(f"{self.project_path}/{file.path}")

    def worst_first(self) -> list[tuple[FileReport, Entry]]:
        pairs = ((file, entry) for file in self.files for entry in file.entries)
        return sorted(pairs, key=lambda it: ("error", "warning", "notice").index(it[1].severity))


def _checked_file(file: FileCheck) -> FileReport:
    entries = []
    for cause in file.causes:
        severity: Severity = "notice" if cause.level == "stale" else "warning"
        severity = "error" if cause.level in FAILING else severity
        entries.append(Entry(cause.kind, cause.level, severity, cause.message, cause.hint))
    if file.diff and file.diff.changed:
        entries.append(_data_entry(file.diff, "notice"))
    outcome = "passed" if file.status == "stale" else file.status
    return FileReport(file.name, file.path, outcome, tuple(entries), diff=file.diff)


def _reviewed_file(model: ModelReview, fail_on: tuple[FailOn, ...]) -> FileReport:
    entries = tuple(_model_entries(model, fail_on))
    outcome: Outcome = "passed" if model.status == "reviewed" else "skipped"
    if any(entry.severity == "error" for entry in entries):
        outcome = "failed"
    accepted = tuple(_finding_entry(finding, ()) for finding in model.accepted)
    return FileReport(
        model.name,
        model.path,
        outcome,
        entries,
        accepted,
        model.diff,
        model.change,
        model.downstream,
    )


def _model_entries(model: ModelReview, fail_on: tuple[FailOn, ...]) -> Iterator[Entry]:
    yield from (_finding_entry(finding, fail_on) for finding in model.findings)
    of_change: Severity = "error" if "change" in fail_on else "notice"
    if model.diff and model.diff.changed:
        yield _data_entry(model.diff, of_change)
    elif model.change and not model.diff and of_change == "error":
        yield Entry("not_compared", "change", of_change, "Its data could not be compared.")
    yield from (Entry(NOT_CHECKED, model.status, "notice", gap) for gap in model.not_checked)
    yield from (Entry("acceptance", "note", "warning", note) for note in model.notes)


def _finding_entry(finding: ModelFinding, fail_on: tuple[FailOn, ...]) -> Entry:
    return Entry(
        finding.kind,
        finding.level,
        "error" if finding.level in ("error", *fail_on) else "warning",
        finding.message,
        finding.hint,
        finding.line,
        finding.figures,
        finding.corrected_lines,
        fingerprint(finding),
        finding.reason,
    )


def _data_entry(diff: DataDiff, severity: Severity) -> Entry:
    (_, headline, _), *rest = review_report.diff_sections(diff)
    figures = "\n".join(f"{label}: {'; '.join(lines)}" for label, lines, _ in rest if lines)
    message = f"Its data changes. {headline[0]}"
    return Entry(DATA_CHANGED, "change", severity, message, figures=figures)
