"""A SQL file to be rewritten: reading it, trying new text in dbt, and writing it back."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from ssev_dbt.core.cache import Cache
from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import SetupError, SsevError, UsageError
from ssev_dbt.core.files import read_text, write_file
from ssev_dbt.project.compiled import compiled_sql, plain_sql
from ssev_dbt.project.manifest import read_catalog
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import OPENER, Rendering, mark_own_text
from ssev_dbt.sql.parsing import MAX_LENGTH
from ssev_dbt.sql.tokens import text_tokens

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class SqlFile:
    path: Path
    name: str  # for people: from the project's root where it lies inside
    stored: str  # with its own line endings
    project: Project | None
    kind: str  # "model", "analysis", or "" for a file that dbt doesn't read

    @classmethod
    def read(cls, given: Path, project: Project | None, confined: bool) -> "SqlFile":
        """A relative path that isn't found here is tried from the project's root."""
        path = given.expanduser()
        if project and (confined or not path.exists()) and (project.root / path).exists():
            path = project.root / path
        path = path.parent.resolve() / path.name
        inside = project is not None and path.is_relative_to(project.root)
        if confined and not (project and path.resolve().is_relative_to(project.root)):
            raise UsageError(f"{given} lies outside the project.", "Use the command line.")
        if path.suffix.lower() in (".py", ".yml", ".yaml", ".csv", ".md", ".json") or (
            confined and path.suffix.lower() != ".sql"
        ):
            raise UsageError(f"{given} is not a SQL file.", "Name a .sql file.")
        stored = read_text(path, newline="")
        if not stored.strip():
            raise UsageError(f"{given} is empty.", "Name a file that holds a query.")
        if len(stored) > MAX_LENGTH:
            raise UsageError(
                f"{given} is over the limit of {MAX_LENGTH:,} characters.", "Split it."
            )
        folders = (
            {"model": project.model_paths, "analysis": project.analysis_paths} if project else {}
        )
        kind = next((k for k, own in folders.items() if any(map(path.is_relative_to, own))), "")
        name = project.layout.relative(path) if project and inside else given.as_posix()
        return cls(path, name, stored, project, kind)

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", self.stored)

    def is_jinja(self, dialect: str) -> bool:
        """Outside dbt's folders, braces that stand only in strings and comments are just text."""
        code = (piece for piece in text_tokens(self.text, dialect) if piece.text[0] == "{")
        return bool(self.kind) or any(OPENER.match(self.text, piece.start) for piece in code)

    def write(self, text: str) -> None:
        with (self.project.cache if self.project else Cache(None)).lock("write"):
            write_file(self.path, self.to_store(text))

    def to_store(self, text: str) -> str:
        """With the file's BOM and line endings. Call it under the write lock."""
        if read_text(self.path, newline="") != self.stored:
            message = f"{self.name} changed meanwhile, so nothing was written."
            raise UsageError(message, "Run this again.")
        bom = "\ufeff" if self.path.read_bytes().startswith(codecs.BOM_UTF8) else ""
        return bom + self._with_endings(text)

    def _with_endings(self, text: str) -> str:
        """A line that stays keeps its ending, and a new one gets the file's most common."""
        old, new = _LINE.findall(self.stored), text.split("\n")
        usual = Counter(ending for _, ending in old if ending).most_common(1) or [("\n", 0)]
        endings = [usual[0][0]] * len(new)
        matcher = SequenceMatcher(None, [line for line, _ in old], new)
        for before, after, size in matcher.get_matching_blocks():
            for step in range(size):
                endings[after + step] = old[before + step][1] or endings[after + step]
        endings[-1] = ""
        return "".join(line + ending for line, ending in zip(new, endings, strict=True))


class _EditedProject(PartialProject):
    """A mirror of the project in which one file holds `text`."""

    def __init__(self, file: SqlFile, text: str) -> None:
        if not (file.project and file.kind and file.path.is_relative_to(file.project.root)):
            message = (
                f"Only dbt can render the Jinja of {file.name}, and dbt doesn't read it there."
            )
            raise SetupError(message, "Move it to the project's analyses folder.")
        super().__init__(file.project)
        self.substitute(file.path, text)


def render_text(file: SqlFile, text: str, is_jinja: bool) -> Rendering:
    if not is_jinja:
        return Rendering(text, ((0, len(text), 0),))
    if (plain := plain_sql(mark_own_text(text, for_dbt=False))) is not None:
        return Rendering.read(plain)
    with _EditedProject(file, mark_own_text(text, for_dbt=True)) as preview:
        compiled = compiled_sql(preview.project, [file.path], preview)[file.path]
    if isinstance(compiled, SsevError):
        raise compiled
    return Rendering.read(compiled)


def catalog_with_text(file: SqlFile, text: str) -> Catalog | None:
    """For a project that dbt can't parse, its catalog if the file held `text`.

    Other broken files are set aside. None if dbt still stops at this one.
    """
    with _EditedProject(file, text) as preview:
        try:
            preview.run("parse", "--write-json")
        except SetupError as error:
            catalog = preview.catalog_without_broken_files(error)
            return None if file.path in preview.broken else catalog
        return read_catalog(preview.target_path / "manifest.json")
