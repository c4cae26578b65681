"""Naming a generated file, so that it takes no name and no file that is in use."""

import itertools
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.evidence import AnswerKind, SavedAnswer, saved_answers
from ssev_dbt.project.project import Project

MAX_NAME = 63  # Postgres cuts a longer name short
_SLUG = 48
_FILLER = re.compile(
    "a|all|an|are|be|been|can|could|did|do|does|each|find|for|get|give|has|have|i|in|is|it|list|"
    "me|of|our|please|show|tell|that|the|their|there|was|we|were|what|which|who|you"
)


@dataclass(frozen=True)
class Destination:
    name: str
    kind: AnswerKind
    sql_path: Path
    yaml_path: Path
    replaces: SavedAnswer | None = None

    @classmethod
    def of(cls, saved: SavedAnswer) -> "Destination":
        return cls(saved.name, saved.kind, saved.sql_path, saved.yaml_path, saved)

    def require_inside(self, root: Path) -> None:
        for path in (self.sql_path, self.yaml_path):
            if not path.resolve().is_relative_to(root):
                raise UsageError(f"{path} lies outside the project.", "Use the command line.")


def destination_for(
    project: Project, question: str, kind: AnswerKind, name: str | None, force: bool
) -> Destination:
    folders = project.model_paths if kind == "model" else project.analysis_paths
    if not folders:
        raise UsageError(f"The project has no {kind}-paths.", "Add one to dbt_project.yml.")
    names = project.names()
    saved = {answer.name.lower(): answer for answer in saved_answers(project)}

    def new(name: str) -> Destination:
        return Destination(name, kind, folders[0] / f"{name}.sql", folders[0] / f"{name}.yml")

    def holder(name: str) -> str | None:
        files = (path for path in (new(name).sql_path, new(name).yaml_path) if path.exists())
        return names.get(name.lower()) or next(map(project.layout.relative, files), None)

    def open_to_question(name: str) -> bool:
        ours = saved.get(name)
        return (ours.kind, ours.evidence.question) == (kind, question) if ours else not holder(name)

    if name is None:
        stem = slug(question)
        spellings = (stem if n == 1 else f"{stem}_{n}" for n in itertools.count(1))
        name = next(filter(open_to_question, spellings))
    name = _valid(name)
    if not (taken := holder(name)):
        return new(name)

    ours = saved.get(name.lower())
    # Replacing a file elsewhere would leave two nodes with one name, and dbt would stop.
    same_file = taken in map(project.layout.relative, (new(name).sql_path, new(name).yaml_path))
    if not (ours.kind == kind if ours else same_file):
        raise UsageError(f"The name {name} is taken by {taken}.", "Choose another with --name.")
    if not force:
        hint = "Replace it with --force, choose another --name, or only look with --dry-run."
        raise UsageError(f"{taken} already exists.", hint)
    return Destination.of(ours) if ours else new(name)


def slug(question: str) -> str:
    plain = unicodedata.normalize("NFKD", question.casefold()).encode("ascii", "ignore").decode()
    # No part of an address or of a long number belongs in a file's name.
    words = re.findall(r"[a-z0-9]+", re.sub(r"\S*@\S*|\d{5,}|['’]s\b", " ", plain))
    stem = "_".join(word for word in words if not _FILLER.fullmatch(word)).replace(
        "how_many", "count_of"
    )
    if len(stem) > _SLUG:
        stem = stem[: _SLUG + 1].rpartition("_")[0]
    return stem if stem[:1].isalpha() else f"answer_{stem or digest(question)[:8]}"


def _valid(name: str) -> str:
    name = name.removesuffix(".sql")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or len(name) > MAX_NAME:
        hint = f"Use up to {MAX_NAME} letters, digits and underscores, and no digit first."
        raise UsageError(f"{name!r} can't name a dbt file.", hint)
    return name
