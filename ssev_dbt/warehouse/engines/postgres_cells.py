"""Reads the Postgres values that psycopg2 would change or fail on.

It makes 9999-12-31 of `infinity`, 365 days of a year and 00:00 of 24:00, and raises on a year
outside 1 to 9999. Such a time comes as Postgres's own text instead.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from psycopg2 import extensions

from ssev_dbt.warehouse.values import parsed_json

# Each type's OID, and its array's: date, time, timetz, timestamp, timestamptz, interval, ranges.
_TIMES = {1082: 1182, 1083: 1183, 1266: 1270, 1114: 1115, 1184: 1185, 1186: 1187}
_TIMES |= {3908: 3909, 3910: 3911, 3912: 3913}
_INTERVAL = 1186
_CHANGED = re.compile(r"infinity|BC|year|mon")


def read_exactly(connection: Any) -> None:
    def register(oid: int, array_oid: int, read: Callable[[str, Any], Any]) -> None:
        def cast(text: str | None, cursor: Any) -> Any:
            return None if text is None else read(text, cursor)

        one = extensions.new_type((oid,), f"exact_{oid}", cast)
        many = extensions.new_array_type((array_oid,), f"exact_{array_oid}", one)
        extensions.register_type(one, connection)
        extensions.register_type(many, connection)

    for oid, array_oid in _TIMES.items():
        register(oid, array_oid, partial(_time, oid))
    register(114, 199, lambda text, _: parsed_json(text))
    register(3802, 3807, lambda text, _: parsed_json(text))
    register(1042, 1014, lambda text, _: text.rstrip(" "))  # Postgres ignores char(n)'s padding
    register(17, 1001, lambda text, cursor: bytes(extensions.string_types[17](text, cursor)))


def _time(oid: int, text: str, cursor: Any) -> Any:
    if not _CHANGED.search(text) and (oid == _INTERVAL or not text.startswith("24:")):
        with suppress(ValueError, OverflowError, NotImplementedError):
            return extensions.string_types[oid](text, cursor)
    return text
