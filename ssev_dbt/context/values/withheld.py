"""What we keep of a text column whose values are not shown: their form, and short checksums."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ssev_dbt.context.values.folding import fold
from ssev_dbt.context.values.search import Search

_FORM_LENGTH = 40


class Withheld(Struct, frozen=True):
    form: str  # of most values, such as `Aa Aa` or `AA-9999`; "" where they have none in common
    # Too short to name a value, and enough to tell that a question spells none. None if partial.
    checksums: frozenset[int] | None = None

    def words_to_find(self, search: Search) -> list[str]:
        """The question's words that are worth looking up in the column."""
        if self.checksums is not None:
            held = sorted(
                phrase for phrase in search.spelled if _checksum(phrase) in self.checksums
            )
            return [word for phrase in held for word in phrase.split()]
        if "9" in self.form and " " not in self.form:  # an id, so only a word with a digit fits
            return [word for word in search.words if any(map(str.isdecimal, word))]
        return search.words if search.has_own_words else []


def withheld(values: Sequence[str], complete: bool) -> Withheld:
    forms = Counter(map(_form, values)).most_common(1)
    form = forms[0][0] if forms and forms[0][1] * 2 >= len(values) else ""
    checksums = frozenset(_checksum(fold(value)) for value in values) if complete else None
    return Withheld(form if len(form) <= _FORM_LENGTH else "", checksums)


def _form(value: str) -> str:
    """No letter, digit or symbol is left, and not the length of a word."""
    marks = (
        "9" if c.isnumeric() else c if c in " .,:/_-" else "A" if c.isupper() else "a"
        for c in value
    )
    return re.sub("A{2,}", "AA", re.sub("a+", "a", "".join(marks)))


def _checksum(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) & 0xFFFFF
