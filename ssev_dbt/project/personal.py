"""Reads the marks that teams put on personal data: in meta, in tags and in policy tags."""

import re
from typing import Any

from ssev_dbt.project.nodes import Marked

_PERSONAL = {"pii", "phi", "personal"}
# Reason enough to hide a value, though their absence doesn't show that it isn't personal.
_GUARDED = {"sensitive", "confidential", "restricted", "secret", "gdpr", "pci", "masking", "masked"}
_GRADES = {"classification", "sensitivity", "privacy", "confidentiality", "category", "class"}
_DENIALS = {"no", "non", "not", "none", "false", "free", "off", "0", "n"}


def personal_mark(*places: Marked | None) -> bool | None:
    """True if any place marks it personal, False if one only says that it isn't, else None."""
    marks: list[bool | None] = []
    for place in places:
        if place is None:
            continue
        if place.policy_tags:
            return True
        if place.meta:
            marks += _in_meta(place.meta)
        if place.tags:
            marks += map(_in_label, tags_of(place))
    return True if True in marks else False if False in marks else None


def tags_of(*places: Marked) -> tuple[str, ...]:
    lists = ([place.tags] if isinstance(place.tags, str) else place.tags for place in places)
    return tuple(dict.fromkeys(str(tag) for tags in lists for tag in tags or ()))


def _in_meta(meta: dict[str, Any]) -> list[bool | None]:
    marks: list[bool | None] = []
    for key, value in meta.items():
        words = _words(key)
        if key == "ssev" or value is None:
            continue
        if words & (_PERSONAL | _GUARDED) and not words & _DENIALS:
            denied = not value or (isinstance(value, str) and bool(_words(value) & _DENIALS))
            marks.append((False if words & _PERSONAL else None) if denied else True)
        elif isinstance(value, dict):
            marks += _in_meta(value)
        elif words & _GRADES:
            marks.append(_in_label(str(value)) or (True if "high" in _words(str(value)) else None))
    return marks


def _in_label(label: str) -> bool | None:
    words = _words(label)
    if words & _DENIALS:
        return False if words & _PERSONAL else None
    return True if words & (_PERSONAL | _GUARDED) else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
