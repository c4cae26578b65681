"""The patterns of `personal_columns` and `safe_columns`: what they match, and typos in them."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence

from ssev_dbt.core.catalog import Catalog, Table
from ssev_dbt.core.errors import UsageError

_WILDCARD = re.compile(r"[*?\[]")
_LETTERS_PER_TYPO = 5


class ColumnPatterns:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [re.compile(fnmatch.translate(_normalized(text))) for text in patterns]

    def match(self, table: Table, column: str) -> bool:
        if not self._patterns:
            return False
        name = _normalized(column)
        spellings = [name, *(f"{owner}.{name}" for owner in _table_names(table))]
        return any(pattern.match(text) for pattern in self._patterns for text in spellings)


def reject_mistyped(patterns: Sequence[str], catalog: Catalog) -> None:
    """Raises for a pattern that matches nothing but is close to a real column's name."""
    tables, all_patterns = list(catalog.by_id.values()), ColumnPatterns(patterns)
    for text in patterns:
        pattern = ColumnPatterns([text])
        if any(pattern.match(table, c.name) for table in tables for c in table.columns):
            continue
        for table, column in _intended_columns(_normalized(text), tables):
            if column == "*" or not all_patterns.match(table, column):
                raise UsageError(
                    f"`{text}` in `personal_columns` matches no column, so it protects nothing.",
                    f"Did you mean `{table.name}.{column}`? Correct the pattern, or remove it.",
                )


def _intended_columns(pattern: str, tables: list[Table]) -> list[tuple[Table, str]]:
    """The columns that the pattern may be a typo for, the likeliest first."""
    owner, _, name = pattern.rpartition(".")
    named = [
        t
        for t in tables
        if any(fnmatch.fnmatch(table_name, owner or "*") for table_name in _table_names(t))
    ]
    if not owner and (whole := [table for table in tables if name in _table_names(table)]):
        return [(whole[0], "*")]
    exact_owner = bool(owner) and not _WILDCARD.search(owner)
    if exact_owner and any(table.docs_only or not table.columns for table in named):
        return []  # it may well have the column
    short = owner.rpartition(".")[2]
    alike = named or [
        t for t in tables if any(_alike(short, table_name) for table_name in _table_names(t))
    ]
    if name == "*":
        return [] if named else [(table, "*") for table in alike]
    found = [(t, c.name) for t in alike for c in t.columns if _alike(name, _normalized(c.name))]
    if not found and exact_owner:  # the right column, under the wrong table
        found = [(t, c.name) for t in tables for c in t.columns if _normalized(c.name) == name]
    return sorted(found, key=lambda pair: abs(len(pair[1]) - len(name)))


def _alike(typed: str, real: str) -> bool:
    from rapidfuzz.distance import OSA

    one, other = (re.sub(r"[\W_]", "", text) for text in (typed, real))
    if one.rstrip("s") == other.rstrip("s") or fnmatch.fnmatch(real, typed):
        return True
    if f"_{real}".endswith(f"_{typed}"):  # `customers` for `dim_customers`
        return True
    typos = max(len(one), len(other)) // _LETTERS_PER_TYPO if one[:1] == other[:1] else 0
    return OSA.distance(one, other) <= min(typos, 2)


def _table_names(table: Table) -> list[str]:
    owners = [table.name, *(".".join(ref[1:]) for ref in table.refs)]
    owners += [ref[-1] for ref in table.refs if ref[0] == "source"]
    if relation := table.relation:
        path = relation.database, relation.schema, relation.identifier
        owners += [".".join(path[start:]) for start in range(len(path))]
    return [*map(_normalized, owners)]


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().lower().replace('"', "").replace("`", "")
