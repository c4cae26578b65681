"""A SQL file that is to be rewritten: its text, and all that must stay as it was."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from ssev_dbt.core.cache import Cache
from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.files import read_text, write_file
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import OPENER
from ssev_dbt.sql.parsing import MAX_LENGTH
from ssev_dbt.sql.tokens import pieces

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
        code = (piece for piece in pieces(self.text, dialect) if piece.text[0] == "{")
        return bool(self.kind) or any(OPENER.match(self.text, piece.start) for piece in code)

    def write(self, text: str) -> None:
        with (self.project.cache if self.project else Cache(None)).lock("write"):
            if read_text(self.path, newline="") != self.stored:
                message = f"{self.name} changed meanwhile, so nothing was written."
                raise UsageError(message, "Run this again.")
            mark = "\ufeff" * self.path.read_bytes().startswith(codecs.BOM_UTF8)
            write_file(self.path, mark + self._with_endings(text))

    def _with_endings(self, text: str) -> str:
        """A line that stays keeps its ending, and a new one gets the file's usual."""
        old, new = _LINE.findall(self.stored), text.split("\n")
        usual = Counter(ending for _, ending in old if ending).most_common(1) or [("\n", 0)]
        endings = [usual[0][0]] * len(new)
        matcher = SequenceMatcher(None, [line for line, _ in old], new)
        for before, after, size in matcher.get_matching_blocks():
            for step in range(size):
                endings[after + step] = old[before + step][1] or endings[after + step]
        return "".join(map(str.__add__, new, [*endings[:-1], ""]))
