"""The question has a quoted value, a year or an accepted value that the query never uses.

Or the generator stated a filter on a column that the query never reads, or a period and the query
has no condition at all. That works in any language.

A doubt. Quiet for a quoted term that no row holds, for everyday words such as "placed", for a value
that is only included ("refunded ones too"), and for years that hold all the rows anyway.

Bad:
    -- Question: Count the refunded orders
    select count(*) from orders

Good:
    -- Question: Count the refunded orders
    select count(*) from orders where status = 'refunded'
"""

import re
from collections.abc import Callable, Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import find_all_in_scope

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.checks.lineage import table_reads, used_columns
from ssev_dbt.checks.periods import part_of, parts_taken
from ssev_dbt.checks.probes import editing
from ssev_dbt.core.catalog import Table
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.core.wording import entity, normalized_name, singular, words
from ssev_dbt.sql.blocks import Block
from ssev_dbt.sql.dialects import literal, quote, quote_short
from ssev_dbt.sql.resolve import data_type

KIND = Kind("absent_filter")
_QUOTED = re.compile(r"""(?<!\w)(?:'([^']{2,60})'|"([^"]{2,60})"|[“‘]([^”’]{2,60})[”’])(?!\w)""")
_YEAR = re.compile(r"(?<![\w$€£#.,])((?:19|20)\d\d)(?!\w|[.,]\d)")
# A quoted word after these is a name or an example, not a value to filter on.
_NOT_A_FILTER = re.compile(r"\b(?:as|format|e\.g\.|example|column|label+ed|call it|alias),? *$")
# Accepted values that a question uses as ordinary words: "orders placed last week".
_EVERYDAY = frozenset(
    "all any and are both created false first for high last low made new none not one ordered "  # noqa: SIM905
    "other per placed same sold the top total true yes".split()
)
_INCLUDING = re.compile(
    r"(?<!not )\b(?:including|even|whether|regardless of)(?: (?!only)\w+){0,3}$"
)
_AS_WELL = re.compile(r"(?:\w+ ){0,2}(?:too|as well|included|or not|or otherwise|and other)\b")
_MOST_COLUMNS = 20
_PREPOSITIONS = frozenset(["to", "by", "from", "at", "with"])


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    tree = context.query.tree
    # The names of what it reads, not those that it gives: `count(*) as paid` filters nothing.
    read = [node.name for node in tree.find_all(exp.Column, exp.Table)]
    aliases = {alias.alias for alias in tree.find_all(exp.Alias)}
    literals = [literal.name for literal in tree.find_all(exp.Literal)]
    if context.blocks:
        read = [name for name in read if name not in aliases or _is_column(context, name)]
    used = {singular(word) for text in (*read, *literals) for word in words(text)}
    yield from _quoted(context, used, aliases)
    yield from _years(context)
    yield from map(PossibleFinding, _accepted(context, used, {name.lower() for name in read}))
    yield from map(PossibleFinding, _stated(context, {name.lower() for name in read}))


def _stated(context: CheckContext, read: set[str]) -> Iterator[Finding]:
    stated = context.understood
    if not stated:
        return
    tests = context.query.tree.find_all(exp.Where, exp.Having, exp.Qualify, exp.If, exp.Literal)
    is_unfiltered = all(isinstance(test, exp.Literal) and test.is_number for test in tests)
    if (
        stated.period
        and stated.period.first_day
        and is_unfiltered
        and not context.query.tree.find(exp.Join)
    ):
        message = "The question is about a period, but the query filters on none."
        yield Finding(KIND, message, "Filter the rows on that period.", "period")
    for name in stated.filters:
        if name not in read and _is_column(context, name):
            message = f"The question restricts {name}, but the query never reads it."
            yield Finding(KIND, message, f"Filter on {name}.", name)


def _finding(value: str, column: str = "") -> Finding:
    message = f"The question names {value}, but the query never filters on it."
    hint = f"Filter {column or 'the rows'} on {value}, unless it is not meant as a filter."
    return Finding(KIND, message, hint, value.strip("'").lower())


def _is_column(context: CheckContext, name: str) -> bool:
    return any(table.column(name) for table in context.query.tables)


def _quoted(context: CheckContext, used: set[str], aliases: set[str]) -> Iterator[PossibleFinding]:
    query, asked = context.query, set(words(context.typed_question))
    constants = (
        constant
        for test in query.tree.find_all(exp.Predicate)
        for constant in test.find_all(exp.Literal, exp.Boolean)
    )
    # A constant that is not in the question may be the value's code, or a term's definition.
    may_stand_in = any(not asked.issuperset(words(constant.sql())) for constant in constants)
    for match in _QUOTED.finditer(context.typed_question):
        value = next(filter(None, match.groups()))
        parts = {singular(word) for word in words(value)}
        is_name = normalized_name(value) in map(normalized_name, aliases)
        if not parts or parts & used or is_name:
            continue
        if _is_label(match) or any(
            map(_is_label, re.finditer(re.escape(match[0]), context.question))
        ):
            continue
        finding = _finding(f"'{value}'")
        if may_stand_in or value.islower():  # "top performers" is a term, unless a row holds it
            probes = (_holds_probe(table, value, query.dialect) for table in query.tables)
            yield from (PossibleFinding(finding, (probe,)) for probe in probes if probe)
        else:
            yield PossibleFinding(finding)


def _holds_probe(table: Table, value: str, dialect: str) -> str:
    texts = [
        f"lower({quote(column.name, dialect)})"
        for column in table.columns
        if data_type(column.type, dialect).is_type(*exp.DataType.TEXT_TYPES)
    ]
    rows = f"select 1 as hit from {quote_short(table.name, dialect)}"
    test = f"{literal(value.lower(), dialect)} in ({', '.join(texts[:_MOST_COLUMNS])})"
    return f"select count(*) from ({rows} where {test} limit 1) as probed" if texts else ""


def _years(context: CheckContext) -> Iterator[PossibleFinding]:
    nodes = list(context.query.tree.find_all(exp.Literal, exp.Column, exp.Table))
    written = " ".join(node.name for node in nodes)
    bounds = " ".join(node.name for node in nodes if not isinstance(node.parent, exp.EQ))
    for match in _YEAR.finditer(context.question):
        year = int(match[1])
        # A fiscal year may be written FY20, and "after 2020" as `>= 2021`.
        is_used = re.search(rf"{year}|(?<!\d){year % 100:02}(?!\d)", written)
        is_bounded = re.search(f"{year - 1}|{year + 1}", bounds)
        if not (is_used or is_bounded or _is_label(match)):
            correction = _within_years(context)
            yield PossibleFinding(
                _finding(str(year)), correction=correction, stands_uncorrected=True
            )


def _within_years(context: CheckContext) -> Callable[[], str] | None:
    """The query for the question's years alone, if only one date can be meant."""
    dates = {
        (block, taken[1])
        for block in context.blocks
        for call in find_all_in_scope(block.select, exp.Func)
        if (taken := parts_taken(call)) and taken[0] and block.origin(taken[1])
    } or _stored_dates(context)
    if len(dates) != 1 or not context.run:
        return None
    [(block, day)] = dates
    years = sorted(map(int, _YEAR.findall(context.question)))
    test = part_of("year", day, context.query.dialect).between(years[0], years[-1])
    return editing(block, lambda builder: builder.select.where(test, copy=False))


def _stored_dates(context: CheckContext) -> set[tuple[Block, exp.Expr]]:
    """The date columns that the query uses, or else all those of its tables."""
    dates = [
        (block, exp.column(column.name.lower(), alias))
        for block, alias, table in table_reads(context.blocks)
        for column in table.columns
        if data_type(column.type, context.query.dialect).is_type(*exp.DataType.TEMPORAL_TYPES)
    ]
    used = [(b, day) for b, day in dates if day.name in used_columns(b, day.table, context.blocks)]
    return set(used or dates)


def _is_label(match: re.Match[str]) -> bool:
    return bool(_NOT_A_FILTER.search(match.string[: match.start()].lower()))


def _accepted(context: CheckContext, used: set[str], read: set[str]) -> Iterator[Finding]:
    asked = words(context.question)
    nouns = {word for table in context.query.tables for word in entity(table.name).split()}
    for table in context.query.tables:
        for column in table.columns:
            for value in column.accepted_values if column.name.lower() not in read else ():
                parts = words(value)
                if not used.issuperset(map(singular, parts)) and _names(asked, parts, nouns):
                    yield _finding(f"'{value}'", f"{table.name}.{column.name}")


def _names(asked: list[str], value: list[str], nouns: set[str]) -> bool:
    """Whether a question uses an accepted value as a value."""
    if len("".join(value)) < 3 or value[0].isdigit():
        return False
    for start in range(len(asked)):
        if asked[start : start + len(value)] != value:
            continue
        before, after = asked[start - 1 : start], asked[start + len(value) :][:1]
        if _is_only_included(asked[:start], asked[start + len(value) :]):
            continue
        if len(value) > 1:
            return True
        if value[0] in _EVERYDAY or before in (["each"], ["per"], ["every"], ["which"]):
            continue
        is_verb = value[0].endswith("ed") and after and after[0] in _PREPOSITIONS
        if not is_verb and value[0] not in nouns:
            return True
    return False


def _is_only_included(before: list[str], after: list[str]) -> bool:
    return bool(_INCLUDING.search(" ".join(before)) or _AS_WELL.match(" ".join(after)))


CHECK = Check(KIND, find, needs_question=True)
