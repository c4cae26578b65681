"""Runs the project's own sqlfluff or sqlfmt on a text. Neither is allowed to run dbt."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssev_dbt.project.runner import find_program
from ssev_dbt.sql.function_calls import FUNCTION_CALL
from ssev_dbt.sql.jinja import CALL, unescape

TIMEOUT_SECONDS = 60
_PLACEHOLDER = re.compile(r"ssev\d+x+", re.IGNORECASE)
_CONFIG_FILES = {
    "sqlfmt": {"pyproject.toml": rb"\[tool\.sqlfmt", ".pre-commit-config.yaml": rb"id: *sqlfmt"},
    "sqlfluff": {
        ".sqlfluff": b"",
        "pyproject.toml": rb"\[tool\.sqlfluff",
        "setup.cfg": rb"\[sqlfluff",
        "tox.ini": rb"\[sqlfluff",
    },
}


@dataclass(frozen=True)
class Formatter:
    name: str
    home: Path  # the outermost folder that configures it
    path: Path  # of the file that will be written

    def styles(self, sql: str) -> Iterator[str]:
        """Formatted versions of a file's text, unescaped, the most thorough first."""
        if self.name == "sqlfmt":  # it renders nothing
            yield from map(unescape, self._run(sql, "--quiet"))
            return
        # A comment can configure sqlfluff, even to load Python, and this text is a model's reply.
        if re.search(r"--\s*sqlfluff", sql, re.IGNORECASE):
            return
        # Its dbt templater would connect and run macros, and its Jinja one imports the project's
        # Python. So it gets no Jinja: each ref() is a plain name of the same length.
        calls: dict[str, str] = {}

        def placeholder(call: re.Match[str]) -> str:
            name = f"ssev{len(calls)}x".ljust(len(call[0]), "x")
            calls[name] = call[0]
            return name

        plain = FUNCTION_CALL.sub(placeholder, CALL.sub(placeholder, unescape(sql)))
        fix = ("fix", "--templater", "raw", "--stdin-filename", str(self.path))
        for rules in ((), ("--rules", "layout,capitalisation")):
            for output in self._run(plain, *fix, *rules):
                yield _PLACEHOLDER.sub(lambda name: calls.get(name[0].lower(), name[0]), output)

    def _run(self, sql: str, *arguments: str) -> list[str]:
        """Its output, or nothing if it is not installed or fails."""
        with suppress(OSError, UnicodeError, subprocess.TimeoutExpired):
            process = subprocess.run(
                [find_program(self.name) or self.name, *arguments, "-"],
                cwd=self.home,
                env=os.environ | {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
                input=f"{sql}\n",
                capture_output=True,
                encoding="utf-8",
                timeout=TIMEOUT_SECONDS,
            )
            if (
                process.returncode in (0, 1) and process.stdout.strip()
            ):  # 1: some faults have no fix
                return [process.stdout.strip()]
        return []


def find_formatter(root: Path, path: Path) -> Formatter | None:
    """The formatter configured for `path`, in the project or higher up in its repository."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    folders = [folder for folder in reversed(path.parents) if folder.is_relative_to(top)]
    for name, config_files in _CONFIG_FILES.items():
        for folder in folders:
            for file, pattern in config_files.items():
                with suppress(OSError):
                    if re.search(pattern, (folder / file).read_bytes()):
                        return Formatter(name, folder, path)
    return None
