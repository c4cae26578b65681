"""Chooses the name and path of a generated file, so that it takes none that is in use."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ssev_dbt.core.cache import digest
from ssev_dbt.core.errors import UsageError
from ssev_dbt.project.evidence import AnswerKind, SavedAnswer, saved_answers
from ssev_dbt.project.model_config import (
    ModelConfig,
    adds_rows,
    folder_config,
    require_replaceable,
    saved_config,
)
from ssev_dbt.project.project import Project
from ssev_dbt.project.yaml_entries import YamlEntry, find_entry

MAX_NAME = 63  # Postgres cuts a longer name short
MART_PREFIXES = ("fct", "fact", "agg", "rpt", "report", "mart", "mrt", "dim", "dimension")
_MAX_SLUG = 48
_LOOSE_END = re.compile("(_(and|or|by|per|to|on|at|from|with|then|than))+$")
_FILLER = re.compile(
    "a|all|an|are|be|been|can|could|did|do|does|each|find|for|get|give|has|have|i|in|is|it|list|"
    "me|of|our|please|show|tell|that|the|their|there|was|we|were|what|which|who|you"
)


class NameTaken(UsageError):
    """Another file has the name."""


@dataclass(frozen=True)
class Destination:
    name: str
    kind: AnswerKind
    sql_path: Path
    yaml_path: Path
    replaces: SavedAnswer | None = None
    config: ModelConfig = field(default_factory=dict)  # of the model that is replaced
    in_incremental_folder: bool = False  # of a new model
    entry: YamlEntry | None = None  # one that a person wrote for a new model's name

    @classmethod
    def of(cls, project: Project, saved: SavedAnswer) -> "Destination":
        config: ModelConfig = {}
        if saved.kind == "model":
            config = saved_config(layout := project.layout, saved)
            require_replaceable(layout, saved, config)
        return cls(saved.name, saved.kind, saved.sql_path, saved.yaml_path, saved, config)

    def require_inside(self, root: Path) -> None:
        for path in (self.sql_path, self.yaml_path):
            if not path.resolve().is_relative_to(root):
                raise UsageError(f"{path} lies outside the project.", "Use the command line.")


def analysis_destination(
    project: Project, question: str, name: str | None, force: bool
) -> Destination:
    if not project.analysis_paths:
        raise UsageError("The project has no analysis-paths.", "Add one to dbt_project.yml.")
    folder, names = project.analysis_paths[0], project.names()
    if name is None:
        name = free_name(project, names, folder, "analysis", question, slug(question))
    return destination_at(project, names, folder / valid_name(name), "analysis", force)


def destination_at(
    project: Project, names: dict[str, str], path: Path, kind: AnswerKind, force: bool
) -> Destination:
    """`path` has no suffix. With `force`, a generated file of this name is replaced where it is."""
    layout, sql_path = project.layout, path.with_suffix(".sql")
    name, relative = valid_name(path.name), layout.relative
    incremental = kind == "model" and adds_rows(layout, folder_config(layout, sql_path))
    new = Destination(
        name, kind, sql_path, path.with_suffix(".yml"), in_incremental_folder=incremental
    )
    if not (taken := _file_using_name(project, names, path)):
        return replace(new, entry=find_entry(project, name)) if kind == "model" else new

    generated = next((a for a in saved_answers(project) if a.name.lower() == name.lower()), None)
    # Replacing a file elsewhere would leave two nodes with one name, and dbt would stop.
    # A hand-written model has docs, tests and children that would no longer fit.
    same_file = kind == "analysis" and taken in map(relative, (new.sql_path, new.yaml_path))
    if not (generated.kind == kind if generated else same_file):
        hint = "Choose another with --name, or rename what holds it."
        raise NameTaken(f"The name {name} is taken by {taken}.", hint)
    if not force:
        hint = "Replace it with --force, choose another --name, or only look with --dry-run."
        raise NameTaken(f"{taken} already exists.", hint)
    return Destination.of(project, generated) if generated else new


def free_name(
    project: Project,
    names: dict[str, str],
    folder: Path,
    kind: AnswerKind,
    question: str,
    stem: str,
) -> str:
    """The name of an earlier answer to this question, or else the first that is not in use."""
    saved = [a for a in saved_answers(project) if (a.kind, a.evidence.question) == (kind, question)]
    # A model's prefix may have been another, as it depends on the query.
    prefix = rf"^(({'|'.join(MART_PREFIXES)})_)?"
    bare = re.escape(re.sub(prefix, "", stem))
    for answer in saved:
        if re.fullmatch(rf"{prefix}{bare}(_\d+)?", answer.name):
            return answer.name
    return next(
        name for name in numbered_names(stem) if not _file_using_name(project, names, folder / name)
    )


def numbered_names(stem: str) -> Iterator[str]:
    """`stem`, `stem_2`, `stem_3` and so on."""
    yield stem
    yield from (f"{stem}_{number}" for number in itertools.count(2))


def _file_using_name(project: Project, names: dict[str, str], path: Path) -> str | None:
    files = (file for file in map(path.with_suffix, (".sql", ".yml")) if file.exists())
    return names.get(path.name.lower()) or next(map(project.layout.relative, files), None)


def slug(question: str) -> str:
    """A file name made of the question's main words."""
    plain = unicodedata.normalize("NFKD", question.casefold()).encode("ascii", "ignore").decode()
    # No part of an address or of a long number belongs in a file's name.
    words = re.findall(r"[a-z0-9]+", re.sub(r"\S*@\S*|\d{5,}|['’]s\b", " ", plain))
    stem = "_".join(word for word in words if not _FILLER.fullmatch(word)).replace(
        "how_many", "count_of"
    )
    if len(stem) > _MAX_SLUG:
        stem = _LOOSE_END.sub("", stem[: _MAX_SLUG + 1].rpartition("_")[0])
    return stem if stem[:1].isalpha() else f"answer_{stem or digest(question)[:8]}"


def valid_name(name: str) -> str:
    name = name.removesuffix(".sql")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or len(name) > MAX_NAME:
        hint = f"Use up to {MAX_NAME} letters, digits and underscores, and no digit first."
        raise UsageError(f"{name!r} can't name a dbt file.", hint)
    return name
