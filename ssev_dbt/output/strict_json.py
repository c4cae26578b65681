"""JSON that any strict parser reads, whatever the warehouse returned."""

import dataclasses
import datetime
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from ssev_dbt.core.result import is_finite, value_text

_ENCODER = msgspec.json.Encoder(decimal_format="number")


def to_json(value: Any) -> str:
    """Decimals keep every digit. The text is ASCII, so that no locale can damage it."""
    text = _ENCODER.encode(_plain(value)).decode()
    text = re.sub(r"#(?=#(?:vso)?\[)", r"\\u0023", text)  # a command, in the log of a CI runner
    return re.sub(r"[^\x00-\x7e]+", lambda match: json.dumps(match[0])[1:-1], text)


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {_plain(value_text(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return value if is_finite(value) else value_text(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if value is None or isinstance(value, int):
        return value
    return value_text(value).encode(errors="replace").decode()
