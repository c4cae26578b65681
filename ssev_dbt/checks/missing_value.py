"""A filter compares a column with a value that no row holds.

It covers text in `=`, `<>`, `IN` and `CASE`, a `LIKE` that keeps rows, a text column compared with
a number (`flag = 1` on 'yes' and 'no'), and a number column compared with a word. The nearest
values are shown, except those of a personal column. A value is replaced without a model call only
where it differs in case alone, and the query then gives another generator's result.
If the question spells it and nothing in the data is like it, no repair is tried: the answer
is that there are none.

An error where the data holds the value in another case, accent or spacing, or holds a near one
that the question spells and the query doesn't. Otherwise a doubt. Quiet for numbers and dates, for
leaving out an accepted value that has no rows, and for a list of values or an `OR` of patterns in
which another one matches, unless the value is misspelt or stands for a thing that the question
lists. With no question, all the values that a model's `CASE` arms test count as one list.

Bad:
    select id from customers where city = 'Zurich'

Good:
    select id from customers where city = 'Zürich'
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ssev_dbt.checks.base import Check, CheckContext, NotChecked, PossibleFinding
from ssev_dbt.checks.filters import LOOKUP_SHARE, MAX_VALUES, Filter, filters
from ssev_dbt.context.words import fold
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind, Level
from ssev_dbt.sql.dialects import literal
from ssev_dbt.sql.edits import Edit, apply
from ssev_dbt.sql.query import Query

KIND = Kind("missing_value")
_LETTERS_PER_TYPO = 5
_LISTED = 12
_MOST_OTHERS = 20  # values of the same list, among which one that exists is looked for
_CODE_LENGTH = 3
_ASKS_IF_ANY = re.compile(r"(?i)(?:do|does|did|is|are|was|were|has|have)\b.*\bany\b")
_LISTS_THINGS = re.compile(r"(?i),|\b(?:or|and|nor|oder|und|ou|et|y|o)\b")
_IN_LIST = re.compile(r"(?i)\bin\s*\(([^()]{1,2000})\)")
_SIGNS = re.compile(r"[+#<>=*$€£]|(?<!\w)-|-(?!\w)")


def find(context: CheckContext) -> Iterator[PossibleFinding | NotChecked]:
    query, result = context.query, context.result
    has_rows = bool(result and result.row_count)
    unproven = [found for found in filters(query) if not (has_rows and found.proven_by_rows)]
    if result and len(unproven) > MAX_VALUES:
        message = f"Only the first {MAX_VALUES} filter values were looked up."
        yield NotChecked(KIND, "left_out", message, "filter values")

    def list_of(found: Filter) -> tuple[int, str]:
        """A model sorts a column's values over many CASE arms, which together are one list."""
        is_model = not context.question and not found.keeps
        return 0 if is_model else found.choice, found.column_label

    lists: dict[tuple[int, str], dict[str, Filter]] = defaultdict(dict)
    for found in unproven[:MAX_VALUES]:
        for key in {list_of(found), (0, found.column_label)}:
            lists[key].setdefault(found.value, found)
    recorded = set(context.recorded_values)
    for number, found in enumerate(unproven):
        existed = found.stored in recorded
        if number >= MAX_VALUES and not existed:
            continue
        if result and found.table.required_filter and not found.probe:
            message = f"The filter value on {found.column_label} could not be looked up."
            yield NotChecked(KIND, "left_out", message, found.column_label)
            continue
        probe = found.lookup_sql(query.dialect)
        others = [f for f in lists[list_of(found)].values() if f.value != found.value][
            :_MOST_OTHERS
        ]
        verdict = partial(_verdict, context, found, others, existed)
        accepted = found.column.accepted_values
        is_unaccepted = accepted and not found.probe and found.value not in accepted
        declared = verdict([0]) if is_unaccepted and not context.values else None
        finding = declared or Finding(KIND, "", subject=found.column_label)
        probes = (probe, *(other.lookup_sql(query.dialect) for other in others))
        yield PossibleFinding(finding, probes, verdict, declared=bool(declared), node=found.node)


def subject_of(found: Filter, personal: bool) -> str:
    """A subject is stored in git, so that of a personal column leaves out the value."""
    column = found.column_label.lower()
    return column if personal else f"{column}={found.value}"


def is_harmless(found: Filter, query: Query) -> bool:
    """Whether `accepted_values` alone shows that it does no harm if no row holds the value."""
    return _finding(found, query, "", (), personal=False) is None


def _verdict(
    context: CheckContext, found: Filter, others: list[Filter], existed: bool, counts: Sequence[int]
) -> Finding | None:
    if any(counts[:1]):
        return None
    values, privacy = context.values, context.privacy
    nearest: Sequence[str] = ()
    if values and not privacy.is_personal(found.table, found.column.name):
        nearest = values.nearest(found.table, found.column.name, found.value.strip("%"))
    # Looking at its values may have shown the column to be personal.
    personal = privacy.is_personal(found.table, found.column.name)
    home = values.home_of(found.value) if values and not personal else None
    finding = _finding(
        found, context.query, context.typed_question, nearest, personal, privacy.shows_values, home
    )
    held = [other.value for other, count in zip(others, counts[1:], strict=False) if count]
    may_be_typo = personal and "%" not in found.value  # no near values can rule it out
    if held and not (existed or may_be_typo) and _is_spare(found, held, nearest, context):
        return None
    if (
        finding
        and not (finding.repairable or existed)
        and _asks_if_any(context.question, found, nearest)
    ):
        return None
    if finding is None and existed:  # a value that has gone is always reported
        message = f"No row of {found.column_label} holds '{found.value}'."
        return Finding(KIND, message, subject=subject_of(found, personal), repairable=False)
    if finding and finding.level == "error" and not found.probe:
        return replace(finding, corrected_sql=_respelt(context.query, found, nearest))
    return finding


def _respelt(query: Query, found: Filter, nearest: Sequence[str]) -> str:
    """The query with the value as the data spells it. Empty unless there is just one spelling.

    Stray spaces are a fault of the data, which a query should trim and not copy.
    """
    spellings = [value for value in nearest if _same_but_for_case_and_spacing(found.value, value)]
    places = [each.node.meta for each in filters(query) if each.stored == found.stored]
    is_case = [value.lower() for value in spellings] == [found.value.lower()]
    if not (is_case and all("start" in place for place in places)):
        return ""
    held = literal(spellings[0], query.dialect)
    return apply(query.short_sql, (Edit(at["start"], at["end"] + 1, held) for at in places))


def _asks_if_any(question: str, found: Filter, nearest: Sequence[str]) -> bool:
    """Whether "none" is an answer that it expects, for a value in the form of those that exist."""
    is_code = [len(value) <= _CODE_LENGTH and value.isupper() for value in (found.value, *nearest)]
    return bool(nearest and _ASKS_IF_ANY.match(question)) and len(set(is_code)) == 1


def _is_spare(
    found: Filter, held: list[str], nearest: Sequence[str], context: CheckContext
) -> bool:
    """Whether a value that no row holds only stands by, beside the `held` ones of its list."""
    if _is_listed_by_a_model(found.value, held, context):
        return True
    for value in nearest:
        is_covered = value in held or any("%" in o and fold(o) in fold(value) for o in held)
        if _is_typo(found.value, value) and not is_covered:
            return False
    if "%" in found.value or _spells(context.typed_question, found.value):
        return True
    # In "Britain or Germany", 'UK' beside 'DE' is all that stands for Britain.
    return len(held) > len(_LISTS_THINGS.findall(context.question))


def _is_listed_by_a_model(value: str, held: list[str], context: CheckContext) -> bool:
    """Whether the project's own SQL lists it beside one that exists, as in `in ('a', 'b')`."""
    codes = (table.code for table in context.catalog.tables if f"'{value}'" in table.code)
    lists = (items for code in codes for items in _IN_LIST.findall(code) if f"'{value}'" in items)
    return any(f"'{other}'" in items for items in lists for other in held)


def _finding(
    found: Filter,
    query: Query,
    question: str,
    nearest: Sequence[str],
    personal: bool,
    shows_values: bool = True,
    home: tuple[str, str] | None = None,
) -> Finding | None:
    """`home` is another column that holds the value, and how it is spelled there."""
    column = found.column_label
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
        hint, repairable = "", False  # the right answer is that there are none
    elif nearest:  # with samples off there are none, and no list may be sent
        hint = (
            f"Its values include {_listed(others[:_LISTED])}. Use one only if it is what is meant."
        )
    else:
        hint = "Check the column, and how it spells its values."
    subject = subject_of(found, personal)
    # A value that is only near may be another thing, unless it is the one that was asked for.
    misspelt = any(
        _same_but_for_case_and_spacing(found.value, value)
        or (_spells(question, value) and not asked_for)
        for value in alike
    )
    level: Level = "error" if misspelt else "doubt"
    return Finding(KIND, message, hint, subject, level=level, repairable=repairable)


def _spells(question: str, value: str) -> bool:
    return f" {fold(value)} " in f" {fold(question)} "


def _same_but_for_case_and_spacing(wanted: str, held: str) -> bool:
    """Whether only case, accents and the gaps between words differ. "A+" is not "A-"."""
    same_letters = fold(wanted).replace(" ", "") == fold(held).replace(" ", "")
    return same_letters and _SIGNS.findall(wanted) == _SIGNS.findall(held)


def _alike(wanted: str, held: str) -> bool:
    """Whether one text may be another's spelling, or some of its words."""
    one, other = fold(wanted), fold(held)
    is_part = bool(one) and f" {one} " in f" {other} " and _digits(one) == _digits(other)
    return is_part or _is_typo(wanted, held)


def _digits(text: str) -> list[str]:
    return [char for char in text if char.isdigit()]


def _is_typo(wanted: str, held: str) -> bool:
    """Other digits always mean another thing."""
    from rapidfuzz.distance import OSA

    one, other = fold(wanted), fold(held)
    if _digits(one) != _digits(other):
        return False
    # "active" is not a typo of "inactive".
    typos = min(len(one), len(other)) // _LETTERS_PER_TYPO if one[:1] == other[:1] else 0
    return OSA.distance(one.replace(" ", ""), other.replace(" ", "")) <= typos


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


CHECK = Check(KIND, find, limit=None, byte_share=LOOKUP_SHARE)
