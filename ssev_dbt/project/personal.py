"""Reads the marks that teams put on personal data: in meta, in tags and in policy tags."""

import re
from typing import Any

from ssev_dbt.core.wording import words
from ssev_dbt.project.nodes import Tagged

_PERSONAL = {"pii", "phi", "personal"}
# Reason enough to hide a value, though their absence doesn't show that it isn't personal.
_GUARDED = {"sensitive", "confidential", "restricted", "secret", "gdpr", "pci", "masking", "masked"}
_GRADES = {"classification", "sensitivity", "privacy", "confidentiality", "category", "class"}
_DENIALS = {"no", "non", "not", "none", "false", "free", "off", "0", "n"}
_MARK, _DENIAL = (f"(?:{'|'.join(kind)})" for kind in (_PERSONAL | _GUARDED, _DENIALS))
# A denial must be about the mark: `pii_free` is one, and `pii_free_text` or `pii_phone_no` is not.
_DENIED = re.compile(
    rf"\b(?:no|non|not) (?:(?:a|contain|contains|have) )?{_MARK}\b"
    rf"|\b{_MARK} (?:(?:data|level|type|class|category) )?{_DENIAL}$"
    rf"|^{_DENIAL}(?: a| applicable)?$"
)


def personal_mark(*places: Tagged | None) -> bool | None:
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


def tags_of(*places: Tagged) -> tuple[str, ...]:
    lists = ([place.tags] if isinstance(place.tags, str) else place.tags for place in places)
    return tuple(dict.fromkeys(str(tag) for tags in lists for tag in tags or ()))


def _in_meta(meta: dict[str, Any]) -> list[bool | None]:
    marks: list[bool | None] = []
    for key, value in meta.items():
        said = set(_words(key))
        if key == "ssev" or value is None:
            continue
        if said & (_PERSONAL | _GUARDED) and not _denies(key):
            denied = not value or (isinstance(value, str) and _denies(value))
            marks.append((False if said & _PERSONAL else None) if denied else True)
        elif isinstance(value, dict):
            marks += _in_meta(value)
        elif said & _GRADES:
            marks.append(_in_label(str(value)) or (True if "high" in _words(str(value)) else None))
    return marks


def _in_label(label: str) -> bool | None:
    said = set(_words(label))
    if _denies(label):
        return False if said & _PERSONAL else None
    return True if said & (_PERSONAL | _GUARDED) else None


def _denies(text: str) -> bool:
    return bool(_DENIED.search(" ".join(_words(text))))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", " ".join(words(text)))
