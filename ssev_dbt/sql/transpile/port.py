"""Ports SQL between dialects. A port can change a value with no error, so always run it."""

import re
from contextlib import suppress

from sqlglot import TokenType, exp
from sqlglot.errors import ErrorLevel

from ssev_dbt.core.catalog import Catalog
from ssev_dbt.core.errors import Refused
from ssev_dbt.sql.dialects import engine
from ssev_dbt.sql.guard.safety import check_reads_only, safe_functions
from ssev_dbt.sql.jinja import write_call
from ssev_dbt.sql.parsing import MAX_LENGTH, Parsed, convert_sqlglot_errors, parse, parse_tokens
from ssev_dbt.sql.transpile.transpilation import Transpilation

# Syntax that is typical of each dialect.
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
# The guard has no list of functions for these two dialects.
_FUNCTIONS = {
    "mysql": """curdate date_add date_format date_sub datediff day dayname dayofweek group_concat if
        ifnull locate month monthname now quarter rand str_to_date timestampdiff week year""",
    "tsql": """charindex convert dateadd datediff datename datepart day eomonth format getdate iif
        isnull len month year""",
}
# Several engines have these, each with its own arguments.
_ARGUMENTS_DIFFER = {"date_add", "date_sub", "date_diff", "datediff", "dateadd", "strftime"}
# Engines give these different values, so a port may not give the one that was meant.
_TWO_MEANINGS = re.compile(
    r"\b(?:log|concat|concat_ws|dayofweek|weekday|dayname|monthname|yearweek|stddev|variance"
    r"|array_agg|listagg|split_part|first_value|last_value|nth_value|md5)\s*\("
    r"|[\w)\]]\[\s*[-\d]|\^|\bweek\s*\)"
)
_STRING = re.compile(r"'(?!now')(?:[^']|'')*'|('now')")


def port(text: str, source: str, target: str, catalog: Catalog | None = None) -> str:
    """With a catalog, columns get their types first, on which division and dates depend."""
    return port_with(text, Transpilation(source, target), catalog)


def ports_from_other_dialects(text: str, target: str, catalog: Catalog | None = None) -> list[str]:
    """Distinct ports of the text from the dialects it may be in, the likeliest first.

    Empty if any of those dialects gives part of it another value than the target does.
    """
    readings: dict[str, None] = {}
    for source in likely_dialects(text, target) if len(text) <= MAX_LENGTH else ():
        with suppress(Refused):
            ported, is_unambiguous = _port_failed_query(
                text, Transpilation(source, target), catalog
            )
            if _same_words(ported, text):
                continue
            if not is_unambiguous:
                return []
            readings[ported] = None
    return list(readings)


def port_with(text: str, context: Transpilation, catalog: Catalog | None) -> str:
    from ssev_dbt.sql.transpile.rewrites import keep_meaning

    parsed = parse(text, context.source)
    with convert_sqlglot_errors(context.source):
        tree = _typed_tree(parsed, catalog)
        keep_meaning(tree, context)
        return _generate(tree, text, parsed, context, ErrorLevel.IGNORE)


def _port_failed_query(
    text: str, context: Transpilation, catalog: Catalog | None
) -> tuple[str, bool]:
    """The port, and whether the query can have meant nothing else."""
    from ssev_dbt.sql.transpile.rewrites import has_one_meaning

    parsed = parse(text, context.source)
    with convert_sqlglot_errors(context.source):
        tree = _typed_tree(parsed, catalog)
        _use_target_defaults(tree, text, context.target)
        is_unambiguous = has_one_meaning(tree, context)
        return _generate(tree, text, parsed, context, ErrorLevel.RAISE), is_unambiguous


def _generate(
    tree: exp.Expr, text: str, parsed: Parsed, context: Transpilation, level: ErrorLevel
) -> str:
    writer = engine(context.target).generator(pretty="\n" in text, unsupported_level=level)
    ported = writer.generate(tree)
    for message in writer.unsupported_messages:
        context.unsupported("no equivalent", None, f"{message.rstrip('.')}.")
    calls = {f"__ref_{start}__": write_call(ref) for start, ref in parsed.calls.items()}
    return re.sub(r"__ref_\d+__", lambda name: calls.get(name[0], name[0]), ported)


def _typed_tree(parsed: Parsed, catalog: Catalog | None) -> exp.Expr:
    """The tree with types and comments. Comments are dropped if one could configure sqlglot."""
    from ssev_dbt.sql.transpile.column_types import set_types
    from ssev_dbt.sql.transpile.time_formats import hide_formats

    # The target may have no word for a write or a lock, and the port would quietly lose it.
    check_reads_only(parsed)
    if "sqlglot." not in parsed.text:
        for token in engine(parsed.dialect).tokenize(parsed.text):
            if token.token_type is not TokenType.SEMICOLON:
                parsed.tokens[parsed.token_at(token.start)].comments += token.comments
    hide_formats(parsed.tokens, parsed.dialect)
    tree = parse_tokens(parsed.tokens, parsed.text, parsed.dialect)
    set_types(tree, parsed, catalog)
    return tree


def _use_target_defaults(tree: exp.Expr, text: str, target: str) -> None:
    """Using another dialect's syntax by mistake does not ask for its NULL order or division."""
    own = engine(target)
    says_where = re.search(r"\bnulls\s+(?:first|last)\b", text, re.IGNORECASE)
    for ordered in () if says_where else tree.find_all(exp.Ordered):
        puts_nulls_first = "nulls_are_large" if ordered.args.get("desc") else "nulls_are_small"
        ordered.set("nulls_first", puts_nulls_first == own.NULL_ORDERING)
    for division in tree.find_all(exp.Div):
        division.set("typed", own.TYPED_DIVISION)
        division.set("safe", own.SAFE_DIVISION)


def _same_words(a: str, b: str) -> bool:
    def words(text: str) -> list[str]:
        return [word for word in re.findall(r"\w+|[^\s;]", text.lower()) if word != "as"]

    return words(a) == words(b)


def likely_dialects(text: str, target: str) -> list[str]:
    """The dialects whose syntax or functions the text uses, likeliest first, then the target."""
    code = _STRING.sub(lambda match: match[1] or "''", text.lower())
    if "\\" in text or _TWO_MEANINGS.search(code):
        return []
    called = set(re.findall(r"\b(\w+)\s*\(", code))
    foreign = called - (_functions(target) - _ARGUMENTS_DIFFER)
    native = _syntax(code, target)
    clues = {
        source: len(_syntax(code, source) - native) + len(foreign & _functions(source))
        for source in _SYNTAX
        if source != target and not _would_misread(code, source, target)
    }
    likely = sorted(filter(clues.__getitem__, clues), key=lambda source: -clues[source])
    # sqlglot reads more than an engine does, so a round trip in the target may fix the text too.
    return [*likely, target] if likely else []


def _syntax(code: str, dialect: str) -> set[str]:
    return set(re.findall(_SYNTAX[dialect], code)) if dialect in _SYNTAX else set()


def _functions(dialect: str) -> frozenset[str]:
    own = _FUNCTIONS.get(dialect)
    return frozenset(own.split()) if own else safe_functions(dialect)


def _would_misread(code: str, source: str, target: str) -> bool:
    """Whether the reading would swap a "name" with a string, or take `||` for OR."""
    as_text = {'"' in engine(dialect).tokenizer_class.QUOTES for dialect in (source, target)}
    if len(as_text) > 1 and '"' in re.sub(r"\{\{.*?\}\}", "", code):
        return True
    return source == "mysql" and "||" in code
