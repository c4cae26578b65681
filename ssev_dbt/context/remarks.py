"""The comments in a table's DDL that say what its rows and columns mean."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from ssev_dbt.core.catalog import Catalog, Column, ModelSqlPart, Table
from ssev_dbt.core.wording import words
from ssev_dbt.sql.column_roles import Role, role_of

IsPersonal = Callable[[Table, str], bool]

_FOOTNOTE_USES = 3  # a sentence that this many columns share is said once, if it is this long:
_FOOTNOTE_CHARS, _FIRST_FOOTNOTE_CHARS = 40, 100  # a column's first sentence is best read in place
_ROLES: dict[Role | None, str] = {
    "deleted": "marks soft-deleted rows",
    "test": "marks test rows",
    "live": "false on test rows",
    "current": "marks the current version of a row",
    "currency": "amounts in different currencies don't add up",
    "unit": "quantities in different units don't add up",
}
_SENTENCE_END = re.compile(r"""(?:(?<=[.!?])|(?<=[.!?]"))\s+(?=["'A-Z])""")
_LINK = re.compile(r"\[([^\[\]]+)\]\(+http[^()\s]*\)+")


class Remarks:
    """Without `shows_values`, no literal of a model's SQL is quoted."""

    def __init__(
        self, table: Table, catalog: Catalog, shows_values: bool, is_personal: IsPersonal | None
    ) -> None:
        self._table, self._catalog = table, catalog
        self._shows_values, self._is_personal = shows_values, is_personal
        self._roles_said: set[Role | None] = set()

    def about_rows(self) -> Iterator[str]:
        table = self._table
        if snapshot := table.snapshot:
            yield (
                f"A snapshot: one row for each version of {', '.join(snapshot.key) or 'a key'}, "
                f"valid from {snapshot.valid_from} until {snapshot.valid_to}. "
                f"Current rows: where {snapshot.current}"
            )
        if table.grain:
            yield f"One row per {', '.join(table.grain)}."
        if table.filters:
            yield "Built only from rows with: " + "; ".join(map(self._quote, table.filters))
        if table.union_parts:
            parts = enumerate(map(self._quote, table.union_parts), 1)
            yield "Built from a union of: " + "; ".join(f"({n}) {part}" for n, part in parts)

    def description(self, column: Column, footnotes: Mapping[str, str]) -> str:
        """Empty where it only repeats the name."""
        if not column.description or _repeats_name(column.name, column.description):
            return ""
        return " ".join(footnotes.get(part, part) for part in _sentences(column.description))

    def formula(self, column: Column) -> str:
        return f"= {self._quote(column.formula, column.name)}" if column.formula else ""

    def unit(self, column: Column) -> str:
        if column.unit == "whole":
            return "in whole units, as its SQL divides cents by 100"
        return "in cents" if column.unit and role_of(column) != "cents" else ""

    def role(self, column: Column) -> str:
        """The warning about currencies or units is given once for a table."""
        role = role_of(column)
        is_new = role not in self._roles_said
        self._roles_said.add(role)
        return _ROLES.get(role, "") if is_new or role not in ("currency", "unit") else ""

    def _quote(self, part: ModelSqlPart, column: str = "") -> str:
        if part.text == part.masked:
            return part.text
        reads = [(self._catalog.by_id[table_id], name) for table_id, name in part.reads]
        reads += [(self._table, column)] if column else []
        is_personal = self._is_personal or _is_marked
        hides = not self._shows_values or any(is_personal(*source) for source in reads)
        return part.masked if hides else part.text


def footnotes_for(columns: Iterable[Column]) -> dict[str, str]:
    """Each sentence that many of their descriptions share, with the mark that stands for it."""
    uses = Counter(
        sentence
        for column in columns
        if len(column.description) >= _FOOTNOTE_CHARS
        for place, sentence in enumerate(_sentences(column.description))
        if len(sentence) >= (_FOOTNOTE_CHARS if place else _FIRST_FOOTNOTE_CHARS)
    )
    shared = (sentence for sentence, count in uses.items() if count >= _FOOTNOTE_USES)
    return {sentence: f"[{number}]" for number, sentence in enumerate(shared, 1)}


@lru_cache(maxsize=4096)
def shortened(text: str, limit: int) -> str:
    """On one line. It is cut after a sentence, unless that would lose over half of the room."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    ends = [end.start() for end in _SENTENCE_END.finditer(text, limit // 2, limit)]
    return text[: ends[-1]].removesuffix(".") + "..." if ends else text[: limit - 3] + "..."


def _is_marked(table: Table, name: str) -> bool:
    column = table.column(name)
    return table.personal or bool(column and column.personal)


@lru_cache(maxsize=4096)
def _repeats_name(name: str, description: str) -> bool:
    return len(description) < 80 and set(words(description)) <= {*words(name), "the", "of"}


def plain_text(docs: str) -> str:
    """On one line, and without the addresses of links."""
    return " ".join(_sentences(docs))


@lru_cache(maxsize=4096)
def _sentences(docs: str) -> tuple[str, ...]:
    return tuple(_SENTENCE_END.split(" ".join(_LINK.sub(r"\1", docs).split())))
