"""The broad kind of a warehouse's column type, in any dialect."""

import re
from functools import lru_cache
from typing import Literal

ColumnKind = Literal["text", "time", "number", "boolean", "nested", "other", "unknown"]

_KINDS: dict[ColumnKind, str] = {
    "nested": r"(array|struct|record|row|tuple|nested|map|jsonb?|variant|object|super|union|hstore)"
    r"\b|.*\]$|_",
    "text": r"n?(var|bp)?char|(tiny|medium|long|ci|n)?text|(fixed)?string|enum|n?clob",
    "time": r"date(?!m|r)|timestamp|smalldatetime",
    "boolean": r"bool|bit\b",
    "number": r"u?(tiny|small|medium|big|huge)?int(eger)?\d*\b|(big)?(numeric|decimal)|number"
    r"|float|double|real|money",
    "other": r"time|interval|uuid|blob|byte|(var)?binary|geo|vector|xml",
}
_WRAPPERS = re.compile(r"^(?:(?:nullable|lowcardinality)\()+")  # of ClickHouse


@lru_cache(maxsize=1024)
def kind_of(column_type: str) -> ColumnKind:
    """Gives "unknown" for no type and for the user's own, such as a Postgres enum."""
    inner = _WRAPPERS.sub("", column_type.lower())
    kinds = (kind for kind, start in _KINDS.items() if re.match(start, inner))
    return next(kinds, "unknown")
