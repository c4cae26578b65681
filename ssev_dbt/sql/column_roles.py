"""Columns that decide which rows count, or what an amount means. Known by name, type and docs."""

import re
from functools import lru_cache
from typing import Literal

from ssev_dbt.core.catalog import Column, Table
from ssev_dbt.core.wording import words
from ssev_dbt.sql.column_kinds import kind_of
from ssev_dbt.sql.dialects import quote

# "live" is the opposite of "test". "current" marks the newest version in a history table.
Role = Literal["deleted", "test", "live", "current", "currency", "cents", "unit"]

_FLAGS: dict[Role, str] = {
    "deleted": r"((fivetran|sdc|is|soft|row|record) )*deleted( flag| ind)?|is removed",
    "test": r"is test( account| user| customer| order| data| record)?|test( mode| flag)?",
    "live": r"(is )?live ?mode",
    "current": r"fivetran active|is current( version| record| row)?|is most recent record",
}
_DELETION_TIME = re.compile(r"((sdc|ab cdc|soft) )?(deleted (at|on|date|time)|date deleted)")
_CURRENCY = re.compile(r"(\w+ )*(currency|ccy)( code| iso( code)?)?")
_UNIT = re.compile(r"(\w+ )*(uom|unit of measure(ment)?)|((weight|quantity|size|length) )?unit")
_CENTS_NAME = re.compile(r"\b(cents|pence|minor units?)\b")
_CENTS_DOCS = re.compile(r"(?i)\bin (\w+ )?(cents|pence|minor units|smallest currency unit)\b")
# Docs such as "in cents or in dollars" and "converted from ..." don't say what the column holds.
_OTHER_UNIT = re.compile(r"(?i)\b(dollars|euros|pounds|major|converted|divided|not in)\b")


@lru_cache(maxsize=4096)
def role_of(column: Column) -> Role | None:
    name, kind = " ".join(words(column.name)), kind_of(column.type)
    if role := _role_by_name(name, kind):
        return role
    docs = column.description
    in_cents = kind == "number" and _CENTS_DOCS.search(docs) and not _OTHER_UNIT.search(docs)
    return "cents" if in_cents else None


def columns_with_role(table: Table, *roles: Role) -> list[Column]:
    return [column for column in table.columns if role_of(column) in roles]


def counted_rows(column: Column, dialect: str, qualifier: str = "") -> str:
    """The condition for rows that this column marks as real: not deleted, not a test, current.

    Empty for any other column.
    """
    role = role_of(column)
    if role not in _FLAGS:
        return ""
    name = f"{qualifier}.{quote(column.name, dialect)}".lstrip(".")
    if _DELETION_TIME.fullmatch(" ".join(words(column.name))):
        return f"{name} is null"
    no, yes = ("0", "1") if kind_of(column.type) == "number" else ("false", "true")
    return f"{name} = {yes}" if role in ("live", "current") else f"coalesce({name}, {no}) = {no}"


def _role_by_name(name: str, kind: str) -> Role | None:
    if _DELETION_TIME.fullmatch(name):
        return "deleted"
    # A number called `deleted` or `test` may be a count or a score.
    is_number_flag = kind == "number" and bool(re.match(r"(is|fivetran) |.* (flag|ind)$", name))
    if kind in ("boolean", "unknown") or is_number_flag:
        for role, pattern in _FLAGS.items():
            if re.fullmatch(pattern, name):
                return role
    if kind in ("text", "unknown"):
        if _CURRENCY.fullmatch(name):
            return "currency"
        if _UNIT.fullmatch(name):
            return "unit"
    return "cents" if kind in ("number", "unknown") and _CENTS_NAME.search(name) else None
