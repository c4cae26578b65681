"""On SQLite, a word in double quotes is no column, so it is read as text. Other engines refuse it.

A doubt. Quiet for a filter value that is like no column, as in `country = "France"`, and for
patterns such as `"%Y"`.

Bad:
    -- Engine: sqlite
    select "town" from customers

Good:
    -- Engine: sqlite
    select "city" from customers
"""

from collections.abc import Iterator
from difflib import get_close_matches

from sqlglot import exp

from ssev_dbt.checks.base import Check, CheckContext, PossibleFinding
from ssev_dbt.core.findings import Finding, Kind
from ssev_dbt.sql.dialects import literal, quote, traits
from ssev_dbt.sql.parsing import parse
from ssev_dbt.sql.wrong_names import WrongName, nearest_columns, wrong_names

KIND = Kind("name_read_as_text")
_ROW_IDS = ("rowid", "_rowid_", "oid")


def find(context: CheckContext) -> Iterator[PossibleFinding]:
    query = context.query
    if not traits(query.dialect).mixes_names_and_strings or '"' not in query.text:
        return
    if any(table.docs_only for table in query.tables):  # the docs may not list the column
        return
    columns = {column.name.lower() for table in context.catalog.tables for column in table.columns}
    for wrong in wrong_names(parse(query.text, query.dialect), context.catalog):
        if wrong.may_be_text and not wrong.holders and _may_be_a_name(wrong, columns):
            yield PossibleFinding(_finding(wrong))


def _may_be_a_name(wrong: WrongName, columns: set[str]) -> bool:
    """`country = "France"` is left to the check of filter values, and "%Y" is no name."""
    name, test = wrong.name.lower(), wrong.column.parent
    own = [each for source in wrong.searched for each in source.columns or ()]
    if name in _ROW_IDS:
        return False
    if name in columns or get_close_matches(name, own, cutoff=0.75):
        return True
    is_filter_value = isinstance(test, exp.Predicate) and wrong.column.arg_key != "this"
    return not is_filter_value and (name[:1].isalpha() or name[:1] == "_")


def _finding(wrong: WrongName) -> Finding:
    near = [quote(name, "sqlite") for _, name in nearest_columns(wrong.name, wrong.searched)[:5]]
    column = " or ".join(near) or "one that its tables have"
    return Finding(
        KIND,
        f'"{wrong.name}" is no column at that place, so SQLite reads it as text.',
        f"If a column is meant, write {column}. If text is, write {literal(wrong.name, 'sqlite')}.",
        wrong.name,
    )


CHECK = Check(KIND, find)
