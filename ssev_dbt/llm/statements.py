"""Reads the typed lines of a reply. Each is optional, and a malformed one counts as not stated."""

import json
import re
from datetime import date
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ssev_dbt.core.understanding import Period, SortKey, Understanding

Part = TypeVar("Part")

PLAUSIBLE_PERCENT = 20  # another reading that its own author rates lower is far-fetched
_START, _COLON = r"^[ \t>#*_`-]{0,20}", r"[*_` ]{0,5}:[*_` ]{0,5}"
_LINE = re.IGNORECASE | re.MULTILINE
# The object holds lists but no other object, so its end is the first closing brace.
_UNDERSTOOD = re.compile(
    rf"{_START}understood{_COLON}"
    r"(?:\n?```\w*\s*(\{[^{}]{0,2000}\})\s*```|(\{[^{}]{0,2000}\})`?)",
    _LINE,
)
_SURE = re.compile(rf"{_START}sure{_COLON}['\"]?(yes|no)\b['\"]?[^\w\n'\"]*(.*)", _LINE)
_LOOK = re.compile(rf"{_START}need to look{_COLON}(.*)", _LINE)
_RESTATED = re.compile(rf"{_START}restated{_COLON}(.*)", _LINE)
_IN_ENGLISH = re.compile(rf"{_START}in english{_COLON}(.*)", _LINE)
_OTHER_READING = re.compile(
    rf"{_START}other reading{_COLON}(?:(\d{{1,3}})(?:\.\d+)? ?%[ |:,*-]*)?(.*)"
    r"(\n(?:(?![ \t]*```).*\n){0,4})[ \t]*```\w*\n([\s\S]{1,50000}?)```",
    _LINE,
)
_SORT_KEY = re.compile(r"(.+?)\s+(asc|desc)(?:ending)?(?:\s+nulls\s+\w+)?", re.IGNORECASE)


class OtherReading(Struct, frozen=True):
    """What else the question could mean, and the query for that."""

    meaning: str
    sql: str
    percent: int | None  # the model's own chance that it is the one meant

    @property
    def is_plausible(self) -> bool:
        return self.percent is None or self.percent >= PLAUSIBLE_PERCENT


def take_other_reading(text: str) -> tuple[OtherReading | None, str]:
    """The other reading, and the reply without it, so that its query is not taken as the answer."""
    found = _OTHER_READING.search(text)
    if found is None:
        return None, text
    rest = text[: found.start()] + _OTHER_READING.sub(r"\3", text[found.start() :])
    if not re.search(r"```|\bselect\b", rest, re.IGNORECASE):
        return None, text  # the only query is the answer
    percent = int(found[1]) if found[1] else None
    return OtherReading(found[2], found[4].strip(), percent), rest


def take_sureness(text: str) -> tuple[bool | None, str, str]:
    """Whether the model is sure, why it is not, and the reply without that line."""
    found = _SURE.search(text)
    if found is None:
        return None, "", text
    is_sure = found[1].lower() == "yes"
    return is_sure, "" if is_sure else found[2], _SURE.sub("", text)


def take_look(text: str) -> tuple[str, str]:
    """What the model asks to look up before it answers, and the reply without that line."""
    found = _LOOK.search(text)
    return found[1] if found else "", _LOOK.sub("", text)


def take_restatement(text: str) -> tuple[str, str]:
    """A follow-up as a question that stands on its own, and the reply without that line."""
    found = _RESTATED.search(text)
    return found[1] if found else "", _RESTATED.sub("", text)


def take_translation(text: str) -> tuple[str, str]:
    """The question in English, and the reply without that line."""
    found = _IN_ENGLISH.search(text)
    return found[1] if found else "", _IN_ENGLISH.sub("", text)


def take_understanding(text: str) -> tuple[Understanding | None, str]:
    """What the reply says that it understood, and the reply without that line."""
    found = _UNDERSTOOD.search(text)
    if found is None:
        return None, text
    rest = text[: found.start()] + text[found.end() :]
    try:
        stated = json.loads(found[1] or found[2])
    except (ValueError, RecursionError):
        return None, rest
    grain = _typed(stated.get("grain"), list[str])
    keys = [
        _SORT_KEY.fullmatch(key.strip()) for key in _typed(stated.get("order"), list[str]) or ()
    ]
    limit = _typed(stated.get("limit"), int)
    days = _typed(stated.get("period"), list[date | None]) or []
    return Understanding(
        grain=None if grain is None else tuple(map(_name, grain)),
        order=tuple(
            SortKey(_name(key[1]), key[2].lower() == "desc") for key in keys if key and all(keys)
        ),
        limit=limit if limit and limit > 0 else None,
        period=Period(*days) if len(days) == 2 and any(days) else None,
        filters=tuple(map(_name, _typed(stated.get("filters"), list[str]) or ())),
    ), rest


def _typed(value: Any, kind: type[Part]) -> Part | None:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return None


def _name(written: str) -> str:
    """`o."Status"` as `status`. Anything but a column's name is left whole."""
    column = re.fullmatch(r'(?:["`]?\w+["`]?\.)*["`]?([\w ]+)["`]?', written.strip())
    return (column[1] if column else written.strip()).lower()
