"""Whether a column's values are safe to show. They are withheld unless a rule here says so."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from ssev_dbt.context.privacy import vocabulary
from ssev_dbt.context.privacy.shapes import is_personal_name
from ssev_dbt.context.privacy.subjects import (
    ACCOUNT_FLAG,
    COUNT,
    DATE_WORDS,
    MEASURE,
    Subject,
    column_subject,
    is_key,
    table_subject,
    words_of,
)
from ssev_dbt.context.words import fold

RULES_VERSION = 8  # raise it when the rules change, so that nothing cached outlives them
_MAX_JUDGED = 250  # values of a column
_MAX_CATEGORY_VALUES = 60  # values of a category
_MAX_STATES = 8
_LABEL_LENGTH, _LABEL_WORDS, _CATEGORY_WORDS = 100, 7, 4
_ROW_NUMBER = 10_000  # a longer key may be known outside the warehouse
_ID_DIGITS = 7
_RECENT_YEAR = 2015
_IMPERSONAL: tuple[Subject, ...] = ("thing", "place", "category", "event")
_PRIVATE: tuple[Subject, ...] = ("sensitive", "person")

_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_ISO_DATE = re.compile(r"(\d{4})-\d\d(?:-\d\d(?:[ T](\d\d:[\d:.]+)[\d:+ZUTC -]*)?)?")
_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-4])(?::[0-5]\d){1,2}(?:\.\d+)?(?: ?[AaPp][Mm])?")
_SHORT_CODE = re.compile(
    r"[A-Z]{1,4}|[A-Za-z]{1,2}\d?|[A-Z]{2,3}\d\d?|\d[A-Z]{1,3}|[a-z]{2}[-_][A-Z]{2}"
)
_CURRENCY = re.compile("[A-Z]{3}")
_CONSTANT = re.compile(r"[A-Z]{2,}(?:_[A-Z]{2,})*|[a-z]{2,}(?:_[a-z]{2,})*")
_IDENTIFYING = re.compile(
    r"""\b\d{1,3}(?:\.\d{1,3}){3}\b | (?:\b[0-9a-f]{1,4}[:-]{1,2}){3,}[0-9a-f]  # IP, MAC, UUID
    | \b[0-9a-f]{1,4}::[0-9a-f] | \d(?:[ ./-]?\d){7} | [0-9a-f]{16} | \w@\w | ^@\w | ://
    | -?\d{1,3}\.\d{3,}[, ]+-?\d{1,3}\.\d{3,}  # coordinates
    | \b\d+\w?,?\ (?:\S+\ ){1,3}(?:st|street|rd|road|ave?|avenue|lane|ln|dr|drive|blvd|way|court
        |ct|close|place|terrace)\b
    | (?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vej|gade|katu)\ \d
    | \b(?:rue|calle|avenida|rua|via|viale|piazza|ul|ulica|ул|улица|jalan|apt|flat|box)\b.*\d
    | \d,?\ (?:rue|avenue|boulevard|chemin)\b | \d\ ?(?:丁目|番地|号|번지)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_AN_ID = re.compile(r"\b(?:19|20)\d\d[-/](?:\d\d[-/]\d\d|(?:19|20)\d\d)\b")
_PRONOUN = re.compile(r"\b(?:[Mm]y|[Ss]he|[Hh]e|[Hh]er|[Hh]is|I|me)\b \w+ \w")


def are_safe(table: str, column: str, cells: Iterable[Any], shared: bool) -> bool:
    """`shared` says that most rows have their value in common with others."""
    texts: dict[str, None] = {}
    numbers, dated = [], []
    nested: dict[str, list[Any]] = defaultdict(list)
    for cell in cells:
        if isinstance(cell, int | float | Decimal):
            numbers.append(float(cell))
        elif isinstance(cell, date):
            dated.append((cell.year, isinstance(cell, datetime) and cell.time() != time()))
        elif isinstance(cell, str):
            texts[cell.strip()] = None
        elif isinstance(cell, dict | list | tuple):
            fields = cell.items() if isinstance(cell, dict) else [(column, item) for item in cell]
            for name, inner in fields:
                nested[str(name)].append(inner)
        elif not isinstance(cell, time | timedelta | None):
            return False  # binary or of an engine's own type, so it may hold anything
    texts.pop("", None)
    if all(map(_NUMBER.fullmatch, texts)):
        numbers += map(float, texts)
        texts = {}
    elif all(dates := [_ISO_DATE.fullmatch(text) for text in texts]):
        dated += [(int(d[1]), bool((d[2] or "").strip("0:."))) for d in dates if d]
        texts = {}
    elif all(map(_TIME_OF_DAY.fullmatch, texts)) and column_subject(column) != "sensitive":
        texts = {}
    return (
        (not numbers or _safe_numbers(table, column, numbers))
        and (not dated or _safe_dates(table, column, dated))
        and (not texts or _safe_texts(table, column, list(texts), shared))
        and all(_safe_field(table, column, *field) for field in nested.items())
    )


def are_about_people(values: Sequence[str]) -> bool:
    """Whether they read as full names or as sensitive traits, whatever column holds them."""
    return (
        _share(vocabulary.is_full_name, values) >= 0.4
        or _share(vocabulary.is_trait, values) >= 0.25
    )


def _safe_field(table: str, column: str, name: str, cells: list[Any]) -> bool:
    """The items of a list go by its own name. A map's keys may be data themselves."""
    if name == column:
        return are_safe(table, column, cells, shared=False)
    is_plain = _is_everyday(name) or column_subject(name) in _IMPERSONAL
    if not is_plain or name[:1].isupper() or column_subject(column) in _PRIVATE:
        return False
    return not is_personal_name(name) and are_safe(table, name, cells, shared=False)


def _safe_numbers(table: str, column: str, numbers: list[float]) -> bool:
    subject, table_about = column_subject(column), table_subject(table)
    largest = max(map(abs, numbers))
    if subject == "sensitive":
        return table_about in ("thing", "place") and largest < 10**_ID_DIGITS
    words = words_of(column)
    if largest <= 1 and _is_account_flag(words):
        return True
    if is_key(column):
        return largest < _ROW_NUMBER or "thing" in (
            subject,
            table_about if subject == "label" else "",
        )
    if table_about == "sensitive" or (subject == "person" and largest >= _ROW_NUMBER):
        return False
    if table_about == "person":  # an amount here may be someone's pay
        is_small = (MEASURE.any_of(words) or subject in _IMPERSONAL) and largest < 100
        return is_small or (COUNT.any_of(words) and largest < 10**_ID_DIGITS)
    if MEASURE.any_of(words) or subject == "category":
        return True
    return table_about in _IMPERSONAL and largest < 10 ** (
        _ID_DIGITS if table_about != "event" else 4
    )


def _is_account_flag(words: list[str]) -> bool:
    """Such as `is_active` or `portal_enabled`. Another word may say what is active."""
    others = set(words[:-1]) - {"is", "auto", "account", "email", "portal", "login", "mfa"}
    return ACCOUNT_FLAG.any_of(words[-1:]) and not others


def _safe_dates(table: str, column: str, dated: list[tuple[int, bool]]) -> bool:
    """`dated` holds each value's year and whether it has a time of day, as birthdays don't."""
    table_about = table_subject(table)
    if column_subject(column) == "sensitive":
        return False
    if DATE_WORDS.any_of(words_of(column)) or any(timed for _, timed in dated):
        return True
    if table_about in ("thing", "place") or (
        words_of(column) == ["date"] and table_about not in _PRIVATE
    ):
        return True
    return table_about not in _PRIVATE and min(dated)[0] >= _RECENT_YEAR


def _safe_texts(table: str, column: str, values: list[str], shared: bool) -> bool:
    few, values = len(values) <= _MAX_CATEGORY_VALUES, values[:_MAX_JUDGED]
    subject, table_about = column_subject(column), table_subject(table)
    if subject == "label" and table_about in ("thing", "place", "category"):
        subject = table_about
    wordy = _share(_is_wordy, values)  # some titles of films or books are
    if any(map(_may_identify, values)) or wordy > (0.25 if subject == "thing" else 0):
        return False
    if subject == "sensitive":  # such as the `condition` of a product
        return table_about in ("thing", "place") and all(map(_is_everyday, values))
    if _share(vocabulary.is_trait, values) >= (0.5 if subject in ("thing", "place") else 0.15):
        return False
    if words_of(column)[-1:] == ["currency"] and all(map(_CURRENCY.fullmatch, values)):
        return True
    if all(map(vocabulary.is_category, values)):
        return table_about != "sensitive" or subject == "category"
    if (
        subject not in ("person", "free_text")
        and table_about != "sensitive"
        and _are_known_categories(values)
    ):
        return True
    non_places = [value for value in values if not vocabulary.is_place(value)]
    if subject == "place":  # many places bear a person's name
        return _count(vocabulary.is_full_name, non_places) < max(2, 0.5 * len(values))
    if table_about == "sensitive":
        return subject == "category" and shared and all(map(_is_everyday, values))
    if subject in ("thing", "category") and _share(vocabulary.is_full_name, values) < 0.5:
        # Any three characters that start with a family name read as a name, so a few mean little.
        values = [value for value in values if not vocabulary.is_unspaced(value)]
        non_places = [value for value in non_places if value in values]
    is_person = vocabulary.is_only_names if subject == "thing" else vocabulary.is_full_name
    if _share(is_person, values) >= (0.4 if subject == "thing" else 0.25):
        return False
    if subject != "thing" and _share(vocabulary.is_only_names, values) >= 0.1:
        return False
    if subject in ("thing", "category"):
        if is_key(column) and subject == "category" and not all(map(_is_word_or_code, values)):
            return False  # a `device_id` is not a kind of device
        is_named = _count(_is_plainly_a_name, non_places) >= max(2, 0.6 * len(values))
        return not is_named and (subject == "thing" or shared or few)
    if subject in ("person", "free_text") or is_key(column):
        return False
    return _safe_by_values_alone(values, subject, table_about, shared and few)


def _safe_by_values_alone(
    values: list[str], subject: Subject, table_about: Subject, is_category: bool
) -> bool:
    """For a column whose name says neither that it is safe nor that it is personal."""
    names = _share(vocabulary.is_name, values)
    if _share(vocabulary.is_place, values) >= 0.7 and names <= 0.5:
        return True
    if names > 0.6 or _share(_is_plainly_a_name, values) > 0.25:
        return False
    if any(len(value.split()) > _CATEGORY_WORDS for value in values) and table_about != "thing":
        return False  # a short note
    if all(map(_SHORT_CODE.fullmatch, values)):
        return is_category or table_about in _IMPERSONAL
    if is_category:
        return _share(_is_everyday, values) >= 0.7 or (
            table_about != "person" and _are_states(values, table_about)
        )
    named = subject == "label" and table_about != "person"
    return (named or table_about == "thing") and _share(_has_everyday_word, values) >= 0.7


def _are_known_categories(values: list[str]) -> bool:
    """Most are known states, tiers or the like, and none of the rest reads as a name."""
    others = [value for value in values if not vocabulary.is_category_in_any_language(value)]
    if len(others) > 0.4 * len(values) or len(values) - len(others) < 2:
        return vocabulary.are_iso_codes(values)
    return not any(vocabulary.is_name(value) or vocabulary.is_trait(value) for value in others)


def _are_states(values: list[str], table_about: Subject) -> bool:
    """Whether words that our lists lack are written as constants, or are as few as states are."""
    if any(map(_is_plainly_a_name, values)) or any(map(vocabulary.is_trait, values)):
        return False
    if _share(vocabulary.is_login, values) > 0.4:
        return False
    if all(map(_CONSTANT.fullmatch, values)) and any("_" in value for value in values):
        return True
    if table_about not in _IMPERSONAL:
        return False  # its rows may be people, and the words their illnesses or beliefs
    in_lower_case = all(value.islower() and value.replace(" ", "").isalpha() for value in values)
    return len(values) <= _MAX_STATES and (in_lower_case or any(map(_is_everyday, values)))


def _may_identify(value: str) -> bool:
    if len(value) > _LABEL_LENGTH or value[0] in "{[" or "\n" in value:
        return True
    return bool(_IDENTIFYING.search(_NOT_AN_ID.sub("", value)))


def _is_wordy(value: str) -> bool:
    return len(value.split()) > _LABEL_WORDS or bool(_PRONOUN.search(value))


def _is_word_or_code(value: str) -> bool:
    return bool(_SHORT_CODE.fullmatch(value)) or _is_everyday(value)


def _is_plainly_a_name(value: str) -> bool:
    if vocabulary.is_only_names(value):
        return True
    return len(value.split()) == 1 and vocabulary.is_name(value) and not _is_everyday(value)


def _is_everyday(value: str) -> bool:
    words = [word for word in fold(value).split() if not word.isdecimal()]
    return bool(words) and _share(vocabulary.is_everyday, words) > 0.6


def _has_everyday_word(value: str) -> bool:
    return any(len(word) > 2 and vocabulary.is_everyday(word) for word in fold(value).split())


def _count(test: Callable[[str], bool], values: Sequence[str]) -> int:
    return sum(map(test, values))


def _share(test: Callable[[str], bool], values: Sequence[str]) -> float:
    return _count(test, values) / max(1, len(values))
