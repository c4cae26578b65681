"""Findings that a team has accepted, with a reason, in a comment or in the model's YAML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.checks.registry import CHECKS
from ssev_dbt.core.errors import did_you_mean, nearest
from ssev_dbt.project.artifacts import Node
from ssev_dbt.review.report import ModelFinding, ModelReview

META_KEY = "ssev_accept"  # `ssev` itself marks a generated file
_NEED_A_BASE = ("test", "emptied", "lost_key", "semantic_model")
_STRING_OR_COMMENT = re.compile(
    r"""'[^']*'|"[^"\n]*"|--(?P<line>[^\n]*)|/\*(?P<block>.*?)(?:\*/|\Z)"""
    r"|\{#-?(?P<jinja>.*?)(?:-?#\}|\Z)",
    re.DOTALL,
)
_ACCEPT = re.compile(r"\s*ssev:\s*accept\b\s*(\w*(?:\s*,\s*\w+)*)[\s:-]*(.*)", re.I | re.DOTALL)


class _Entry(Struct, forbid_unknown_fields=True):
    kind: str
    reason: str = ""
    subject: str | None = None


@dataclass(frozen=True)
class _Acceptance:
    where: str
    kind: str
    reason: str
    line: int | None = None  # None for the whole file
    subject: str | None = None

    def covers(self, finding: ModelFinding) -> bool:
        return (
            finding.kind == self.kind
            and self.line in (None, finding.line)
            and self.subject in (None, finding.subject)
        )


def without_accepted(model: ModelReview, node: Node, source: str) -> ModelReview:
    """Moves accepted findings to `accepted`, and notes each acceptance that does nothing."""
    given, notes = list(_in_comments(source)), []
    try:
        given += _in_yaml(((node.meta or {}) | (node.config.meta or {})).get(META_KEY))
    except msgspec.ValidationError as error:
        notes.append(f"{META_KEY} must be a list, each with a kind and a reason: {error}.")
    # A model that does not run has had no check, so that can't be accepted.
    kinds = {*(check.kind for check in CHECKS), "grain", *_NEED_A_BASE}
    was_checked = model.status == "reviewed" and not model.breaks
    findings, accepted = list(model.findings), []
    for it in given:
        if it.kind not in kinds:
            hint = did_you_mean(nearest(it.kind, kinds, 1), "Give the kind that the report shows.")
            notes.append(f"{it.where} names no kind of finding that can be accepted. {hint}")
        elif not it.reason:
            notes.append(f"{it.where} gives no reason, so it accepts nothing. Add one.")
        elif any(map(it.covers, model.findings)):
            accepted += [replace(found, reason=it.reason) for found in findings if it.covers(found)]
            findings = [found for found in findings if not it.covers(found)]
        elif was_checked and it.kind not in _NEED_A_BASE:
            notes.append(f"{it.where} accepts {it.kind}, which was not found there.")
    if model.change in ("downstream", "removed"):  # its own SQL was not checked
        notes = []
    return replace(model, findings=tuple(findings), accepted=tuple(accepted), notes=tuple(notes))


def _in_yaml(value: Any) -> Iterator[_Acceptance]:
    for entry in msgspec.convert(value or [], list[_Entry]):
        where, reason = f"An entry of {META_KEY}", " ".join(entry.reason.split())
        yield _Acceptance(where, entry.kind, reason, subject=entry.subject)


def _in_comments(source: str) -> Iterator[_Acceptance]:
    """A comment covers its own line of code, or else the next. Above all code, the whole file."""
    if "ssev:" not in source.lower():
        return
    code = _STRING_OR_COMMENT.sub(
        lambda found: "\n" * found[0].count("\n") if found.lastgroup else found[0], source
    )
    coded = [number for number, text in enumerate(code.split("\n"), 1) if text.strip()]
    for comment in _STRING_OR_COMMENT.finditer(source):
        if comment.lastgroup and (said := _ACCEPT.match(comment[comment.lastgroup])):
            own = source.count("\n", 0, comment.start()) + 1
            line = next((number for number in coded if number >= own), own)
            is_header = not coded or own < coded[0]
            for kind in said[1].lower().split(","):
                where, reason = f"The comment on line {own}", " ".join(said[2].split())
                yield _Acceptance(where, kind.strip(), reason, None if is_header else line)
