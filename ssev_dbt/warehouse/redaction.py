"""Takes a profile's credentials out of the text of an error."""

import os
import re

_SECRET_KEY = re.compile(r"pass|pwd|secret$|token$|credential|key(_id)?$|connection_string", re.I)
# As in `postgres://user:PASSWORD@host` and `md:db?motherduck_token=TOKEN`.
_IN_ADDRESS = re.compile(
    r"://[^/:@\s]*:([^@\s]+)@|(?:password|pwd|token|secret|key)=('[^']+'|[^\s&;]+)", re.I
)


class Redactor:
    def __init__(self) -> None:
        self._secrets = {
            value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")
        }

    def learn(self, value: object, key: str = "") -> None:
        """Note the secrets in a target of profiles.yml."""
        if isinstance(value, dict):
            for name, inner in value.items():
                self.learn(inner, str(name))
        elif isinstance(value, list):
            for inner in value:
                self.learn(inner, key)
        elif _SECRET_KEY.search(key) and value is not None and not isinstance(value, bool):
            self._secrets.add(str(value))
        elif isinstance(value, str):
            self._secrets.update("".join(found).strip("'") for found in _IN_ADDRESS.findall(value))

    def clean(self, text: str) -> str:
        for secret in sorted(filter(str.strip, self._secrets), key=len, reverse=True):
            # A short one is also a part of ordinary words, which a repair needs to read.
            pattern = (
                re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            )
            text = re.sub(pattern, "***", text)
        return text.strip()
