"""The findings that a project already had, kept in git so that only new ones fail."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_text, write_file
from ssev_dbt.core.findings import Level
from ssev_dbt.review.report import ModelFinding, ModelReview

FILE_NAME = "ssev-baseline.json"
VERSION = 1
_REASON = f"Recorded in {FILE_NAME}."


class Known(Struct, frozen=True, order=True):
    model: str  # its file's name, which a move to another folder keeps
    kind: str
    level: Level
    fingerprint: str


class _Versioned(Struct):
    version: int


class _File(_Versioned):
    findings: list[Known]


def fingerprint(finding: ModelFinding) -> str:
    """The same wherever its line is, and whatever today's figures are."""
    # A model can fail to run for any cause, and only the message tells one from the next.
    is_broken = finding.kind in ("compile", "syntax", "run")
    cause = re.sub(r"\d+", "", finding.message) if is_broken else ""
    return hashlib.sha256(ascii((finding.kind, finding.subject, cause)).encode()).hexdigest()[:16]


def read_baseline(root: Path) -> list[Known]:
    if not (path := root / FILE_NAME).exists():
        return []
    text = read_text(path)
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).version) != VERSION:
            message = f"{FILE_NAME} has version {version}, and this dbt-ssev reads {VERSION}."
            raise UsageError(message, "Upgrade dbt-ssev.")
        return msgspec.json.decode(text, type=_File).findings
    except msgspec.DecodeError as error:
        hint = "Resolve any merge conflict in it, or delete it and run `review --update-baseline`."
        raise UsageError(f"{FILE_NAME} can't be read: {error}.", hint) from error


def without_known(model: ModelReview, baseline: Iterable[Known]) -> ModelReview:
    """Each entry covers one finding. A doubt that has become an error is new."""
    unused = [known for known in baseline if known.model == _name(model)]
    findings, accepted = [], list(model.accepted)
    for finding in model.findings:
        own = _known(model, finding)
        if match := next((it for it in (own, replace(own, level="error")) if it in unused), None):
            unused.remove(match)
            accepted.append(replace(finding, reason=_REASON))
        else:
            findings.append(finding)
    return replace(model, findings=tuple(findings), accepted=tuple(accepted))


def write_baseline(
    root: Path, earlier: list[Known], models: list[ModelReview], is_whole_project: bool
) -> list[Known]:
    """What was not looked at this time keeps its entries."""
    in_part = {_name(model) for model in models if model.status != "reviewed" or model.breaks}
    seen = {_name(model) for model in models}
    known = [_known(model, finding) for model in models for finding in model.findings]
    known += [
        it
        for it in set(earlier).difference(known)
        if it.model in in_part or not (is_whole_project or it.model in seen)
    ]
    # One finding a line, so that git can merge two branches' changes.
    lines = (msgspec.json.format(msgspec.json.encode(it), indent=0) for it in sorted(known))
    body = ",".join(f"\n  {line.decode()}" for line in lines)
    write_file(root / FILE_NAME, f'{{"version": {VERSION}, "findings": [{body}\n]}}\n')
    return known


def _name(model: ModelReview) -> str:
    return PurePosixPath(model.path).stem


def _known(model: ModelReview, finding: ModelFinding) -> Known:
    return Known(_name(model), finding.kind, finding.level, fingerprint(finding))
