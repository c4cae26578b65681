"""Runs the project's own sqlfluff or sqlfmt on a text. Neither ever gets to run dbt."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssev_dbt.project.runner import find_program

SECONDS = 60
_SIGNS = {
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
    path: Path  # of the file to be

    def styles(self, sql: str) -> Iterator[str]:
        """The text in the project's style, the most thorough restyling first."""
        program = find_program(self.name)
        # A comment can configure sqlfluff, even to load Python, and this text is a model's reply.
        if program is None or re.search(r"--\s*sqlfluff", sql, re.IGNORECASE):
            return
        # The dbt templater would connect, and run the project's macros.
        safely = ["--templater", "jinja", "--library-path", "none", "--stdin-filename"]
        runs = [[verb, *safely, str(self.path), "-"] for verb in ("fix", "format")]
        for arguments in runs if self.name == "sqlfluff" else [["--quiet", "-"]]:
            with suppress(OSError, UnicodeError, subprocess.TimeoutExpired):
                done = subprocess.run(
                    [program, *arguments],
                    cwd=self.home,
                    env=os.environ | {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
                    input=f"{sql}\n",
                    capture_output=True,
                    encoding="utf-8",
                    timeout=SECONDS,
                )
                if done.returncode in (0, 1) and done.stdout.strip():  # 1: some faults have no fix
                    yield done.stdout.strip()


def find_formatter(root: Path, path: Path) -> Formatter | None:
    """The one that is set up for this file, in the project or above it in its repository."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    folders = [folder for folder in reversed(path.parents) if folder.is_relative_to(top)]
    for name, signs in _SIGNS.items():
        for folder in folders:
            for file, sign in signs.items():
                with suppress(OSError):
                    if re.search(sign, (folder / file).read_bytes()):
                        return Formatter(name, folder, path)
    return None
