"""The comments in a table's DDL that say what its rows and columns mean."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache

from ssev_dbt.core.catalog import Catalog, Column, ModelSqlPart, Table
from ssev_dbt.core.wording import words
from ssev_dbt.sql.column_roles import Role, role_of

IsPersonal = Callable[[Table, str], bool]

_FOOTNOTE_CHARS, _FOOTNOTE_USES = 60, 3  # a sentence this long, in this many columns, is said once
_ROLES: dict[Role | None, str] = {
    "deleted": "marks soft-deleted rows",
    "test": "marks test rows",
    "live": "false on test rows",
    "current": "marks the current version of a row",
    "currency": "amounts in different currencies don't add up",
    "unit": "quantities in different units don't add up",
}
_SENTENCE_END = re.compile(r"""(?<=[.!?])\s+(?=["'A-Z])""")
_LINK = re.compile(r"\[([^\[\]]+)\]\(+http[^()\s]*\)+")


class Remarks:
    """Without `shows_values`, no literal of a model's SQL is quoted."""

    def __init__(
        self, table: Table, catalog: Catalog, shows_values: bool, is_personal: IsPersonal | None
    ) -> None:
        self._table, self._catalog = table, catalog
        self._shows_values, self._is_personal = shows_values, is_personal
        self._roles_said: set[Role | None] = set()
        uses = Counter(
            sentence
            for column in table.columns
            if len(column.description) >= _FOOTNOTE_CHARS
            for sentence in _sentences(column.description)
            if len(sentence) >= _FOOTNOTE_CHARS
        )
        shared = (sentence for sentence, count in uses.items() if count >= _FOOTNOTE_USES)
        self.footnotes = {sentence: f"[{number}]" for number, sentence in enumerate(shared, 1)}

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

    def description(self, column: Column) -> str:
        """Empty where it only repeats the name."""
        if not column.description or _repeats_name(column.name, column.description):
            return ""
        return " ".join(self.footnotes.get(part, part) for part in _sentences(column.description))

    def formula(self, column: Column) -> str:
        return f"= {self._quote(column.formula, column.name)}" if column.formula else ""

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
