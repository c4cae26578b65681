"""Tells which other dialects a query may have been written in."""

import re

from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.guard.safety import safe_functions

# Syntax that gives each dialect away.
_SYNTAX = {
    "mysql": r"`|\blimit\s+\d+\s*,|\binterval\s+\d|\bseparator\b",
    "sqlite": r"'now'|`|\blimit\s+\d+\s*,",
    "postgres": r"::|\bilike\b|\binterval\s+'|\bdistinct\s+on\b|\bfilter\s*\(|\bfetch\s+first\b",
    "tsql": r"\btop\s*\(?\d|(?<![\w\])])\[[a-z_][\w ]*\]",
    "bigquery": r"`|\b(?:int64|float64)\b|,\s*(?:day|week|month|quarter|year)\s*\)|\bqualify\b"
    r"|\binterval\s+\d",
    "snowflake": r"::|\bilike\b|\bqualify\b|\binterval\s+'|\btop\s*\d",
    "duckdb": r"::|\bilike\b|\bqualify\b|\bby\s+all\b|\binterval\s+['\d]|\bfilter\s*\("
    r"|\bdistinct\s+on\b|\bfetch\s+first\b",
}
# The functions of the two that have no list of their own.
_FUNCTIONS = {
    "mysql": """curdate date_add date_format date_sub datediff day dayname dayofweek group_concat if
        ifnull locate month monthname now quarter rand str_to_date timestampdiff week year""",
    "tsql": """charindex convert dateadd datediff datename datepart day eomonth format getdate iif
        isnull len month year""",
}
# Several engines have these, each with its own arguments.
_UNALIKE = {"date_add", "date_sub", "date_diff", "datediff", "dateadd", "strftime"}
# Engines give these different values, so a port may not give the one that was meant.
_TWO_MEANINGS = re.compile(
    r"\b(?:log|concat|concat_ws|dayofweek|weekday|dayname|monthname|yearweek|stddev|variance"
    r"|array_agg|listagg|split_part|first_value|last_value|nth_value|md5)\s*\("
    r"|[\w)\]]\[\s*[-\d]|\^|\bweek\s*\)"
)
_STRING = re.compile(r"'(?!now')(?:[^']|'')*'|('now')")


def likely_dialects(text: str, target: str) -> list[str]:
    """Those with signs in the text that the target lacks, most signs first, and then the target."""
    code = _STRING.sub(lambda match: match[1] or "''", text.lower())
    if "\\" in text or _TWO_MEANINGS.search(code):
        return []
    called = set(re.findall(r"\b(\w+)\s*\(", code))
    foreign = called - (_functions(target) - _UNALIKE)
    native = _syntax(code, target)
    signs = {
        source: len(_syntax(code, source) - native) + len(foreign & _functions(source))
        for source in _SYNTAX
        if source != target and not _would_misread(code, source, target)
    }
    likely = sorted(filter(signs.__getitem__, signs), key=lambda source: -signs[source])
    # sqlglot reads more than an engine does, so the target's own reading may mend the text too.
    return [*likely, target] if likely else []


def _syntax(code: str, dialect: str) -> set[str]:
    return set(re.findall(_SYNTAX[dialect], code)) if dialect in _SYNTAX else set()


def _functions(dialect: str) -> frozenset[str]:
    own = _FUNCTIONS.get(dialect)
    return frozenset(own.split()) if own else safe_functions(dialect)


def _would_misread(code: str, source: str, target: str) -> bool:
    """Whether the reading would swap a "name" with a string, or take `||` for OR."""
    as_text = {'"' in engine(each).tokenizer_class.QUOTES for each in (source, target)}
    if len(as_text) > 1 and '"' in re.sub(r"\{\{.*?\}\}", "", code):
        return True
    return source == "mysql" and "||" in code
