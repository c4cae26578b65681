"""Holds the new text of SQL files and their YAML, and writes all of it or none."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ssev_dbt.core.errors import UsageError
from ssev_dbt.core.evidence import sql_digest
from ssev_dbt.core.files import read_bytes
from ssev_dbt.core.journal import write_together
from ssev_dbt.generate.answer import with_measurements
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor
from ssev_dbt.project.evidence import SavedAnswer, saved_answers, with_evidence
from ssev_dbt.project.project import Project
from ssev_dbt.project.sql_file import SqlFile


@dataclass
class ChangedFiles:
    project: Project
    sql: list[tuple[SqlFile, str]]
    yaml: dict[Path, str] = field(default_factory=dict)
    stored_yaml: dict[Path, str] = field(default_factory=dict)  # with its BOM and line endings

    @cached_property
    def generated(self) -> dict[Path, SavedAnswer]:
        """The files whose evidence we keep true: ours, unless a person has edited them."""
        return {it.sql_path: it for it in saved_answers(self.project, {}) if not it.stale}

    def yaml_text(self, path: Path) -> str:
        if path not in self.stored_yaml:
            self.stored_yaml[path] = read_bytes(path).decode()
        return self.yaml.get(path, self.stored_yaml[path])

    def renew_evidence(
        self, saved: SavedAnswer, executor: Executor, ran: Candidate, **known: Any
    ) -> None:
        """`ran` is the file's new query. Any approval was of the old one."""
        text = next(text for file, text in self.sql if file.path == saved.sql_path)
        claims = replace(
            saved.evidence, sql_digest=sql_digest(text), approved="", rules=(), **known
        )
        evidence = with_measurements(executor, claims, ran)
        self.yaml[saved.yaml_path] = with_evidence(saved, evidence, self.yaml_text(saved.yaml_path))

    def write(self, confined: bool, warn: Callable[[str], None]) -> None:
        with self.project.writing(warn):
            files = {file.path: file.to_store(text) for file, text in self.sql} | self.yaml
            for path in self.yaml:
                if read_bytes(path) != self.stored_yaml[path].encode():
                    message = f"{path.name} changed meanwhile, so nothing was written."
                    raise UsageError(message, "Run this again.")
            for path in files if confined else ():
                if not path.resolve().is_relative_to(self.project.root):
                    raise UsageError(f"{path} lies outside the project.", "Use the command line.")
            write_together(self.project.root, files)
