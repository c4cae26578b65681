"""Takes credentials out of the text of an error."""

import os
import re
from collections.abc import Callable, Iterable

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
    """Knows the secrets of dbt's profiles."""

    def __init__(self) -> None:
        self._secrets = {
            value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")
        }

    def learn(self, value: object, render: Callable[[str], str] = str, key: str = "") -> None:
        """Note the secrets in any part of profiles.yml. `render` is for the Jinja of a value."""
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
        # A short one is also a part of ordinary words, which a repair needs to read.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text
