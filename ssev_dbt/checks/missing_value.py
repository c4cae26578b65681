"""What to say of a filter value that no row holds, and whether a repair could help."""

import re
from collections.abc import Sequence

from ssev_dbt.checks.filters import Filter
from ssev_dbt.context.words import fold
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Level
from ssev_dbt.sql.query import Query

_LETTERS_TO_A_SLIP = 5
_LISTED = 12
_SIGNS = re.compile(r"[+#<>=*$€£]|(?<!\w)-|-(?!\w)")


def missing_value(
    found: Filter,
    query: Query,
    question: str,
    nearest: Sequence[str],
    personal: bool,
    shows_values: bool = True,
    home: tuple[str, str] | None = None,
) -> Finding | None:
    """`home` is another column that holds the value, and how it is spelled there."""
    column = f"{found.table.name}.{found.column.name}"
    accepted = found.column.accepted_values if shows_values and not personal else ()
    others = [value for value in dict.fromkeys([*nearest, *accepted]) if value != found.value]
    alike = [value for value in others if _alike(found.value, value)]
    if found.beside.intersection(alike):
        return None  # it lists several spellings, the right one among them
    declared = found.value in found.column.accepted_values
    if declared:  # "returned" is not a misspelling of another accepted value
        alike = [value for value in alike if value not in accepted]
        if not found.keeps and not alike:
            return None  # leaving out a valid value that has no rows yet does no harm

    message = f"No row of {column} {'matches' if found.probe else 'holds'} '{found.value}'."
    if shown := alike or ([] if declared else list(nearest)):
        message += f" The nearest that {'exist' if shown[1:] else 'exists'}: {_listed(shown[:3])}."

    asked_for = _spells(question, found.value)
    repairable = True
    if alike:
        hint = f"Use {_listed(alike[:3])} if that is the same thing. Never swap in another value."
    elif home := _declared_elsewhere(found, query.tables) or (None if declared else home):
        hint = f"'{home[1]}' is a value of {home[0]}. Filter on that column if it is meant."
    elif asked_for and found.value.strip("%") not in question:
        hint = "Spell the value as the question does, or compare in lower case."
    elif asked_for or declared or personal:
        hint, repairable = "", False  # the honest answer is that there is none
    elif nearest:  # with samples off there are none, and no list may be sent
        hint = (
            f"Its values include {_listed(others[:_LISTED])}. Use one only if it is what is meant."
        )
    else:
        hint = "Check the column, and how it spells its values."
    subject = column.lower() if personal else f"{column.lower()}={found.value}"
    # A value that is only near may be another thing, unless it is the one that was asked for.
    misspelt = any(
        _same_but_for_style(found.value, value) or (_spells(question, value) and not asked_for)
        for value in alike
    )
    level: Level = "error" if misspelt else "doubt"
    return Finding("missing_value", message, hint, subject, level=level, repairable=repairable)


def _spells(question: str, value: str) -> bool:
    return f" {fold(value)} " in f" {fold(question)} "


def _same_but_for_style(wanted: str, held: str) -> bool:
    """Whether only case, accents and the gaps between words differ. "A+" is not "A-"."""
    same_letters = fold(wanted).replace(" ", "") == fold(held).replace(" ", "")
    return same_letters and _SIGNS.findall(wanted) == _SIGNS.findall(held)


def _alike(wanted: str, held: str) -> bool:
    """Whether one text may be another's spelling. Other digits always mean another thing."""
    from rapidfuzz.distance import OSA

    one, other = fold(wanted), fold(held)
    if [char for char in one if char.isdigit()] != [char for char in other if char.isdigit()]:
        return False
    # "active" is no slip for "inactive".
    slips = min(len(one), len(other)) // _LETTERS_TO_A_SLIP if one[:1] == other[:1] else 0
    close = OSA.distance(one.replace(" ", ""), other.replace(" ", "")) <= slips
    return close or bool(one and f" {one} " in f" {other} ")


def _declared_elsewhere(found: Filter, tables: Sequence[Table]) -> tuple[str, str] | None:
    homes = (
        (f"{table.name}.{column.name}", found.value)
        for table in tables
        for column in table.columns
        if found.value in column.accepted_values and column.name != found.column.name
    )
    return next(homes, None)


def _listed(values: Sequence[str]) -> str:
    return ", ".join(f"'{value}'" for value in values)
