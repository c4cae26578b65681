"""Writes names, numbers and results for people to read."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeGuard

from ssev_dbt.core.answer import Reading
from ssev_dbt.core.result import value_text

_LAYERS = {"stg", "int", "fct", "fact", "dim", "raw", "base", "mart", "tbl"}
_RATIO_WORDS = {"rate", "ratio", "pct", "percent", "percentage", "share", "per", "ctr", "cvr"}
_RATIO_WORDS |= {"avg", "average", "mean", "median", "aov", "arpu"}


def words(text: str) -> list[str]:
    """The lower-case words of a sentence, or of a name in snake or camel case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4 and not word.endswith(("movies", "series")):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "statuses")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "series")) else word.removesuffix("s")


def plural(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


@lru_cache(maxsize=20_000)  # checks ask it of every table
def entity(table_name: str) -> str:
    """What one row of a table is: "order item" for stg_shop__order_items."""
    parts = words(table_name.rpartition("__")[2]) or [table_name]
    if len(parts) > 1 and parts[0] in _LAYERS:
        del parts[0]
    return " ".join([*parts[:-1], singular(parts[-1])])


def is_ratio_name(name: str) -> bool:
    """Whether a column is named as a ratio or an average, which can't be added up."""
    return not _RATIO_WORDS.isdisjoint(words(name))


def normalized_name(name: str) -> str:
    """Equal for names that differ only in case, spaces and underscores."""
    return re.sub(r"[\W_]", "", name).lower()


_UNITS = ((10**12, "T"), (10**9, "B"), (10**6, "M"))
_VALUE_CHARS = 60
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with terminal control characters replaced by their escapes."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def is_number(value: Any) -> TypeGuard[int | float | Decimal]:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def brief_result(reading: Reading, other: Reading) -> str:
    """A short description of this result that shows how it differs from the other."""
    rows = counted(reading.row_count or 0, "row")
    if len(reading.columns) != len(other.columns):
        return f"{rows} of {', '.join(reading.columns)}"
    if reading.row_count != other.row_count:
        return rows
    for row, other_row in zip(reading.rows, other.rows, strict=False):
        for column, value, other_value in zip(reading.columns, row, other_row, strict=False):
            if value != other_value and value_text(value) != value_text(other_value):  # NaN
                rounds_the_same = _rounded(value) == _rounded(other_value)
                text = value_text(value, _VALUE_CHARS) if rounds_the_same else _rounded(value)
                if reading.row_count == 1:
                    return text if len(row) == 1 else f"{column} {text}"
                label = f" for {value_text(row[0], _VALUE_CHARS)}" if row[0] == other_row[0] else ""
                return f"{rows} with {column} {text}{label}"
    return rows


def _rounded(value: Any) -> str:
    number = float(Decimal(value)) if is_number(value) else 0.0
    if not 0.005 <= abs(number) < 1e15:  # no number, or none that two decimals can show
        return value_text(value, _VALUE_CHARS)
    for size, unit in _UNITS:
        if abs(number) >= size:
            return f"{number / size:.2f}{unit}"
    return f"{number:,.0f}" if number.is_integer() else f"{number:,.2f}"
