"""Every error that we raise on purpose, and the removal of credentials from an error's text.

An error's message names its cause, and its hint names the next step.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches


class SsevError(Exception):
    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint


class UsageError(SsevError):
    """The caller's input is wrong: a flag, a setting, a file or a name."""


class SetupError(SsevError):
    """The project, the profile or an installed package is missing or broken."""


class DbtFailed(SetupError):
    """A dbt command failed. `cause` is dbt's own text, and may quote data if a macro ran SQL."""

    def __init__(self, command: str, cause: str, hint: str) -> None:
        super().__init__(f"`dbt {command}` failed: {cause}", hint)
        self.command = command
        self.cause = cause


class DbtParseFailed(DbtFailed):
    """`dbt parse` failed, so there is no manifest of the project as it is now."""


class WarehouseError(SsevError):
    """The warehouse can't be reached, so no query can run."""


class ModelError(SsevError):
    """A language model can't be reached, or refused the request."""


class InvalidYaml(UsageError):
    """A file is not valid YAML. `summary` leaves out the parser's words, which may quote it."""

    def __init__(self, summary: str, problem: str, hint: str) -> None:
        super().__init__(f"{summary}: {problem}.", hint)
        self.summary = summary


class QueryError(SsevError):
    """One query is at fault, so another may work."""

    exit_code = 1


class Refused(QueryError):
    """The guard rejected the text, so it never reached the warehouse."""


class NotReadOnly(Refused):
    """The text is something other than one query that only reads."""


class ReadsOutsideProject(Refused):
    """The query calls a table function that may read a file or another system."""


class UnknownTable(Refused):
    """The query names a table that is not in the project."""


class ExcludedTable(Refused):
    """The query reads a table that `select` or `exclude` leaves out."""


class Unparsable(Refused):
    """The text is not valid SQL in the target dialect."""


class Mistyped(Unparsable):
    """The text holds a character or an escape that is SQL in no dialect."""


class TooLarge(Refused):
    """The query is past a limit on its size, which no small repair changes."""


class QueryFailed(QueryError):
    """The warehouse rejected the query. Its message may quote data: mask it before sharing."""


class TimedOut(QueryFailed):
    """The query ran past the time limit and was cancelled."""


class OverBudget(QueryFailed):
    """The query would pass the command's byte budget, and was not run."""


class IncompleteResult(QueryFailed):
    """The driver returned fewer rows than the warehouse counts."""


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names that `name` may be a typo of, ignoring case. The closest is first."""
    by_lower = {spelling.lower(): spelling for spelling in known}
    return [by_lower[key] for key in get_close_matches(name.lower()[:200], by_lower, most)]


def did_you_mean(choices: Sequence[str], otherwise: str) -> str:
    return f"Did you mean {' or '.join(choices)}?" if choices else otherwise


_SECRET_KEY = re.compile(
    r"pass|pwd|secret$|token$|credential|key(_id|file_json)?$|connection_string"
    r"|authorization|private_key(?!_path)",
    re.I,
)
# As in `postgres://user:PASSWORD@host` and `md:db?motherduck_token=TOKEN`.
_IN_ADDRESS = re.compile(
    r"://[^/:@\s]*:([^@\s]+)@|(?:password|pwd|token|secret|key)=('[^']+'|[^\s&;]+)", re.I
)
_LOGIN = re.compile(r"(://[^\s/@:]+:)[^\s/@]+@")


class Redactor:
    """Collects the secrets of dbt's profiles, and replaces them in text with `***`."""

    def __init__(self) -> None:
        self._secrets = {
            value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")
        }

    def learn(self, value: object, render: Callable[[str], str] = str, key: str = "") -> None:
        """Collect the secrets in any part of profiles.yml. `render` renders a value's Jinja."""
        if isinstance(value, dict):
            for name, inner in value.items():
                self.learn(inner, render, str(name))
        elif isinstance(value, list):
            for inner in value:
                self.learn(inner, render, key)
        elif value is not None and not isinstance(value, bool):
            text = render(str(value))
            if _SECRET_KEY.search(key):
                self._secrets.add(text)
            self._secrets.update("".join(found).strip("'") for found in _IN_ADDRESS.findall(text))

    def clean(self, text: str) -> str:
        return _LOGIN.sub(r"\1***@", redacted(text, self._secrets)).strip()


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(str.strip, secrets), key=len, reverse=True):
        # A short secret may occur inside ordinary words, which must stay readable.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text
