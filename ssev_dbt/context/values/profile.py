"""A table's profile (sample rows, value lists and ranges), and the cache that holds profiles.

Only values that were judged safe are stored, and they are removed if the column proves personal.
"""

import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ssev_dbt.context.privacy.privacy import Privacy
from ssev_dbt.context.privacy.safe_values import RULES_VERSION
from ssev_dbt.context.words import fold
from ssev_dbt.core.cache import Cache, digest
from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.settings import Settings

# A longer value is no use as a filter, and is not kept.
MAX_VALUE_LENGTH = 120
_FOLDER = "values"
# A table that could not be read is tried again sooner than the others, but not on every run.
_RETRY_SECONDS = 900
_MAX_FORM_LENGTH = 40

SkipCause = Literal["partition_filter", "deadline", "timeout", "bytes", "error"]


class Withheld(Struct, frozen=True):
    """What is kept of a text column whose values are not shown."""

    form: str  # of most values, such as `Aa Aa` or `AA-9999`; "" where they have none in common
    # 20 bits a value: too few to recover it, but enough to skip a look-up that would find nothing.
    # None if not every value was read.
    checksums: frozenset[int] | None = None


def withheld(values: Sequence[str], complete: bool) -> Withheld:
    forms = Counter(map(_form, values)).most_common(1)
    form = forms[0][0] if forms and forms[0][1] * 2 >= len(values) else ""
    form = form if len(form) <= _MAX_FORM_LENGTH else ""
    # A key that is typed in either case, or padded, joins only once it is cleaned.
    others = [value for value in values if _form(value) != form == _form(value.strip().upper())]
    if "9" in form and others:
        form += ", some padded" if others[0] != others[0].strip() else ", some in lower case"
    checksums = frozenset(checksum(fold(value)) for value in values) if complete else None
    return Withheld(form, checksums)


def _form(value: str) -> str:
    """The value's pattern, such as `Aa Aa`. It keeps no letter, digit, symbol or word length."""
    marks = (
        "9" if c.isnumeric() else c if c in " .,:/_-" else "A" if c.isupper() else "a"
        for c in value
    )
    return re.sub("A{2,}", "AA", re.sub("a+", "a", "".join(marks)))


def checksum(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) & 0xFFFFF


class ValueList(Struct, frozen=True):
    values: tuple[str, ...]  # commonest first
    keys: tuple[str, ...]  # the same, folded
    distinct: int  # how many the rows scanned held
    complete: bool = False  # the column holds no other value
    repeats: bool = False  # most rows share their value with another


class TableProfile(Struct, frozen=True):
    read_at: float
    columns: tuple[str, ...]  # those that we set out to read
    cells: dict[str, tuple[str, ...]] = {}  # the sample rows, by column, ready to show
    lists: dict[str, ValueList] = {}
    ranges: dict[str, tuple[str, str]] = {}
    judged: dict[str, bool] = {}  # whether it is safe, for each column in which a value was seen
    withheld: dict[str, Withheld] = {}  # the text columns that were not judged safe
    all_null: tuple[str, ...] = ()  # the columns with no value, in a table that has rows
    # Numbers such as -1 or 999 that stand apart. They are no one's, so a withheld column has them.
    placeholders: dict[str, int] = {}
    whole: bool = False  # the scan reached the end of the table
    skipped: SkipCause | None = None  # why some or all of it could not be read
    # What live look-ups found in the columns whose lists are partial, by question, oldest first.
    asked: dict[str, dict[str, ValueList]] = {}
    fruitless: tuple[str, ...] = ()  # digests of look-ups in withheld columns that found nothing

    def keep_columns(self, keep: Callable[[str], bool]) -> "TableProfile":
        """The profile with nothing left of the other columns."""
        kept = dict.fromkeys(filter(keep, self.columns))
        if len(kept) == len(self.columns):
            return self
        withheld = {name: form for name, form in self.withheld.items() if name in kept}
        placeholders = {name: n for name, n in self.placeholders.items() if name in kept}
        return replace(
            self.keep_values_of(kept),
            columns=tuple(kept),
            withheld=withheld,
            placeholders=placeholders,
        )

    def keep_values_of(self, kept: Container[str]) -> "TableProfile":
        """The profile with the values of these columns only. Withheld forms stay."""
        return replace(
            self,
            cells={name: cells for name, cells in self.cells.items() if name in kept},
            lists={name: found for name, found in self.lists.items() if name in kept},
            all_null=tuple(name for name in self.all_null if name in kept),
            ranges={name: ends for name, ends in self.ranges.items() if name in kept},
            asked={
                question: {name: found for name, found in lists.items() if name in kept}
                for question, lists in self.asked.items()
            },
        )


def value_list(
    values: Sequence[str], distinct: int = 0, whole: bool = False, repeats: bool = False
) -> ValueList:
    kept = tuple(value for value in values if len(value) <= MAX_VALUE_LENGTH)
    complete = whole and len(kept) == distinct
    return ValueList(kept, tuple(map(fold, kept)), max(distinct, len(kept)), complete, repeats)


class ProfileStore:
    def __init__(self, cache: Cache, stamp: str, privacy: Privacy, settings: Settings) -> None:
        self._cache = cache
        self._stamp = stamp
        self._privacy = privacy
        self._settings = settings

    def get(self, table: Table) -> TableProfile | None:
        stored: TableProfile | None = self._cache.get(
            _entry_name(table), self._stamp_of(table), TableProfile
        )
        if stored is None:
            return None
        lifetime = self._settings.sample_hours * 3600
        if stored.skipped and not table.required_filter:
            lifetime = min(lifetime, _RETRY_SECONDS)
        if time.time() - stored.read_at >= lifetime:
            return None
        return stored if self.without_personal(table, stored) is stored else self.put(table, stored)

    def put(self, table: Table, profile: TableProfile) -> TableProfile:
        profile = self.without_personal(table, profile)
        if self._settings.sample_hours:
            self._cache.put(_entry_name(table), self._stamp_of(table), profile)
        return profile

    def without_personal(self, table: Table, profile: TableProfile) -> TableProfile:
        for name, safe in profile.judged.items():
            self._privacy.note_judged(table, name, safe)
        return profile.keep_columns(lambda name: not self._privacy.is_personal(table, name))

    def purge_personal(self, catalog: Catalog) -> None:
        """When the set of personal columns changes, removes their values from every profile."""
        if self._cache.folder is None:
            return
        tables = catalog.by_id.values()
        marks = digest(
            RULES_VERSION,
            self._settings.personal_columns,
            self._settings.safe_columns,
            self._privacy.found_by_shape(),
            [table.id for table in tables if table.personal],
            [(t.id, c.name) for t in tables for c in t.columns if c.personal],
            [(t.id, c.name) for t in tables for c in t.columns if c.personal is False],
        )
        if self._cache.get("swept", marks, bool):
            return
        by_path = {self._cache.folder / _entry_name(table): table for table in tables}
        with suppress(OSError):
            for path in (self._cache.folder / _FOLDER).glob("[!.]*"):
                if path not in by_path or self.get(by_path[path]) is None:
                    path.unlink(missing_ok=True)
            self._cache.put("swept", marks, True)

    def _stamp_of(self, table: Table) -> str:
        columns = [
            (c.name, c.type, c.accepted_values, self._privacy.declared_safe(table, c.name))
            for c in table.columns
        ]
        place = table.name, table.relation or table.code, table.required_filter
        return digest(RULES_VERSION, self._stamp, place, columns)


def _entry_name(table: Table) -> str:
    return f"{_FOLDER}/{digest(table.id)}"
