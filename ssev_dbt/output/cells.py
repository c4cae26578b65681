"""A column's cells as people read them, in a terminal or on a page."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ssev_dbt.core.result import is_finite, value_text
from ssev_dbt.core.wording import is_number, words

MAX_DECIMALS = 6
_NAMING = {"id", "key", "sk", "pk", "code", "zip", "zipcode", "postcode", "phone", "sku", "isbn"}
_NAMING |= {"number", "no", "num", "nr", "rank", "ean", "upc", "port", "version", "epoch"}
_JOINED_ID = re.compile(r"(?!.*(paid|valid|void|bid|droid)$).{3,}id")  # customerid
_PERIODS = {"year", "yr", "fy", "quarter", "month", "week", "weekday", "dow", "day", "date", "hour"}
_PERIODS |= {"yyyymm", "yyyymmdd", "period", "cohort"}
# Before or after a period, these make it an amount: `revenue_last_year`, `day_count`.
_AMOUNTS = {"per", "last", "this", "prior", "previous", "prev", "next", "current", "same", "to"}
_AMOUNTS |= {"total", "sum", "count", "avg", "average", "revenue", "amount", "n", "num", "number"}


def is_label(name: str, values: Sequence[Any]) -> bool:
    """Whether these numbers name things, as ids and years do, and are no amounts."""
    numbers = [value for value in values if is_number(value)]
    if not numbers or not all(is_finite(it) and it == int(it) for it in numbers):
        return False
    parts = [word.rstrip("0123456789") for word in words(name) if not word.isdigit()] or [""]
    if parts[-1] in _NAMING or parts[0] == "id" or _JOINED_ID.fullmatch(parts[-1]):
        return True
    if _AMOUNTS & set(parts):
        return False
    if all(1900 <= it <= 2100 for it in numbers) and {*_PERIODS, "y", "extract"} & set(parts):
        return True
    return parts[-1] in _PERIODS and (len(parts) == 1 or not parts[0].endswith("s"))


def shown_cells(
    name: str, values: Sequence[Any], most: int | None = None, most_decimals: int = MAX_DECIMALS
) -> list[str]:
    """Amounts are grouped in thousands, with the same number of decimals so that they line up."""
    if is_label(name, values):
        return [str(int(it)) if is_number(it) else value_text(it, most) for it in values]
    places = min(most_decimals, max(map(_decimals, filter(_lines_up, values)), default=0))

    def shown(value: Any) -> str:
        if _lines_up(value):
            return f"{value + 0.0 if isinstance(value, float) else Decimal(value):,.{places}f}"
        return value_text(value, most)

    return list(map(shown, values))


def _lines_up(value: Any) -> bool:
    if not (is_number(value) and is_finite(value)):
        return False
    return not value or 1e-4 < abs(float(Decimal(value))) < (
        1e15 if isinstance(value, float) else 1e38
    )


def _decimals(value: int | float | Decimal) -> int:
    if isinstance(value, float):
        return len(f"{value:.15g}".partition(".")[2])
    digits = f"{Decimal(value):f}".partition(".")[2]
    return len(digits if len(digits) <= MAX_DECIMALS else digits.rstrip("0"))
